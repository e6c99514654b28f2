"""The filters of a concordance: by the metadata of a passage, and by a nearby word."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.errors import InputError
from sensegraph.graph.blocks import read_passage_tables
from sensegraph.graph.lookup import fold_form, parse_word_query
from sensegraph.loader.blocks import Origin
from sensegraph.loader.counting.token_classes import extract_type_windows
from sensegraph.loader.tokens import TokenSequence, TokenType

#: "FIELD=VALUE", several such strings, or a mapping from a field to one or more values.
type WhereArgument = str | Iterable[str] | Mapping[str, object]

#: The maximum distance in tokens between a word and the collocate that selects its line.
COLLOCATE_RADIUS = 5

_ORIGIN_FIELDS = ("source", "id", "genre", "date")
_LINE_FIELDS = ("occurrence", "sense", "score", "left", "word", "right", "source")
_RANGE_SEPARATOR = ".."


def get_metadata_columns(origin: Origin) -> dict[str, str]:
    """Return the metadata that has no column of its own. A reserved name gets the prefix "metadata."."""
    return {
        f"metadata.{name}" if name in _LINE_FIELDS else name: value
        for name, value in origin.metadata.items()
        if name in _LINE_FIELDS or name not in _ORIGIN_FIELDS
    }


def get_origin_date(origin: Origin) -> str:
    return origin.date or origin.metadata.get("date", "")


class MetadataFilter:
    """A passage must match every field, and any one of a field's values. Letter case is ignored."""

    def __init__(self, where: WhereArgument) -> None:
        self._values_by_field: dict[str, list[str]] = {}
        for name, value in _parse_conditions(where):
            field = name.strip().lower().replace(" ", "_").replace("-", "_")
            self._values_by_field.setdefault(field, []).append(value.strip().casefold())

    def __bool__(self) -> bool:
        return bool(self._values_by_field)

    def check_fields(self, store: Store, metadata: GraphMetadata) -> None:
        """Raise InputError for a field that no passage has. Reading stops once all fields are found."""
        known_fields: set[str] = set()
        for _, table, _ in read_passage_tables(store, metadata):
            for origin in {(origin.source, origin.id): origin for origin in table.origins}.values():
                known_fields.update(_get_fields(origin))
            if self._values_by_field.keys() <= known_fields:
                return
        raise InputError(
            f"--where names the field {min(self._values_by_field.keys() - known_fields)!r}, which graph "
            f"{metadata.name!r} does not have. Use one of: {', '.join(sorted(known_fields))}."
        )

    def matches_origin(self, origin: Origin) -> bool:
        fields = _get_fields(origin)
        return all(
            any(_matches_value(name, fields.get(name, "").strip().casefold(), value) for value in values)
            for name, values in self._values_by_field.items()
        )


class CollocateFilter:
    """Selects the tokens near which `query` occurs, as a form or as any form of its lemma."""

    def __init__(self, query: str, metadata: GraphMetadata) -> None:
        if not query.strip():
            raise InputError(f"--collocate is {query!r}, which names no word. Specify one, such as river.")
        self._metadata = metadata
        self._lexemes = set(parse_word_query(query, metadata))

    def build_mask(self, tokens: TokenSequence, token_indices: NDArray[np.int64]) -> NDArray[np.bool]:
        windows = extract_type_windows(tokens, token_indices, COLLOCATE_RADIUS)
        windows[:, COLLOCATE_RADIUS] = -1
        type_ids = [
            type_id
            for type_id in np.unique(windows[windows >= 0]).tolist()
            if self._matches_type(TokenType.from_line(tokens.type_lines[type_id]))
        ]
        return np.asarray(np.isin(windows, type_ids).any(axis=1))

    def _matches_type(self, token_type: TokenType) -> bool:
        spellings = (token_type.lemma, fold_form(token_type.form, self._metadata))
        return any(lemma in spellings and pos in ("", token_type.pos) for lemma, pos in self._lexemes)


def _parse_conditions(where: WhereArgument) -> Iterable[tuple[str, str]]:
    if isinstance(where, Mapping):
        for name, values in where.items():
            yield from (
                (name, str(value))
                for value in (values if isinstance(values, list | tuple | set) else [values])
            )
        return
    for condition in [where] if isinstance(where, str) else where:
        name, separator, value = condition.partition("=")
        if not (name.strip() and separator):
            raise InputError(f"--where is {condition!r}. Use FIELD=VALUE, such as genre=news.")
        yield name, value


def _get_fields(origin: Origin) -> dict[str, str]:
    """Return the non-empty fields. A passage with a date has a year too."""
    date = get_origin_date(origin)
    fields = {
        "source": origin.source,
        "id": origin.id,
        "genre": origin.genre,
        "date": date,
        "year": origin.date[:4],
    }
    return {name: value for name, value in fields.items() if value} | get_metadata_columns(origin)


def _matches_value(name: str, actual: str, expected: str) -> bool:
    if name == "source":
        path = PurePath(actual)
        return expected in (actual, path.stem) or actual.endswith(f"/{expected}")
    if name in ("date", "year") and actual and expected:
        # Dates are ISO 8601, so a prefix is a period and string order is time order.
        first, separator, last = expected.partition(_RANGE_SEPARATOR)
        last = last if separator else first
        return first <= actual and actual[: len(last)] <= last
    return actual == expected

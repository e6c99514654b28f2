"""The arguments of a load, and their effect on the settings of a graph."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sensegraph.core.records import ContextUnit
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.errors import InputError
from sensegraph.graph.settings import add_targets, merge_options, normalize_stopwords, set_requested_tau
from sensegraph.graph.terms import add_multiword_terms, add_terms
from sensegraph.loader.datasets.field_assignments import parse_fields
from sensegraph.loader.datasets.word_lists import read_targets, read_terms, read_word_list
from sensegraph.loader.dates import DateOrder
from sensegraph.loader.formats.tables.objects import Texts, find_doc_language
from sensegraph.loader.io.files import check_encoding
from sensegraph.loader.languages.function_words import get_function_words
from sensegraph.utils.files import PathLike, Paths, to_path_list


@dataclass(frozen=True, kw_only=True)
class LoadRequest:
    """The arguments of `load`, which documents them."""

    paths: Paths
    texts: Texts | None
    preset: str | None
    language: str | None
    context: ContextUnit | None
    targets: Paths | None
    terms: Paths | None
    vocabulary: int | None
    floor: int | None
    stopwords: Paths | None
    replace_stopwords: bool
    exclude: Sequence[str]
    metadata_file: PathLike | None
    fields: Mapping[str, str]
    date_order: DateOrder | None
    text_field: str | None
    encoding: str

    def __post_init__(self) -> None:
        for name, value, expected_type in (
            ("language", self.language, str),
            ("text_field", self.text_field, str),
            ("vocabulary", self.vocabulary, int),
            ("floor", self.floor, int),
        ):
            if value is not None and not isinstance(value, expected_type):
                raise InputError(f"`{name}` is {value!r}. It must be of type {expected_type.__name__}.")
        check_encoding(self.encoding)
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order is {self.date_order!r}. Use dmy or mdy.")
        if self.fields and self.texts is None and not to_path_list(self.paths):
            raise InputError(
                f"--field sets {', '.join(self.fields)} for the text that this load reads, but there is no "
                "PATH. Name the files, even if they are already loaded."
            )
        if self.replace_stopwords and not self.stopwords:
            raise InputError(
                "--replace-stopwords needs --stopwords FILE, the list that replaces the built-in one."
            )


def create_load_request(arguments: Mapping[str, Any]) -> LoadRequest:
    """Build a request from the arguments of `load` or `induce`, by parameter name. Others are ignored."""
    exclude = arguments["exclude"]
    values = {
        **arguments,
        "exclude": [exclude] if isinstance(exclude, str) else list(exclude),
        "metadata_file": arguments["metadata"],
        "fields": parse_fields(arguments["fields"], arguments["date_order"]),
    }
    return LoadRequest(**{field.name: values[field.name] for field in dataclasses.fields(LoadRequest)})


def apply_doc_language(request: LoadRequest, stored_metadata: GraphMetadata) -> LoadRequest:
    """Return a request in which the language of spaCy Docs is the default of a graph that has no text."""
    if request.texts is None or request.language or stored_metadata.block_count:
        return request
    texts, language = find_doc_language(request.texts, request.text_field)
    return replace(request, texts=texts, language=language)


def merge_request(
    stored_metadata: GraphMetadata, request: LoadRequest, pending_tau: int | None
) -> GraphMetadata:
    """Return a copy of `stored_metadata` with the settings of `request`."""
    metadata = replace(stored_metadata)
    if pending_tau is not None:
        set_requested_tau(metadata, pending_tau)  # Only so that `floor` is validated against it.
    language = request.language and request.language.lower()
    stopwords = None
    if request.stopwords:
        paths = to_path_list(request.stopwords)
        words = [word for path in paths for word in read_word_list(path, request.encoding)]
        stopwords = normalize_stopwords(words, language or stored_metadata.language)
    has_default_context = stored_metadata.block_count and not stored_metadata.context
    merge_options(
        metadata,
        preset=request.preset,
        language=language,
        context=None if request.context == "sentence" and has_default_context else request.context,
        vocabulary_size=request.vocabulary,
        min_edge_weight=request.floor,
        stopwords=stopwords,
    )
    metadata.requested_tau = stored_metadata.requested_tau
    metadata.replaces_builtin_stopwords |= request.replace_stopwords
    if metadata.is_jurgens_preset:
        metadata.context = metadata.context or "paragraph"
    if term_paths := to_path_list(request.terms or ()):
        single_words = add_terms(metadata, read_terms(term_paths, request.encoding))
        add_targets(metadata, ((word, "") for word in single_words))
    if target_paths := to_path_list(request.targets or ()):
        _add_listed_targets(metadata, read_targets(target_paths, request.encoding))
    return metadata


def _add_listed_targets(metadata: GraphMetadata, targets: list[tuple[str, str]]) -> None:
    """A line such as "bank mouse" may be a phrase or a list, so its content words are targets too."""
    add_targets(metadata, targets)
    add_multiword_terms(metadata, (lemma for lemma, _ in targets))
    words = (word for lemma, pos in targets if " " in lemma and not pos for word in lemma.split())
    function_words = get_function_words(metadata.language)
    add_targets(metadata, ((word, "") for word in words if word.lower() not in function_words))

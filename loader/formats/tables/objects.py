"""Normalising the `texts` argument: strings, records, data frames and Docs. No library is imported."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from numbers import Real
from typing import Any

from sensegraph.core.records import InputFields
from sensegraph.errors import InputError
from sensegraph.loader.formats.annotated.spacy_docs import get_doc_language, is_doc
from sensegraph.loader.formats.tables.fields import (
    FIELD_ALIASES,
    NormalizedFields,
    assign_column_names,
    normalize_column_name,
    normalize_column_name_cached,
)

#: A string, a spaCy Doc, a record, a data frame, or an iterable of the first three, such as a pandas Series.
type Texts = Iterable[Any]

_USAGE_HINT = (
    "Pass a string, strings, spaCy Docs, dict records or a data frame as `texts`, and files as `paths`."
)
_LANGUAGE_SAMPLE_SIZE = 20


def normalize_texts(
    texts: Texts, text_field: str | None, keep_fields: bool = False
) -> Iterator[str | dict[str, Any] | None]:
    """Yield each item as a string, as a record with normalised field names, or as None if it is missing.

    A Doc is the text of a record. With `keep_fields`, so is a string that has a pandas index.
    """
    is_pandas_object = hasattr(type(texts), "iloc")
    pandas_rows = _iterate_pandas_rows(texts) if keep_fields and is_pandas_object else None
    for position, item in enumerate(_iterate_items(texts, text_field), 1):
        original = next(pandas_rows) if pandas_rows else None
        if isinstance(item, str) and not original:
            yield item
        elif isinstance(item, str) or is_doc(item):
            yield NormalizedFields(
                {normalize_column_name(text_field or "text"): item}, original or InputFields()
            )
        elif is_missing(item):
            yield None
        elif isinstance(item, Mapping) or hasattr(item, "_asdict"):
            fields = item if isinstance(item, Mapping) else item._asdict()
            record = {
                normalize_column_name_cached(str(name)): _normalize_value(value)
                for name, value in fields.items()
            }
            yield NormalizedFields(record, _merge_fields(texts, fields, original)) if keep_fields else record
        else:
            raise InputError(f"Item {position} of `texts` is {_describe_value(item)}. {_USAGE_HINT}")


def find_doc_language(texts: Texts, text_field: str | None) -> tuple[Texts, str | None]:
    """Return an iterable that replaces `texts`, and the language of a Doc among its first items, if any."""
    items = iter(_iterate_items(texts, text_field))
    head = list(islice(items, _LANGUAGE_SAMPLE_SIZE))
    values = (value for item in head for value in (item.values() if isinstance(item, Mapping) else [item]))
    return chain(head, items), next(map(get_doc_language, filter(is_doc, values)), None)


def _iterate_pandas_rows(table: Any) -> Iterator[InputFields]:
    """Yield the index labels of each row of a DataFrame or Series, and the columns of a DataFrame."""
    columns = list(table.items()) if table.ndim == 2 else []
    index = table.index
    for level, name in enumerate(index.names):
        default_name = "index" if index.nlevels == 1 else f"level_{level}"
        columns.append((default_name if name is None else name, index.get_level_values(level)))
    names = assign_column_names(str(name) for name, _ in columns)
    dtypes = {name: column.dtype for name, (_, column) in zip(names, columns, strict=True)}
    for values in zip(*(column for _, column in columns), strict=True):
        yield InputFields(dict(zip(names, values, strict=True)), dtypes)


def _merge_fields(texts: Texts, fields: Mapping[Any, Any], pandas_row: InputFields | None) -> InputFields:
    """Return the original columns of a record. Those of a DataFrame are already in `pandas_row`."""
    if pandas_row and hasattr(type(texts), "itertuples"):
        return pandas_row
    index_values, dtypes = pandas_row or InputFields()
    names = assign_column_names(map(str, [*fields, *index_values]))
    values = dict(zip(names, [*fields.values(), *index_values.values()], strict=True))
    return InputFields(values, dtypes if dtypes.keys().isdisjoint(fields) else {})


def _iterate_items(texts: Any, text_field: str | None) -> Iterable[Any]:
    if isinstance(texts, str) or is_doc(texts):
        return [texts]
    if hasattr(type(texts), "itertuples"):
        return _iterate_frame(texts, text_field)
    if hasattr(type(texts), "to_pylist"):  # An Arrow table or array.
        return list(texts.to_pylist())
    if isinstance(texts, Mapping):
        return _iterate_mapping(texts, text_field)
    if not isinstance(texts, bytes | bytearray | os.PathLike):
        try:
            return iter(texts)
        except TypeError:
            pass
    raise InputError(f"`texts` is {_describe_value(texts)}. {_USAGE_HINT}")


def _iterate_frame(frame: Any, text_field: str | None) -> Iterator[dict[str, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)  # A named index may contain the id or the date.
    names = [normalize_column_name(str(name)) for name in frame.columns]
    for name in (*FIELD_ALIASES["text"], normalize_column_name(text_field or "text")):
        if names.count(name) > 1:
            raise InputError(f"`texts` has two columns named {name!r}. Rename one.")
    names = assign_column_names(names)
    return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def _iterate_mapping(mapping: Mapping[Any, Any], text_field: str | None) -> Iterable[Mapping[Any, Any]]:
    """A mapping is a table if its values are lists of equal length, and otherwise one record."""
    columns = [_normalize_value(value) for value in mapping.values()]
    if all(isinstance(column, list) for column in columns) and len(set(map(len, columns))) < 2:
        return (dict(zip(mapping, row, strict=True)) for row in zip(*columns, strict=True))
    if text_field is None and not any(
        normalize_column_name(str(name)) in FIELD_ALIASES["text"] for name in mapping
    ):
        raise InputError(
            f"`texts` is a mapping without a 'text' key: {reprlib.repr(list(mapping))}. "
            "Pass its values(), or select the text key with `text_field`."
        )
    return [mapping]


def _normalize_value(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if is_missing(value):
        return None
    is_array = getattr(value, "ndim", 0) > 0
    return list(value) if is_array or isinstance(value, tuple) else value


def is_missing(value: object) -> bool:
    if isinstance(value, Real):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _describe_value(value: object) -> str:
    return f"{reprlib.repr(value)}, of type {type(value).__name__}"

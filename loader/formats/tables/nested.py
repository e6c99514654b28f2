"""Records inside other records, such as the `data` list of an API response, addressed by dotted paths."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sensegraph.loader.formats.tables.fields import normalize_column_name

_SAMPLE_SIZE = 20
_MAX_DEPTH = 8


def is_collection(value: object) -> bool:
    """Whether `value` is a list, or an object keyed by ids, as pandas and many APIs write lists."""
    if isinstance(value, dict):
        return bool(value) and all(any(map(str.isdecimal, str(key))) for key in value)
    return isinstance(value, list)


def sample_nested_strings(records: Iterable[dict[str, Any]]) -> dict[tuple[str, ...], list[str]]:
    """Map each path to a sample of the strings at it. Collections add no component to a path."""
    strings_by_path: dict[tuple[str, ...], list[str]] = {}

    def visit_value(value: Any, path: tuple[str, ...], depth: int) -> None:
        if isinstance(value, str):
            strings_by_path.setdefault(path, []).append(value)
        elif depth < _MAX_DEPTH and is_collection(value):
            for item in _list_items(value)[:_SAMPLE_SIZE]:
                visit_value(item, path, depth + 1)
        elif depth < _MAX_DEPTH and isinstance(value, dict):
            for name, child in value.items():
                visit_value(child, (*path, normalize_column_name(str(name))), depth + 1)

    for record in records:
        visit_value(record, (), 0)
    return strings_by_path


def extract_records(
    value: Any, path: tuple[str, ...], ancestor_fields: Mapping[str, Any] = frozendict()
) -> Iterator[dict[str, Any]]:
    """Yield the objects at `path`. An object that is not in a collection inherits its parent's fields.

    One that is in a collection has the scalar fields of its ancestors as the object "parent".
    """
    if is_collection(value):
        for item in _list_items(value):
            yield from extract_records(item, path, ancestor_fields)
    elif isinstance(value, dict):
        fields = {normalize_column_name(str(name)): child for name, child in value.items()}
        if not path:
            yield {**fields, "parent": ancestor_fields} | fields if ancestor_fields else fields
            return
        child = fields.pop(path[0], None)
        if is_collection(child):
            scalars = {name: field for name, field in fields.items() if not isinstance(field, list | dict)}
            yield from extract_records(child, path[1:], {**ancestor_fields, **scalars})
        else:
            yield from (fields | record for record in extract_records(child, path[1:], ancestor_fields))


def _list_items(collection: list[Any] | dict[str, Any]) -> list[Any]:
    return collection if isinstance(collection, list) else list(collection.values())

"""Explicit mappings from attributes to stored keys, so that renaming one never changes the stored format."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sensegraph.errors import GraphError


@dataclass(frozen=True)
class RecordSchema[T]:
    """`keys` maps each attribute of the class `factory` to its stored key.

    Neo4j stores no null, so an absent key among `optional_keys` leaves the attribute at its default.
    """

    factory: Callable[..., T]
    keys: Mapping[str, str]
    optional_keys: Collection[str] = ()

    def to_record(self, value: T) -> dict[str, Any]:
        return {key: getattr(value, attribute) for attribute, key in self.keys.items()}

    def from_record(self, record: Mapping[str, Any]) -> T:
        """Raise GraphError if `record` lacks a required key."""
        return self.factory(
            **{
                attribute: get_stored_value(record, key)
                for attribute, key in self.keys.items()
                if key not in self.optional_keys or record.get(key) is not None
            }
        )


def get_stored_value(record: Mapping[str, Any], key: str) -> Any:
    if (value := record.get(key)) is None:
        raise GraphError(
            f"The stored data lacks the key {key!r}, so it was changed by another program or is damaged. "
            "Restore the graph from a backup, or drop it and load it again."
        )
    return value

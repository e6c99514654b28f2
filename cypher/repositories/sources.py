"""The Source nodes: one for each file or stream of a graph."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sensegraph.core.schema import RecordSchema
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement


@dataclass(frozen=True)
class StoredSource:
    """`digest` and `content_digest` are those of the last load, or "" if the stored text differs from it.

    `targets` are the word names of a test set. `date_order` is the `--date-order` that was given.
    `content_size` is the byte count that a stream's `content_digest` covers.
    """

    id: int
    name: str
    is_file: bool
    digest: str = ""
    content_digest: str = ""
    targets: list[str] = field(default_factory=list)
    date_order: str | None = None
    file_metadata_json: str = "{}"
    content_size: int | None = None

    @property
    def file_metadata(self) -> dict[str, Mapping[str, str]]:
        """The fields from `--metadata`, by file name. An archive has one entry for each member."""
        return json.loads(self.file_metadata_json)


_SCHEMA = RecordSchema(
    StoredSource,
    {
        "id": "number",
        "name": "name",
        "is_file": "is_file",
        "digest": "digest",
        "content_digest": "content_digest",
        "targets": "targets",
        "date_order": "date_order",
        "file_metadata_json": "file_metadata",
        "content_size": "content_size",
    },
    optional_keys={"date_order", "content_size"},
)


def read_source_records(store: Store) -> list[dict[str, Any]]:
    """Return the properties of each source in any format, oldest first."""
    return [row["properties"] for row in store.read_records("sources.read_all")]


def read_sources(store: Store) -> dict[int, StoredSource]:
    """Return the sources by id, oldest first."""
    return {source.id: source for source in map(_SCHEMA.from_record, read_source_records(store))}


def build_replace_sources_statement(sources: Sequence[StoredSource], deleted_ids: Iterable[int]) -> Statement:
    """Create or replace `sources`, and delete those with `deleted_ids`."""
    ids = [*deleted_ids, *(source.id for source in sources)]
    return "sources.replace", {
        "sources": list(map(_SCHEMA.to_record, sources)),
        "deleted_ids": dict.fromkeys(map(str, ids), True),
    }

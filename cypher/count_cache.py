"""The count cache: summaries of block ranges, and a snapshot of the words and edges."""

from collections.abc import Sequence
from typing import NamedTuple

from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement

SNAPSHOT_NAME = "snapshot"


class CacheEntry(NamedTuple):
    """`signature` identifies the settings of a summary. The snapshot has only a name."""

    name: str
    signature: str | None = None
    first_block: int = 0
    end_block: int = 0


def list_cache_entries(store: Store) -> list[CacheEntry]:
    return list(map(CacheEntry._make, store.read_records("count_cache.list")))


def read_cache_entry(store: Store, name: str) -> bytes:
    return store.read_records("count_cache.read", name=name)[0]["data"]


def build_create_entry_statement(entry: CacheEntry, data: bytes) -> Statement:
    name, signature, first_block, end_block = entry
    properties = {"name": name, "signature": signature, "first_block": first_block, "end_block": end_block}
    return "count_cache.create", {"entries": [properties | {"data": data}]}


def build_delete_entries_statement(names: Sequence[str]) -> Statement:
    return "count_cache.delete", {"names": names}


def build_delete_summaries_statement(block_ids: Sequence[int]) -> Statement:
    """Delete the summaries that cover any of `block_ids`."""
    return "count_cache.delete_summaries", {"block_ids": block_ids}

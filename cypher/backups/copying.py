"""Copying nodes and relationships over Bolt, in batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

#: [source id, labels, properties] for a node, and [start id, end id, type, properties] for a relationship.
type Row = list[Any]
#: Runs the named query with the parameter `rows` in one transaction, and returns its records.
type QueryRunner = Callable[[str, list[Row]], Iterable[Any]]

#: The number of records that a session requests at a time.
FETCH_SIZE = 1000

_BATCH_BYTES = 4 << 20
_ROW_OVERHEAD_BYTES = 200


def batch_rows(records: Iterable[Iterable[Any]]) -> Iterator[list[Row]]:
    """Yield the records as rows, in batches of about _BATCH_BYTES."""
    rows: list[Row] = []
    byte_count = 0
    for record in records:
        row = list(record)
        rows.append(row)
        value_sizes = (len(value) for value in row[-1].values() if isinstance(value, bytes | str | list))
        byte_count += _ROW_OVERHEAD_BYTES + sum(value_sizes)
        if byte_count >= _BATCH_BYTES:
            yield rows
            rows = []
            byte_count = 0
    if rows:
        yield rows


class EntityWriter:
    """Creates nodes, and then the relationships that refer to them by their source ids."""

    def __init__(self, run_query: QueryRunner) -> None:
        self._run_query = run_query
        self._target_ids: dict[int, int] = {}

    def create_nodes(self, rows: list[Row]) -> None:
        id_pairs = self._run_query("copying.create_nodes", rows)
        self._target_ids.update((source_id, target_id) for source_id, target_id in id_pairs)

    def create_relationships(self, rows: list[Row]) -> None:
        target_rows = [
            [self._target_ids[start_id], self._target_ids[end_id], type_name, properties]
            for start_id, end_id, type_name, properties in rows
        ]
        self._run_query("copying.create_relationships", target_rows)

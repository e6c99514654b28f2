"""The words that `compare` reads, and the results that it saves for Neo4j Browser."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.cypher.repositories.senses import OCCURRENCE_DTYPE
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement, Writer


def read_comparable_keys(store: Store, min_count: int) -> list[str]:
    """Return the words with senses and `min_count` occurrences, except those past the encoder's budget."""
    return [row["key"] for row in store.read_records("comparisons.read_comparable_keys", min_count=min_count)]


def read_reference_samples(store: Store, model: str, limit: int) -> list[tuple[str, NDArray[np.int64]]]:
    """Return the word key and the sampled occurrences of each lexeme of the `limit` most frequent words."""
    rows = store.read_records("comparisons.read_reference_samples", model=model, limit=limit)
    return [(key, np.sort(np.frombuffer(b"".join(samples), OCCURRENCE_DTYPE))) for key, _, samples in rows]


def write_comparisons(
    writer: Writer, field: str, rows: Sequence[Mapping[str, object]], replaces_all: bool
) -> None:
    """Replace the saved results for `field`: all, or those of the words in `rows`."""
    keys = None if replaces_all else [row["key"] for row in rows]
    writer.run_transaction(
        ("comparisons.delete", {"field": field, "keys": keys}),
        ("comparisons.create", {"field": field, "rows": rows}),
    )


def build_delete_comparisons_statement() -> Statement:
    """Delete all saved results. They hold metadata values, which must not outlast their documents."""
    return "comparisons.delete", {"field": None, "keys": None}

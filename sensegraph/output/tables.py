"""The sense inventory as a table."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from sensegraph.core.records import Level
from sensegraph.core.senses import Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import (
    SenseField,
    read_legacy_keys,
    read_legacy_senses,
    read_senses,
    read_with_retry,
)
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import Store
from sensegraph.entries.building import build_entry
from sensegraph.graph.lookup import warn_if_stale
from sensegraph.graph.occurrences import read_examples
from sensegraph.utils.progress import track_progress

_WORD_BATCH_SIZE = 1000
_SENSE_FIELDS: tuple[SenseField, ...] = ("keywords", "occurrences")


class InventoryRow(NamedTuple):
    """One sense. The field names are the columns of the exported inventory.

    `uses` is the occurrence count of the word, and `share` is the proportion of it that has this sense.
    `words` are the keywords. `example` is the most typical occurrence, and `source` its file.
    """

    word: str
    uses: int
    label: str
    pos: str
    parent: str | None
    share: float
    name: str
    words: list[str]
    example: str | None = None
    source: str | None = None


def read_inventory_rows(store: Store, level: Level) -> list[InventoryRow]:
    """Return one row for each sense at `level` of each word in the graph, legacy words included."""
    return read_with_retry(store, lambda metadata: _read_rows(store, metadata, level))


def _read_rows(store: Store, metadata: GraphMetadata, level: Level) -> list[InventoryRow]:
    legacy_words = read_legacy_senses(store, read_legacy_keys(store), _SENSE_FIELDS)
    word_keys = sorted([*read_words(store).keys, *legacy_words])
    rows_with_example_ids: list[tuple[InventoryRow, int | None]] = []
    has_warned = False
    with track_progress("Reading senses", len(word_keys)) as advance_progress:
        for key_batch in itertools.batched(word_keys, _WORD_BATCH_SIZE, strict=False):
            words_by_key = read_senses(store, key_batch, _SENSE_FIELDS) | legacy_words
            words = [words_by_key[key] for key in key_batch if key in words_by_key]
            has_warned = has_warned or warn_if_stale(words, metadata)
            for word in words:
                rows_with_example_ids.extend(_generate_word_rows(word, level))
            advance_progress(len(key_batch))
    # All examples are read in one call, so that each block of text is read once.
    example_ids = {example_id for _, example_id in rows_with_example_ids if example_id is not None}
    examples = read_examples(store, metadata, example_ids)
    rows = []
    for row, example_id in rows_with_example_ids:
        if example_id is not None:
            row = row._replace(example=examples[example_id].text, source=examples[example_id].source)
        rows.append(row)
    return rows


def _generate_word_rows(word: Word, level: Level) -> Iterator[tuple[InventoryRow, int | None]]:
    """Yield each sense's row without its example, and the occurrence id of that example, if any."""
    example_ids = {sense.label: int(sense.occurrences[0]) for sense in word.senses if len(sense.occurrences)}
    for sense in build_entry(word, level, False, {}).senses:
        row = InventoryRow(
            word=word.name,
            uses=word.count,
            label=sense.label,
            pos=sense.pos,
            parent=sense.parent,
            share=round(sense.share, 4),
            name=sense.name,
            words=sense.words,
        )
        yield row, example_ids.get(sense.label)

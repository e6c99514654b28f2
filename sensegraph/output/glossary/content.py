"""The content that all formats of a glossary share."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from sensegraph.core.collocations import Relation
from sensegraph.core.entries import Collocation, Entry, Example, SenseEntry
from sensegraph.core.records import Level
from sensegraph.cypher.repositories.senses import require_senses
from sensegraph.cypher.store import Store
from sensegraph.entries.building import read_entry
from sensegraph.utils.progress import track_progress

_EXAMPLE_COUNT = 3


class Glossary(NamedTuple):
    """`entries` are in alphabetical order, and no label occurs twice."""

    title: str
    language: str
    entries: list[Entry]


def read_glossary(store: Store, queries: Sequence[str], level: Level) -> Glossary:
    metadata = require_senses(store)
    entries: dict[str, Entry] = {}
    with track_progress("Reading entries", len(queries)) as advance:
        for query in queries:
            entry = read_entry(store, query, level, _EXAMPLE_COUNT)
            if entry.word in entries and entry.senses != entries[entry.word].senses:
                # Queries such as "book.n" and "book.v" share a headword, and the shares must be comparable.
                entry = _select_senses(
                    read_entry(store, entry.senses[0].label, level, _EXAMPLE_COUNT),
                    entries[entry.word],
                    entry,
                )
            entries[entry.word] = entry
            advance(1)
    language = metadata.language.split("-x-")[0]
    return Glossary(store.graph, language, sorted(entries.values(), key=lambda entry: entry.word.casefold()))


def group_collocations(sense: SenseEntry) -> Iterator[tuple[Relation, list[Collocation]]]:
    for relation, group in itertools.groupby(sense.collocations, lambda collocation: collocation.relation):
        yield relation, list(group)


def format_citation(example: Example) -> str:
    """Return the file's name and the record's id. A glossary is shared, so it omits the directory."""
    return ", ".join(filter(None, dict.fromkeys([PurePath(example.source).name, example.id])))


def _select_senses(full_entry: Entry, *entries: Entry) -> Entry:
    labels = {sense.label for entry in entries for sense in entry.senses}
    return replace(full_entry, senses=[sense for sense in full_entry.senses if sense.label in labels])

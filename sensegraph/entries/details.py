"""The parts of an entry that are derived from its senses' occurrences, and from other words."""

from collections.abc import Sequence

from sensegraph.core.entries import Entry
from sensegraph.core.senses import Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.repositories.usages import write_usages
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.entries.collocations import find_collocations
from sensegraph.entries.examples import select_examples
from sensegraph.entries.similarity import find_similar_senses, store_similar_senses
from sensegraph.entries.usages import find_usage_rows, read_word_usages


def add_details(store: Store, metadata: GraphMetadata, entry: Entry, word: Word, example_count: int) -> None:
    """Set the examples, collocations and similar senses of `entry`. `word` needs its occurrences."""
    senses_by_label = {sense.label: sense for sense in (*word.senses, *word.hidden_senses)}
    sense_entries = entry.senses + entry.candidates
    senses = [senses_by_label[sense.label] for sense in sense_entries]
    usages = read_word_usages(store, metadata, senses)
    similar_senses = find_similar_senses(store, metadata, word, entry.level)
    for sense_entry, sense, examples, collocations in zip(
        sense_entries,
        senses,
        select_examples(store, metadata, senses, usages, max(example_count, 0)),
        find_collocations(store, metadata, word, senses, usages),
        strict=True,
    ):
        sense_entry.examples = examples
        sense_entry.collocations = collocations
        sense_entry.sample_size = len(find_usage_rows(usages, sense))
        sense_entry.similar = similar_senses.get(sense.label, [])


def refresh_entries(writer: Writer, metadata: GraphMetadata, word_keys: Sequence[str]) -> None:
    """Update the stored usages and SIMILAR_TO relationships of words whose published senses have changed.

    An entry is correct without this, but is slower to read, and Neo4j Browser lacks its similar senses.
    """
    words = read_senses(writer, word_keys, ["occurrences"])
    write_usages(
        writer, {key: read_word_usages(writer, metadata, word.senses, None) for key, word in words.items()}
    )
    store_similar_senses(writer, metadata, word_keys)

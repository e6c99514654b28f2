"""Building a word's dictionary entry from its stored senses."""

from dataclasses import replace

from sensegraph.core.entries import Entries, Entry, Example, SenseEntry
from sensegraph.core.labels import RetiredLabel, parse_label
from sensegraph.core.records import Level
from sensegraph.core.senses import Sense, Word, format_sense_name
from sensegraph.core.validation import check_level
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_ambiguous_keys, read_senses, read_with_retry
from sensegraph.cypher.store import Store
from sensegraph.entries.details import add_details
from sensegraph.graph.lookup import get_label_senses, look_up_word, split_by_spelling, warn_if_stale


def read_ambiguous_entries(store: Store, limit: int, level: Level) -> Entries:
    def read_entries(metadata: GraphMetadata) -> Entries:
        words = read_senses(store, read_ambiguous_keys(store, limit), ["keywords"]).values()
        is_stale = warn_if_stale(words, metadata)
        headwords = (headword for word in words for headword in split_by_spelling(word, metadata)[:1])
        return Entries(build_entry(headword, level, is_stale, {}) for headword in headwords)

    return read_with_retry(store, read_entries)


def read_entry(store: Store, query: str, level: Level, examples: int, exact: bool = False) -> Entry:
    """Return the entry of the most probable headword of `query`, with up to `examples` examples per sense."""

    def read_current_entry(metadata: GraphMetadata) -> Entry:
        word, see_also = look_up_word(store, metadata, query, ["keywords", "occurrences"], exact)
        entry_level = select_level(word, query, level)
        entry = build_entry(word, entry_level, warn_if_stale([word], metadata), {})
        add_details(store, metadata, entry, word, examples)
        return replace(entry, see_also=see_also)

    return read_with_retry(store, read_current_entry)


def build_entry(word: Word, level: Level, is_stale: bool, examples: dict[Sense, list[Example]]) -> Entry:
    check_level(level)
    senses = word.get_senses(level)
    total_share = sum(sense.share for sense in senses) or 1
    sense_entries, candidates = (
        [
            _build_sense_entry(word, sense, total_share, examples.get(sense, []))
            for sense in sorted(group, key=_get_display_order)
        ]
        for group in (senses, [sense for sense in word.hidden_senses if sense.status == "candidate"])
    )
    return Entry(
        word=word.name,
        count=word.count,
        method=word.method,
        level=level,
        stale=is_stale,
        senses=sense_entries,
        encoded=any(sense.is_encoded for sense in senses) or not senses,
        retired=[
            RetiredLabel(label, successors)
            for label, successors in word.retired_labels.items()
            if select_level(word, label, "coarse") == level
        ],
        approved=any(sense.annotation and sense.annotation.is_approved for sense in senses),
        candidates=candidates,
    )


def _build_sense_entry(word: Word, sense: Sense, total_share: float, examples: list[Example]) -> SenseEntry:
    keywords = [keyword for keyword in sense.community.keywords if keyword.lower() != word.name.lower()]
    return SenseEntry(
        label=sense.label,
        name=sense.given_name or format_sense_name(keywords) or word.name,
        pos=sense.pos,
        share=sense.share / total_share,
        words=keywords,
        examples=examples,
        parent=sense.parent.label if sense.parent else None,
        is_name=sense.is_name,
        substitutes=keywords if word.model and sense.is_encoded else [],
        definition=sense.annotation.definition if sense.annotation else "",
    )


def select_level(word: Word, query: str, level: Level) -> Level:
    """Return "fine" if `query` is the current or retired label of a fine sense, and otherwise `level`."""
    if (senses := get_label_senses(word, query)) is None:
        return level
    parts = parse_label(query.strip().lower())
    return "fine" if (parts and parts.letters) or any(sense.level == "fine" for sense in senses) else level


def _get_display_order(sense: Sense) -> tuple[bool, float, str]:
    """Senses sort by descending share with names last, and fine senses are grouped by their coarse sense."""
    coarse_sense = sense.parent or sense
    return coarse_sense.is_name, -coarse_sense.share, sense.parent.label if sense.parent else ""

"""The entries of legacy words: headwords of format 1 that its migration removed from the vocabulary.

Their senses stay readable until a `cluster` of all words retires them.
"""

from sensegraph.core.entries import CrossReference, Entry
from sensegraph.core.pos import format_word_name
from sensegraph.core.records import Level
from sensegraph.core.senses import Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.labels import find_former_word_with_label
from sensegraph.cypher.repositories.senses import read_legacy_senses, read_with_retry, require_senses
from sensegraph.cypher.store import Store
from sensegraph.entries.building import build_entry, read_entry, select_level
from sensegraph.entries.details import add_details
from sensegraph.errors import UnknownWordError
from sensegraph.graph.lookup import normalize_label, restrict_count_to_pos, split_word_query
from sensegraph.loader.languages.normalization import fold_case
from sensegraph.loader.vocabulary import get_key_function
from sensegraph.utils.progress import logger


def read_current_or_legacy_entry(store: Store, query: str, level: Level, examples: int, exact: bool) -> Entry:
    """Like `read_entry`. A legacy word is in `see_also`, or is returned if no current word matches."""
    try:
        entry = read_entry(store, query, level, examples, exact)
    except UnknownWordError:
        legacy_entry = read_with_retry(
            store, lambda metadata: _read_legacy_entry(store, metadata, query, level, examples)
        )
        if legacy_entry is None:
            raise
        return legacy_entry
    form, pos = split_word_query(query)
    if fold_case(form) != fold_case(entry.word) and (
        word := _find_by_form(store, require_senses(store), query)
    ):
        entry.see_also.append(CrossReference(word.name, format_word_name(word.name, pos)))
    return entry


def _read_legacy_entry(
    store: Store, metadata: GraphMetadata, query: str, level: Level, examples: int
) -> Entry | None:
    if (word := _find_by_label(store, query) or _find_by_form(store, metadata, query)) is None:
        return None
    logger.warning(
        "%r is no longer a headword. These senses predate the graph's migration to format 2: they are not "
        "used for tagging, and `sensegraph cluster` retires them.",
        word.name,
    )
    entry = build_entry(word, select_level(word, query, level), True, {})
    add_details(store, metadata, entry, word, examples)
    return entry


def _find_by_label(store: Store, query: str) -> Word | None:
    owner = find_former_word_with_label(store, normalize_label(query))
    return _read_word(store, owner.key, "") if owner and not owner.is_retired else None


def _find_by_form(store: Store, metadata: GraphMetadata, query: str) -> Word | None:
    form, pos = split_word_query(query)
    return _read_word(store, get_key_function(metadata.is_jurgens_preset)(fold_case(form)), pos)


def _read_word(store: Store, key: str, pos: str) -> Word | None:
    words = read_legacy_senses(store, [key], ["keywords", "occurrences"]).values()
    return next((word for word in (restrict_count_to_pos(word, pos) for word in words) if word.senses), None)

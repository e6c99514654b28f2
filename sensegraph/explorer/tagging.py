"""Tagging of submitted text, and its division into the segments that the tag page renders."""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sensegraph.core.entries import SenseEntry
from sensegraph.core.records import Level
from sensegraph.core.senses import Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_senses, read_with_retry
from sensegraph.cypher.store import Store
from sensegraph.entries.building import build_entry
from sensegraph.graph.lookup import split_by_spelling
from sensegraph.methods.source import GraphSource
from sensegraph.output.diagram.svg import assign_sense_colors
from sensegraph.tagging.tagger import Tagger
from sensegraph.tagging.text import TaggedContext, TaggedToken, tag_blocks

_BLANK_LINES = re.compile(r"\n\s*\n")
_LINE_BREAK = re.compile(r"\n")


class SenseView(NamedTuple):
    """The display data of a sense. `is_ambiguous` is true if its word has several in that part of speech."""

    headword: str
    sense: SenseEntry
    color: str
    is_ambiguous: bool


class TextSegment(NamedTuple):
    """Untagged text, or a tagged token with its sense."""

    text: str
    token: TaggedToken | None = None
    sense_view: SenseView | None = None


class TextTagger:
    """A thread-safe tagger that caches senses until the graph's `senses_version` changes."""

    def __init__(self, store: Store, level: Level) -> None:
        self._store = store
        self._level = level
        self._lock = threading.Lock()
        self._reset_cache()

    def tag_text(self, text: str) -> list[list[TextSegment]]:
        """Return the segments of each paragraph of `text`."""
        text = text.strip()
        with self._lock:
            return read_with_retry(self._store, lambda metadata: self._build_segments(text, metadata))

    def _reset_cache(self) -> None:
        self._tagger = Tagger(GraphSource(self._store), self._level)
        self._senses_version = self._tagger.metadata.senses_version
        self._cached_word_keys: set[str] = set()
        self._views_by_label: dict[str, SenseView] = {}

    def _build_segments(self, text: str, metadata: GraphMetadata) -> list[list[TextSegment]]:
        # Checked before tokenising: a graph that was induced again can have another language or context unit.
        if metadata.senses_version != self._senses_version:
            self._reset_cache()
        tagged_blocks = list(tag_blocks(self._tagger, texts=[text]))
        policy = self._tagger.vocabulary_policy
        word_keys: set[str] = set()
        for tagged_block in tagged_blocks:
            word_keys.update(filter(None, policy.get_type_keys(tagged_block.block.tokens)))
        self._cache_sense_views(word_keys - self._cached_word_keys)
        contexts = (context for tagged_block in tagged_blocks for context in tagged_block.contexts)
        return _group_paragraphs(text, _iter_segments(text, contexts, self._views_by_label))

    def _cache_sense_views(self, word_keys: set[str]) -> None:
        for word in read_senses(self._store, word_keys, ["keywords"]).values():
            for headword in split_by_spelling(word, self._tagger.metadata):
                self._views_by_label |= _build_sense_views(headword, self._level)
            self._cached_word_keys.add(word.key)


def _build_sense_views(word: Word, level: Level) -> dict[str, SenseView]:
    """Return the view of each sense of `word`, by label."""
    entry = build_entry(word, level, False, {})
    colors = assign_sense_colors(entry)
    sense_counts = Counter(sense.pos for sense in entry.senses)
    return {
        sense.label: SenseView(entry.word, sense, colors[sense.label], sense_counts[sense.pos] > 1)
        for sense in entry.senses
    }


def _iter_segments(
    text: str, contexts: Iterable[TaggedContext], views_by_label: dict[str, SenseView]
) -> Iterator[TextSegment]:
    """Yield all of `text`, including the whitespace between its contexts."""
    offset = 0
    for context in contexts:
        for token in context.tokens:
            start, end = context.offset + token.start, context.offset + token.end
            yield TextSegment(text[offset:start])
            yield TextSegment(text[start:end], token, views_by_label.get(token.sense))
            offset = end
    yield TextSegment(text[offset:])


def _group_paragraphs(text: str, segments: Iterable[TextSegment]) -> list[list[TextSegment]]:
    """Blank lines separate the paragraphs of `text`, or line breaks if it has no blank line."""
    separator = _BLANK_LINES if _BLANK_LINES.search(text) else _LINE_BREAK
    paragraphs: list[list[TextSegment]] = [[]]
    for segment in segments:
        first_part, *other_parts = [segment.text] if segment.token else separator.split(segment.text)
        paragraphs[-1].append(segment._replace(text=first_part))
        paragraphs.extend([TextSegment(part)] for part in other_parts)
    return paragraphs

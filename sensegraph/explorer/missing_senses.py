"""The page of the senses that a dictionary may lack."""

import threading

import numpy as np
from flask import Blueprint, current_app, request

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_ambiguous_keys, read_with_retry
from sensegraph.cypher.repositories.words import read_words
from sensegraph.dictionary.dictionaries import Dictionary
from sensegraph.dictionary.matches import Match, rank_missing_senses
from sensegraph.dictionary.matching import MatchRequest, match_entries, match_senses
from sensegraph.explorer.request_context import get_store, render_with_language

_DEFAULT_WORD_COUNT = 50
_MAX_LISTED_SENSE_COUNT = 200

missing_senses = Blueprint("missing_senses", __name__)


class MatchCache:
    """Keeps the last result, so that returning from a word's page is immediate. It is thread-safe."""

    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary = dictionary
        self._lock = threading.Lock()
        self._key: object = None
        self._result: tuple[list[Match], int] = [], 0

    def get_or_compute(
        self, metadata: GraphMetadata, queries: list[str], word_count: int
    ) -> tuple[list[Match], int]:
        """Return the matches of `queries` or else of `word_count` words, and the number of other words."""
        key = metadata.senses_version, metadata.revision, queries, word_count
        with self._lock:
            if key != self._key:
                self._result = self._compute_matches(metadata, queries, word_count)
                self._key = key
            return self._result

    def _compute_matches(
        self, metadata: GraphMetadata, queries: list[str], word_count: int
    ) -> tuple[list[Match], int]:
        store, match_request = get_store(), MatchRequest(self.dictionary)
        if queries:
            return match_senses(store, metadata, match_request, queries), 0
        words = read_words(store)
        frequent_keys = [words.keys[index] for index in np.argsort(-words.counts, kind="stable")]
        ranked_keys = dict.fromkeys([*read_ambiguous_keys(store, len(words.keys)), *frequent_keys])
        entries = self.dictionary.select_entries(metadata, ranked_keys)
        keys = [key for key in ranked_keys if key in entries]
        matches = match_entries(
            store, metadata, match_request, {key: entries[key] for key in keys[:word_count]}
        )
        return matches, len(keys[word_count:])


@missing_senses.get("/missing")
def show_missing_page() -> str:
    """Matching takes a while, so the page loads the list as a fragment."""
    return render_with_language(
        "missing.html",
        dictionary_name=_get_match_cache().dictionary.name or "the dictionary",
        words=request.args.get("words", ""),
        word_count=_get_requested_word_count(),
    )


@missing_senses.get("/missing/list")
def show_missing_list() -> str:
    queries = list(dict.fromkeys(filter(None, map(str.strip, request.args.get("words", "").split(",")))))
    word_count = _get_requested_word_count()
    matches, unchecked_count = read_with_retry(
        get_store(), lambda metadata: _get_match_cache().get_or_compute(metadata, queries, word_count)
    )
    return render_with_language(
        "missing_list.html",
        matches=matches,
        missing=rank_missing_senses(matches),
        max_listed_count=_MAX_LISTED_SENSE_COUNT,
        unchecked_count=unchecked_count,
        word_count=word_count,
    )


def _get_requested_word_count() -> int:
    return max(request.args.get("limit", _DEFAULT_WORD_COUNT, int), 1)


def _get_match_cache() -> MatchCache:
    cache: MatchCache = current_app.extensions["match_cache"]
    return cache

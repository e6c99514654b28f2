"""Extraction of the collocates and example scores of occurrences from token arrays."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.collocations import Usages
from sensegraph.loader.counting.collocates import find_collocates
from sensegraph.loader.counting.example_scores import (
    compute_token_penalties,
    find_sentence_columns,
    score_examples,
)
from sensegraph.loader.counting.token_classes import TokenClass, classify_token, extract_type_windows
from sensegraph.loader.tokens import TokenSequence, TokenType

# An example has at most this many tokens on either side of its target.
_WINDOW_RADIUS = 30
_UNCLASSIFIED = 255


class UsageExtractor:
    """A token type is classified on first use, so the cost does not depend on the size of `tokens`."""

    def __init__(self, tokens: TokenSequence, language_code: str) -> None:
        self._tokens = tokens
        self._is_english = language_code == "en"
        # The extra last row serves the type id -1.
        self._classes = np.full(len(tokens.type_lines) + 1, _UNCLASSIFIED, np.uint8)
        self._classes[-1] = TokenClass.PADDING
        self._penalties = np.zeros((len(self._classes), 2), np.float32)
        self._type_to_lemma = np.full(len(self._classes), -1, np.int32)
        self._lemma_ids: dict[str, int] = {}

    def extract_usages(self, occurrence_ids: NDArray[np.int64], token_indices: NDArray[np.int64]) -> Usages:
        """`token_indices` are those of `occurrence_ids`."""
        type_ids, classes = self._extract_windows(token_indices)
        collocates, slots = find_collocates(type_ids, classes, self._tokens.type_lines, self._is_english)
        scores = score_examples(type_ids, classes, self._penalties, self._type_to_lemma)
        return Usages(occurrence_ids, scores, slots, collocates)

    def find_sentences(self, token_indices: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the first and last token index of the sentence that each token's example score describes."""
        first_columns, last_columns = find_sentence_columns(self._extract_windows(token_indices)[1])
        return token_indices + first_columns - _WINDOW_RADIUS, token_indices + last_columns - _WINDOW_RADIUS

    def _extract_windows(
        self, token_indices: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        type_ids = extract_type_windows(self._tokens, token_indices, _WINDOW_RADIUS)
        for type_id in np.unique(type_ids[self._classes[type_ids] == _UNCLASSIFIED]).tolist():
            token_type = TokenType.from_line(self._tokens.type_lines[type_id])
            self._classes[type_id] = token_class = classify_token(token_type, self._is_english)
            self._penalties[type_id] = compute_token_penalties(token_type, token_class, self._is_english)
            self._type_to_lemma[type_id] = self._lemma_ids.setdefault(token_type.lemma, len(self._lemma_ids))
        return type_ids, self._classes[type_ids]

"""Context features: the vocabulary words, the most frequent out-of-vocabulary lemmas, and parts of speech."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.tokens import SYMBOL, WORD_POS, TokenSequence
from sensegraph.loader.vocabulary import Vocabulary, select_most_frequent, sum_counts_by_unit
from sensegraph.utils.jit import LazyJitFunction

_MAX_OOV_LEMMA_COUNT = 300
# The prefixes are stored format. No word key contains a slash, since a token with one is a symbol.
_OOV_LEMMA_PREFIX = "/"
_POS_PREFIX = "//"
_MAX_INTERPRETED_WINDOW_COUNT = 5000


class FeatureVocabulary(NamedTuple):
    """`keys` starts with the keys of the word vocabulary, so a word's id is also its feature id."""

    keys: list[str]
    type_to_feature: NDArray[np.int32]  # Per token type: its index in `keys`, or -1.
    token_counts: NDArray[np.int64]  # Per feature: its token count.


def list_candidate_features(
    tokens: TokenSequence, word_keys: Sequence[str | None]
) -> list[tuple[str, str, str]]:
    """Return each token type's feature keys by priority: word, out-of-vocabulary lemma, part of speech."""
    return [
        (word_key or "", _OOV_LEMMA_PREFIX + lemma, _POS_PREFIX + pos)
        for word_key, lemma, pos in zip(word_keys, tokens.lemmas, tokens.pos_codes, strict=True)
    ]


def assign_feature_ids(
    candidates: Sequence[tuple[str, str, str]], key_to_id: Mapping[str, int]
) -> NDArray[np.int32]:
    """Return, per token type, the id of its first candidate feature that is in `key_to_id`, or -1."""
    get_id = key_to_id.get
    return np.array(
        [get_id(word, get_id(lemma, get_id(pos, -1))) for word, lemma, pos in candidates], np.int32
    )


def build_feature_vocabulary(tokens: TokenSequence, vocabulary: Vocabulary) -> FeatureVocabulary:
    oov_mask = vocabulary.type_to_word < 0
    lemma_mask = oov_mask & tokens.build_pos_mask(WORD_POS | {SYMBOL})
    oov_lemmas = select_most_frequent(
        sum_counts_by_unit(tokens.lemmas, tokens, lemma_mask), _MAX_OOV_LEMMA_COUNT
    )
    pos_codes = sorted(set(tokens.pos[oov_mask].tolist()))
    keys = [
        *vocabulary.keys,
        *(_OOV_LEMMA_PREFIX + lemma for lemma in oov_lemmas),
        *(_POS_PREFIX + pos for pos in pos_codes),
    ]
    lemma_to_id = {lemma: feature_id for feature_id, lemma in enumerate(oov_lemmas, len(vocabulary.keys))}
    lemma_feature_ids = np.array([lemma_to_id.get(lemma, -1) for lemma in tokens.lemmas])
    pos_feature_ids = len(keys) - len(pos_codes) + np.searchsorted(pos_codes, tokens.pos)
    oov_feature_ids = np.where(lemma_feature_ids >= 0, lemma_feature_ids, pos_feature_ids)
    type_to_feature = np.where(oov_mask, oov_feature_ids, vocabulary.type_to_word)
    token_counts = np.bincount(type_to_feature + 1, tokens.type_counts, len(keys) + 1)[1:]
    return FeatureVocabulary(keys, type_to_feature.astype(np.int32), token_counts.astype(np.int64))


def extract_windows(
    tokens: TokenSequence,
    type_to_feature: NDArray[np.integer],
    token_indices: NDArray[np.integer],
    window_radius: int,
) -> NDArray[np.int32]:
    """Return the feature ids around each token, of shape (len(token_indices), 2 * window_radius + 1).

    The token is in the centre column. Positions outside its context are padded with -1.
    """
    windows = np.full((len(token_indices), 2 * window_radius + 1), -1, np.int32)
    context_indices = tokens.get_context_indices(token_indices)
    fill_windows = _FILL_WINDOWS_KERNEL.select_implementation(len(token_indices))
    fill_windows(
        windows, token_indices, context_indices, tokens.type_ids, tokens.context_offsets, type_to_feature
    )
    return windows


def _fill_windows(
    windows: NDArray[np.int32],
    token_indices: NDArray[np.integer],
    context_indices: NDArray[np.int64],
    type_ids: NDArray[np.int32],
    context_offsets: NDArray[np.int64],
    type_to_feature: NDArray[np.integer],
) -> None:
    width = windows.shape[1]
    for row in range(len(token_indices)):
        window_start = token_indices[row] - width // 2
        start = max(window_start, context_offsets[context_indices[row]])
        end = min(window_start + width, context_offsets[context_indices[row] + 1])
        for token in range(start, end):
            windows[row, token - window_start] = type_to_feature[type_ids[token]]


_FILL_WINDOWS_KERNEL = LazyJitFunction(_fill_windows, _MAX_INTERPRETED_WINDOW_COUNT)

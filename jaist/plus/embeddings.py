"""The word embeddings of `plus`, which are trained on the raw corpus."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.embeddings.ppmi import center_embeddings, compute_ppmi_embeddings
from sensegraph.analysis.embeddings.weighting import compute_sif_weights
from sensegraph.jaist.data.documents import build_vocabulary, count_document_skipgrams
from sensegraph.jaist.data.features import assign_columns
from sensegraph.loader.tokens import ADVERB, CONTENT_POS, TokenSequence

#: Part of the stored format: the ids of hashed features start here.
MAX_VOCABULARY_SIZE = 30_000
DIMENSION_COUNT = 200

SYNTACTIC_DIMENSIONS = slice(DIMENSION_COUNT)
TOPICAL_DIMENSIONS = slice(DIMENSION_COUNT, None)
ALL_DIMENSIONS = slice(None)

_MIN_WORD_FREQUENCY = 3


@dataclass
class WordEmbeddings:
    """PPMI-SVD embeddings of lemmas.

    Attributes:
        sif_weights: smooth inverse frequency weights, of shape (word_count,).
        vectors: shape (word_count, 2 * DIMENSION_COUNT). The syntactic half embeds the tokens at offsets -2
            to 2, and the topical half the four nearest content words on either side.
    """

    words: list[str]
    sif_weights: NDArray[np.floating]
    vectors: NDArray[np.float16]

    @classmethod
    def from_documents(cls, documents: TokenSequence) -> Self:
        all_types_mask = np.ones(len(documents.type_lines), bool)
        vocabulary = build_vocabulary(documents, all_types_mask, MAX_VOCABULARY_SIZE, _MIN_WORD_FREQUENCY)
        content_mask = documents.build_pos_mask(CONTENT_POS | {ADVERB})
        content_vocabulary = vocabulary._replace(
            type_to_word=np.where(content_mask, vocabulary.type_to_word, -1)
        )
        bigram_counts = count_document_skipgrams(documents, vocabulary, [1])
        skipgram_counts = count_document_skipgrams(documents, vocabulary, [2])
        content_counts = count_document_skipgrams(documents, content_vocabulary, range(1, 5))
        syntactic_counts = sparse.hstack([bigram_counts, bigram_counts.T, skipgram_counts, skipgram_counts.T])
        # Bin 0 counts out-of-vocabulary tokens.
        word_counts = np.bincount(
            vocabulary.type_to_word + 1, documents.type_counts, vocabulary.column_count + 1
        )
        smoothed_counts = word_counts[1:] + 1
        relative_frequencies = smoothed_counts / smoothed_counts.sum()
        vectors = [
            _compute_centered_embeddings(counts, np.sqrt(relative_frequencies))
            for counts in (syntactic_counts, content_counts + content_counts.T)
        ]
        sif_weights = compute_sif_weights(relative_frequencies)
        return cls(vocabulary.words, sif_weights, np.hstack(vectors).astype(np.float16))

    @cached_property
    def word_to_id(self) -> dict[str, int]:
        return assign_columns([self.words])

    @cached_property
    def _padded_sif_weights(self) -> NDArray[np.floating]:
        return np.append(self.sif_weights, 1)

    def get_sif_weights(self, word_ids: NDArray[np.int64]) -> NDArray[np.floating]:
        """Return the weight of each of `word_ids`. An id beyond the vocabulary has weight 1."""
        return self._padded_sif_weights[np.minimum(word_ids, len(self.sif_weights))]


def _compute_centered_embeddings(
    counts: sparse.sparray, word_weights: NDArray[np.floating]
) -> NDArray[np.floating]:
    """Embed the rows of `counts`, and subtract the mean of the non-zero embeddings under `word_weights`."""
    embeddings = compute_ppmi_embeddings(counts, DIMENSION_COUNT)
    word_weights = word_weights * embeddings.any(1)
    mean_embedding = word_weights @ embeddings / max(word_weights.sum(), 1e-9)
    return center_embeddings(embeddings, mean_embedding)

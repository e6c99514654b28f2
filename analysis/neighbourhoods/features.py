"""The inputs of induction: statistics of the corpus, and features of the occurrences of one lexeme.

A lexeme is a word in one part of speech.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.neighbourhoods.collocates import Collocates, find_collocates
from sensegraph.analysis.neighbourhoods.contexts import compute_context_embeddings
from sensegraph.analysis.neighbourhoods.embeddings import (
    Embeddings,
    extract_word_embeddings,
    get_embedding_widths,
)

# A word within this many tokens of an occurrence is a collocate of it.
_COLLOCATE_RADIUS = 15
# In content tokens, which are about half of all tokens.
_CORPUS_SIZE_RANGE = (50_000, 10_000_000)


class SubstituteCandidates(NamedTuple):
    """The frequent words of one part of speech.

    Attributes:
        word_ids: shape (candidate_count,).
        embeddings: one row for each candidate.
        collocation_ppmi: (word_count, candidate_count), the association of a word with a nearby candidate.
        mean_local_embedding: (segment_width,), the mean over occurrences of this part of speech.
    """

    word_ids: NDArray[np.int64]
    embeddings: Embeddings
    collocation_ppmi: sparse.csr_array
    mean_local_embedding: NDArray[np.float32]


@dataclass(frozen=True)
class CorpusStatistics:
    """Statistics shared by all lexemes. `token_counts` has shape (word_count,)."""

    embedding_matrix: NDArray[np.float32]
    token_counts: NDArray[np.int64]
    candidates_by_pos: Mapping[str, SubstituteCandidates]

    @cached_property
    def word_embeddings(self) -> Embeddings:
        return extract_word_embeddings(self.embedding_matrix)

    @cached_property
    def topic_segments(self) -> NDArray[np.float32]:
        return self.embedding_matrix[:, : get_embedding_widths(self.embedding_matrix)[0]].copy()

    @cached_property
    def corpus_size_factor(self) -> float:
        """0 up to about 100,000 tokens, 1 from about 20 million, and logarithmic between them."""
        return float(np.interp(np.log(self.token_counts.sum()), np.log(_CORPUS_SIZE_RANGE), (0, 1)))

    @cached_property
    def surprisal(self) -> NDArray[np.float32]:
        """-log P(word), shape (word_count,)."""
        return np.log(self.token_counts.sum() / self.token_counts).astype(np.float32)


class InductionInput(NamedTuple):
    """One lexeme.

    Attributes:
        windows: the feature ids around its sampled occurrences, (occurrence_count, 2 * WINDOW_RADIUS + 1).
        neighbor_ids: the words adjacent to it in the co-occurrence graph, shape (degree,).
        edge_weights: the weights of those edges, shape (degree,).
        share: the proportion of the word's occurrences that have this part of speech.
    """

    word_id: int
    pos: str
    windows: NDArray[np.int32]
    neighbor_ids: NDArray[np.integer]
    edge_weights: NDArray[np.number]
    share: float = 1

    @property
    def is_noun(self) -> bool:
        """In a language without a part-of-speech tagger, every word is treated as a noun."""
        return self.pos in ("n", "")


@dataclass(frozen=True)
class OccurrenceFeatures:
    """The context embeddings and the collocates of a lexeme's occurrences."""

    embeddings: Embeddings
    collocates: Collocates

    def __len__(self) -> int:
        return len(self.embeddings.topic)


def extract_occurrence_features(lexeme: InductionInput, statistics: CorpusStatistics) -> OccurrenceFeatures:
    return OccurrenceFeatures(
        compute_context_embeddings(
            statistics.embedding_matrix, lexeme.windows, topic_segments=statistics.topic_segments
        ),
        find_collocates(lexeme.windows, _COLLOCATE_RADIUS, lexeme.word_id, len(statistics.token_counts)),
    )

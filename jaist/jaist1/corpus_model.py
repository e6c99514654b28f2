"""JAIST-1's model of the raw corpus, and the four vector representations of an instance (section 2.1.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sensegraph.jaist.data.documents import build_vocabulary, count_document_words
from sensegraph.jaist.data.features import assign_columns, build_count_matrix
from sensegraph.jaist.data.instances import TokenizedInstance
from sensegraph.jaist.jaist1.topics import fit_lda, fit_plsi, fold_in_documents
from sensegraph.loader.tokens import CONTENT_POS, TokenSequence

MAX_VOCABULARY_SIZE = 10_000
#: A related word set consists of this many of an LDA topic's most probable words.
RELATED_WORD_COUNT = 20
RELATED_WORD_WEIGHT = 0.5
#: Topics are estimated on at most this many documents, the longest.
MAX_TOPIC_DOCUMENT_COUNT = 20_000

_VECTOR_BATCH_SIZE = 64


@dataclass
class CorpusModel:
    """Co-occurrence and topic statistics of the raw corpus.

    Attributes:
        document_words: the boolean incidence matrix, of shape (document_count, word_count).
        word_topics: PLSI's P(w|z), of shape (word_count, topic_count).
        related_word_sets: the most probable words of each LDA topic.
    """

    words: list[str]
    document_words: csr_array
    word_topics: NDArray[np.float32]
    related_word_sets: list[list[str]]

    @classmethod
    def from_documents(cls, documents: TokenSequence, stopwords: frozenset[str]) -> Self:
        is_stopword = np.array([lemma in stopwords for lemma in documents.lemmas], bool)
        type_mask = documents.build_pos_mask(CONTENT_POS) & ~is_stopword
        vocabulary = build_vocabulary(documents, type_mask, MAX_VOCABULARY_SIZE)
        counts = count_document_words(documents, vocabulary)
        sample_counts = counts[np.argsort(-counts.sum(1), kind="stable")[:MAX_TOPIC_DOCUMENT_COUNT]]
        document_topics, word_topics = fit_plsi(sample_counts)
        lda_word_topics = fit_lda(sample_counts, document_topics, word_topics)
        related_word_sets = _select_related_words(lda_word_topics, vocabulary.words)
        return cls(vocabulary.words, counts.astype(bool), word_topics, related_word_sets)

    @cached_property
    def word_to_id(self) -> dict[str, int]:
        return assign_columns([self.words])

    @cached_property
    def _association_factors(self) -> tuple[csr_array, csr_array]:
        """The word-document matrix with rows that sum to 1, and the binary document-word matrix."""
        document_words = self.document_words.astype(np.float32)
        word_documents = document_words.T.tocsr()
        document_frequencies = np.diff(word_documents.indptr)
        word_documents.data /= np.repeat(document_frequencies, document_frequencies)
        return word_documents, document_words

    def count_context_words(self, instances: Sequence[TokenizedInstance]) -> csr_array:
        """Count the content words in each instance's window. The shape is (instance_count, word_count)."""
        return build_count_matrix([instance.get_content_words() for instance in instances], self.word_to_id)

    def compute_association_vectors(self, word_weights: csr_array) -> NDArray[np.float32]:
        """Sum the co-occurrence vectors o(w_j) = P(·|w_j), weighted by each row of `word_weights`.

        The argument and the result have shape (row_count, word_count). The paper's matrix A would take
        400 MB, so its two sparse factors are applied in turn.
        """
        word_documents, document_words = self._association_factors
        vectors = np.empty(word_weights.shape, np.float32)
        for start in range(0, len(vectors), _VECTOR_BATCH_SIZE):
            batch = slice(start, start + _VECTOR_BATCH_SIZE)
            document_weights = (word_weights[batch] @ word_documents).T.toarray(order="C")
            vectors[batch] = (document_words.T @ document_weights).T
        return vectors

    def compute_context_vectors(self, instances: Sequence[TokenizedInstance]) -> csr_array:
        """Weight a content word in the window by 1, and a word in a related word set with it by 0.5."""
        context_words = [instance.get_content_words() for instance in instances]
        word_to_column = assign_columns([*context_words, *self.related_word_sets])
        context_matrix = build_count_matrix(context_words, word_to_column).sign()
        set_matrix = build_count_matrix(self.related_word_sets, word_to_column).sign()
        return context_matrix.maximum(
            RELATED_WORD_WEIGHT * (context_matrix @ set_matrix.T @ set_matrix).sign()
        )

    def compute_topic_vectors(self, instances: Sequence[TokenizedInstance]) -> NDArray[np.float32]:
        """Return P(z|d), of shape (instance_count, topic_count), where d is the instance's whole text."""
        content_words = [instance.get_all_content_words() for instance in instances]
        return fold_in_documents(build_count_matrix(content_words, self.word_to_id), self.word_topics)


def compute_collocation_vectors(instances: Sequence[TokenizedInstance]) -> csr_array:
    """Return binary vectors of the words and POS tags immediately before and after the target."""
    feature_rows = [_extract_collocation_features(instance) for instance in instances]
    return build_count_matrix(feature_rows, assign_columns(feature_rows))


def _extract_collocation_features(instance: TokenizedInstance) -> list[str]:
    features = []
    if instance.has_target:
        for offset in (-1, 1):
            token = instance.get_token(offset)
            features += [f"W{offset}\t{token.form.lower()}", f"P{offset}\t{token.tag}"]
    return features


def _select_related_words(word_topics: NDArray[np.float32], words: list[str]) -> list[list[str]]:
    top_word_ids = np.argsort(-word_topics[: len(words)], axis=0, kind="stable")[:RELATED_WORD_COUNT]
    return [[words[word_id] for word_id in word_ids] for word_ids in top_word_ids.T.tolist()]

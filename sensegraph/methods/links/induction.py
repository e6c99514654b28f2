"""Jurgens 2011: a word has one sense for each link community of the whole graph that contains it."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.links.cuts import Cut
from sensegraph.analysis.links.scoring import (
    MIN_COMMUNITY_SIZE,
    Targets,
    build_community_index,
    score_candidates,
)
from sensegraph.core.senses import Community, Sense, SenseBatch
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.words import read_edges, read_similarities
from sensegraph.cypher.store import Store
from sensegraph.loader.vocabulary import Vocabulary
from sensegraph.methods.base import InductionContext, InductionOutput
from sensegraph.utils.ragged import compute_lengths, compute_offsets
lazy from sensegraph.analysis.links.cuts import cut_dendrogram, node_communities
lazy from sensegraph.analysis.links.dendrogram import Dendrogram, build_dendrogram
lazy from sensegraph.graph.counting import TokenizedCorpus
lazy from sensegraph.graph.threshold import build_threshold_error
lazy from sensegraph.loader.counting.sampling import sample_occurrences

# The occurrences of each word that are tagged, to estimate sense proportions and to select examples.
_OCCURRENCE_SAMPLE_SIZE = 200
_KEYWORD_COUNT = 12


def build_graph_dendrogram(
    store: Store,
    metadata: GraphMetadata,
    word_keys: Sequence[str],
    weighted: bool = False,
    similarity_backend: str | None = None,
) -> Dendrogram:
    """Cluster the stored edges with a weight of at least τ. Node ids index `word_keys`."""
    adjacency = read_edges(store, word_keys, metadata.tau)
    if not adjacency.nnz:
        raise build_threshold_error(store, metadata)
    node_similarities = None
    if similarity_backend == "cypher":
        node_similarities = read_similarities(store, word_keys, adjacency, metadata.tau, weighted)
    edges = adjacency.tocoo()
    return build_dendrogram(
        np.column_stack(edges.coords), edges.data if weighted else None, node_similarities
    )


def induce_link_senses(
    context: InductionContext, cut: Cut, weighted: bool, similarity_backend: str
) -> InductionOutput:
    """Cut the dendrogram of the whole graph, and return the senses of `context.word_ids` in one batch."""
    vocabulary = context.corpus.vocabulary
    dendrogram = build_graph_dendrogram(
        context.store, context.metadata, vocabulary.keys, weighted, similarity_backend
    )
    partition = cut_dendrogram(dendrogram, cut)
    edge_count_matrix = node_communities(partition, MIN_COMMUNITY_SIZE, len(vocabulary.keys))
    if not edge_count_matrix.nnz and cut.kind not in ("merges", "similarity"):
        raise build_threshold_error(
            context.store, context.metadata, f"no community has {MIN_COMMUNITY_SIZE} words"
        )
    degrees = np.bincount(dendrogram.edges.ravel(), minlength=len(vocabulary.keys))
    communities = _build_communities(edge_count_matrix, degrees, vocabulary)
    # Communities are stored in the order of their senses, and that order breaks ties between scores.
    community_to_index = {community: index for index, community in enumerate(communities)}
    senses = sorted(
        _generate_senses(context.corpus, context.word_ids, edge_count_matrix, communities),
        key=lambda sense: community_to_index[sense.community],
    )
    batch = SenseBatch([vocabulary.keys[word_id] for word_id in context.word_ids], senses)
    return InductionOutput(iter([batch]), density=partition.density, threshold=partition.threshold)


def _build_communities(
    edge_count_matrix: sparse.csr_array, degrees: NDArray[np.int64], vocabulary: Vocabulary
) -> list[Community]:
    """Convert each row of the community × word `edge_count_matrix`. `degrees` is (word_count,)."""
    communities = []
    for start, stop in itertools.pairwise(edge_count_matrix.indptr):
        word_ids = edge_count_matrix.indices[start:stop]
        edge_counts = edge_count_matrix.data[start:stop]
        # A high-degree word has many edges in every community, so edge counts are normalised by degree.
        order = np.argsort(-edge_counts / np.sqrt(degrees[word_ids]), kind="stable")
        keywords = [vocabulary.names[word_id] for word_id in word_ids[order[:_KEYWORD_COUNT]]]
        member_keys = (vocabulary.keys[word_id] for word_id in word_ids)
        communities.append(Community(keywords, dict(zip(member_keys, edge_counts.tolist(), strict=True))))
    return communities


def _generate_senses(
    corpus: TokenizedCorpus,
    word_ids: NDArray[np.int64],
    edge_count_matrix: sparse.csr_array,
    communities: list[Community],
) -> Iterator[Sense]:
    """Yield one sense per word and community, with the sampled occurrences for which it scores highest."""
    tokens, _, vocabulary = corpus
    memberships = edge_count_matrix.tocsc()
    member_arrays = np.split(edge_count_matrix.indices, edge_count_matrix.indptr[1:-1])
    samples = sample_occurrences(
        tokens, vocabulary.type_to_word, len(vocabulary.keys), _OCCURRENCE_SAMPLE_SIZE
    )
    for word_id in word_ids.tolist():
        start, end = memberships.indptr[word_id : word_id + 2]
        if not (community_ids := memberships.indices[start:end].tolist()):
            continue
        token_indices = samples[word_id]
        sense_indices, example_scores = _assign_occurrences(
            corpus, word_id, token_indices, [member_arrays[community_id] for community_id in community_ids]
        )
        occurrence_ids = corpus.get_occurrence_ids(
            token_indices[np.lexsort((-example_scores, sense_indices))]
        )
        offsets = compute_offsets(np.bincount(sense_indices, minlength=len(community_ids))).tolist()
        for community_id, (start, end) in zip(community_ids, itertools.pairwise(offsets), strict=True):
            yield Sense(
                word=vocabulary.keys[word_id],
                pos="",
                level=None,
                share=(end - start) / len(token_indices),
                community=communities[community_id],
                occurrences=occurrence_ids[start:end],
            )


def _assign_occurrences(
    corpus: TokenizedCorpus,
    word_id: int,
    token_indices: NDArray[np.int64],
    member_arrays: list[NDArray[np.integer]],
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return each occurrence's best index in `member_arrays`, and that score per token of its context."""
    tokens, _, vocabulary = corpus
    context_tokens, offsets = tokens.gather_context_tokens(tokens.get_context_indices(token_indices))
    occurrence_count, community_count = len(token_indices), len(member_arrays)
    targets = Targets(
        context_indices=np.arange(occurrence_count),
        word_ids=np.full(occurrence_count, word_id),
        candidate_starts=np.zeros(occurrence_count, np.int64),
        candidate_counts=np.full(occurrence_count, community_count),
        candidates=np.arange(community_count),
    )
    index = build_community_index(member_arrays, len(vocabulary.keys))
    word_ids = vocabulary.type_to_word[tokens.type_ids[context_tokens]]
    scores = score_candidates(word_ids, offsets, index, targets).reshape(occurrence_count, community_count)
    return scores.argmax(axis=1), scores.max(axis=1) / compute_lengths(offsets)

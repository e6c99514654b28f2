"""IncrementalLabeler, compared with cutting the dendrogram and scoring every community at each cut."""

import numpy as np
import pytest
from scipy import sparse

from sensegraph.analysis.links.cuts import Cut, cut_dendrogram, node_communities
from sensegraph.analysis.links.dendrogram import build_dendrogram
from sensegraph.analysis.links.incremental_labeling import IncrementalLabeler

NODE_COUNT = 24
CONTEXT_COUNT = 150


def compute_reference_label(communities, context, target_id):
    """Return the index of the first highest-scoring community that contains `target_id`, or -1."""
    scores = {
        index: len(community) * len(community & context) / len(community | context)
        for index, community in enumerate(communities)
        if target_id in community
    }
    return max(scores, key=scores.get, default=-1)


@pytest.mark.parametrize("seed", range(8))
def test_incremental_labels_match_reference(seed):
    rng = np.random.default_rng(seed)
    dendrogram = build_dendrogram(rng.integers(NODE_COUNT - 1, size=(40 + 10 * seed, 2)))
    target_ids = rng.integers(-1, NODE_COUNT, CONTEXT_COUNT)
    contexts = rng.random((CONTEXT_COUNT, NODE_COUNT)) < 0.1
    contexts[np.arange(CONTEXT_COUNT), target_ids] = True
    labeler = IncrementalLabeler(dendrogram, sparse.csr_array(contexts), target_ids)
    for merge_count in range(0, len(dendrogram.merges) + 1, 1 + seed % 4):
        partition = cut_dendrogram(dendrogram, Cut("merges", merge_count))
        memberships = node_communities(partition, 4, NODE_COUNT).sign()
        communities = [set(row) for row in memberships.tolil().rows]
        expected = [
            compute_reference_label(communities, set(np.flatnonzero(context)), target_id)
            for context, target_id in zip(contexts, target_ids, strict=True)
        ]
        actual = labeler.advance_to_cut(merge_count).tolist()
        # The two labellings must be equal up to a bijection between their labels.
        assert len({*zip(expected, actual, strict=True)}) == len({*expected}) == len({*actual})
        assert [label < 0 for label in actual] == [label < 0 for label in expected]
        assert labeler.membership_counts.tolist() == memberships.sum(axis=0).tolist()

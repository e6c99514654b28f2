"""The scores of contexts against link communities, compared with the formula on Python sets."""

import itertools
import random

import numpy as np
import pytest

from sensegraph.analysis.links.scoring import (
    Targets,
    build_community_index,
    build_word_sets,
    score_candidates,
    score_communities,
)
from sensegraph.utils.jit import LazyJitFunction
from sensegraph.utils.ragged import compute_list_offsets

WORD_COUNT = 12


def build_matrix(word_id_lists):
    return build_word_sets(np.concatenate(word_id_lists), compute_list_offsets(word_id_lists), WORD_COUNT)


def compute_reference_score(context, community):
    return len(community) * len(community & context) / len(community | context)


def generate_sets(rng):
    contexts = [rng.choices(range(-1, WORD_COUNT), k=rng.randint(1, 8)) for _ in range(5)]
    return contexts, [rng.sample(range(WORD_COUNT), rng.randint(4, 9)) for _ in range(4)]


@pytest.mark.parametrize("seed", range(10))
def test_score_communities_matches_reference(seed):
    contexts, communities = generate_sets(random.Random(seed))
    expected = [
        [compute_reference_score(set(context) - {-1}, set(members)) for members in communities]
        for context in contexts
    ]
    assert score_communities(build_matrix(contexts), build_matrix(communities)).tolist() == expected


@pytest.mark.parametrize("implementation", ["interpreted", "compiled"])
@pytest.mark.parametrize("seed", range(15))
def test_score_candidates_matches_reference(seed, implementation, monkeypatch):
    """Contexts recur in any order, and a target's word need not be in its context."""
    monkeypatch.setattr(
        LazyJitFunction, "select_implementation", lambda kernel, _: getattr(kernel, implementation)
    )
    rng = random.Random(seed)
    contexts, communities = generate_sets(rng)
    context_indices = rng.choices(range(len(contexts)), k=20)
    word_ids = rng.choices(range(WORD_COUNT), k=20)
    candidate_lists = [
        [index for index, members in enumerate(communities) if word_id in members] for word_id in word_ids
    ]
    expected = [
        compute_reference_score({*contexts[context_index], word_id} - {-1}, set(communities[index]))
        for context_index, word_id, indices in zip(context_indices, word_ids, candidate_lists, strict=True)
        for index in indices
    ]
    offsets = compute_list_offsets(candidate_lists)
    candidates = np.array(list(itertools.chain(*candidate_lists)))
    scores = score_candidates(
        np.concatenate(contexts, dtype=np.int32),
        compute_list_offsets(contexts),
        build_community_index(list(map(np.array, communities)), WORD_COUNT),
        Targets(np.array(context_indices), np.array(word_ids), offsets[:-1], np.diff(offsets), candidates),
    )
    assert scores.tolist() == expected

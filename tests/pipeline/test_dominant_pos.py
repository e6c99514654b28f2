"""A word's dominant part of speech has the highest total share, which need not be its largest sense's."""

import dataclasses

import numpy as np
import pytest

from sensegraph.analysis.senses.ambiguity import compute_ambiguity
from sensegraph.core.senses import Community, Sense, Word
from sensegraph.tagging.tagger import select_candidate_senses


def create_senses(shares):
    """Return a coarse sense with one fine child for each (part of speech, share)."""
    senses = []
    for index, (pos, share) in enumerate(shares):
        community = Community([], {f"member{index}": 1.0}, id=index)
        coarse_sense = Sense(
            word="bank",
            pos=pos,
            level="coarse",
            share=share,
            community=community,
            occurrences=np.empty(0),
            label=f"bank.{pos}.{index}",
        )
        fine_sense = dataclasses.replace(
            coarse_sense, level="fine", parent=coarse_sense, label=f"fine{index}"
        )
        senses += [coarse_sense, fine_sense]
    return senses


@pytest.mark.parametrize("level", ["coarse", "fine"])
@pytest.mark.parametrize(
    ("shares", "expected_pos"),
    [
        ([("v", 0.4), ("n", 0.31), ("n", 0.29)], "n"),
        ([("v", 0.6), ("n", 0.21), ("n", 0.19)], "v"),
        ([("v", 0.5), ("n", 0.25), ("n", 0.25)], "v"),
    ],
)
def test_pos_without_senses_falls_back_to_dominant_pos(shares, expected_pos, level):
    word = Word(
        key="bank",
        name="bank",
        count=100,
        method="neighbourhoods",
        clustered_revision=1,
        retired_labels={},
        senses=create_senses(shares),
    )
    assert {sense.pos for sense in select_candidate_senses(word, "a", level).fine_senses} == {expected_pos}


def test_ambiguity_is_computed_for_dominant_pos():
    noun_shares = [("n", 0.31), ("n", 0.29)]
    expected = compute_ambiguity(create_senses(noun_shares), 100, None)
    assert compute_ambiguity(create_senses([("v", 0.4), *noun_shares]), 100, None) == expected > 0
    assert compute_ambiguity([], 100, None) == 0

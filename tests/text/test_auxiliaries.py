"""The compiled classification of auxiliaries, against the same rules on lists of states."""

import itertools

import numpy as np
import pytest

from sensegraph.loader.languages.english import auxiliaries
from sensegraph.loader.languages.english.tagset import STATES

RELEVANT_STATES = [
    state for state in STATES if state.startswith(("V", "EX0", "XX0", "AV", "PN", "ORD", "NP0", "NN1"))
]


def find_neighbor(states, skipped_prefixes=()):
    """Return the first of `states` without one of `skipped_prefixes`. At most three are skipped."""
    padded_states = [*states, "", "", "", ""]
    return next((s for s in padded_states[:3] if not s.startswith(skipped_prefixes)), padded_states[3])


def is_auxiliary(sentence, index):
    state, left, right = sentence[index], sentence[:index][::-1], sentence[index + 1 :]
    complement = find_neighbor(right, ("AV0", "XX0", "PNP", "PNI", "ORD", "NP0"))
    is_negated = find_neighbor(right) == "XX0"
    if state.startswith("VB"):
        return "EX0" not in (find_neighbor(left, ("AV0", "XX0", "VM0", "VH")), find_neighbor(right))
    if state.startswith("VH"):
        return is_negated or complement in ("VBN", "VDN", "VHN", "VVN", "VVD", "VDD", "VHD")
    return state in ("VDB", "VDD", "VDZ") and (
        is_negated
        or complement in ("VBI", "VDI", "VHI", "VVI", "VVB", "VHB", "VDB")
        or find_neighbor(left, ("XX0",)) == "AVQ"
    )


@pytest.mark.parametrize("implementation", ["interpreted", "compiled"])
def test_auxiliaries_equal_reference(implementation, monkeypatch):
    kernel = auxiliaries._CLASSIFY_VERBS_KERNEL
    monkeypatch.setattr(kernel, "select_implementation", lambda work: getattr(kernel, implementation))
    rng = np.random.default_rng(0)
    states = [*RELEVANT_STATES, *["AV0", "XX0", "EX0", "AVQ"] * 6]
    sentences = [rng.choice(states, length).tolist() for length in rng.integers(0, 12, 1000)]
    state_ids = np.array(list(map(STATES.index, itertools.chain(*sentences))), np.int8)
    expected = [is_auxiliary(sentence, index) for sentence in sentences for index in range(len(sentence))]
    actual = auxiliaries.find_auxiliaries(state_ids, np.cumsum([0, *map(len, sentences)]))
    assert actual.tolist() == np.flatnonzero(expected).tolist()

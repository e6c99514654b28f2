"""The distinction between "be", "have" and "do" as auxiliaries and as main verbs."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.languages.english.tagset import BOUNDARY_STATE_ID, STATES
from sensegraph.utils.jit import LazyJitFunction

_MAX_INTERVENING_TOKEN_COUNT = 3
_MAX_INTERPRETED_VERB_COUNT = 5000


def _build_state_mask(*prefixes: str) -> NDArray[np.bool]:
    return np.array([*(state.startswith(prefixes) for state in STATES), False])


_NO_STATE = _build_state_mask()
_BE, _DO, _HAVE = map(_build_state_mask, ("VB", "VD", "VH"))
_PRIMARY_VERB = _BE | _DO | _HAVE
_EXISTENTIAL = _build_state_mask("EX0")
_NEGATION = _build_state_mask("XX0")
_QUESTION_WORD = _build_state_mask("AVQ")
_NONFINITE = _build_state_mask("VDI", "VDG", "VDN", "VHG", "VHN")
_PARTICIPLE = _build_state_mask("VBN", "VDN", "VHN", "VVN", "VVD", "VDD", "VHD")
_BASE_FORM = _build_state_mask("VBI", "VDI", "VHI", "VVI", "VVB", "VHB", "VDB")
_ADVERB_OR_PRONOUN = _build_state_mask("AV0", "XX0", "PNP", "PNI", "ORD", "NP0")
_VERB_GROUP = _build_state_mask("AV0", "XX0", "VM0", "VH")


def find_auxiliaries(state_ids: NDArray[np.int8], sentence_offsets: NDArray[np.int64]) -> NDArray[np.intp]:
    """Return the indices of auxiliaries. As in Universal Dependencies, "be" is one except in "there is"."""
    indices = _PRIMARY_VERB[state_ids].nonzero()[0]
    classify_verbs = _CLASSIFY_VERBS_KERNEL.select_implementation(len(indices))
    return indices[classify_verbs(state_ids, sentence_offsets, indices)]


def _classify_verbs(
    state_ids: NDArray[np.int8], sentence_offsets: NDArray[np.int64], indices: NDArray[np.intp]
) -> NDArray[np.bool]:
    """Return whether each of the primary verbs at the ascending `indices` is an auxiliary."""

    def find_neighbor(index: int, limit: int, step: int, skip_mask: NDArray[np.bool]) -> int:
        """Return the nearest state in the direction `step`, before `limit`, that is not in `skip_mask`."""
        for distance in range(1, min(abs(limit - index), _MAX_INTERVENING_TOKEN_COUNT + 2)):
            state = int(state_ids[index + step * distance])
            if distance > _MAX_INTERVENING_TOKEN_COUNT or not skip_mask[state]:
                return state
        return BOUNDARY_STATE_ID

    is_auxiliary = np.zeros(len(indices), np.bool_)
    sentence = 0
    for row, index in enumerate(indices):
        while sentence_offsets[sentence + 1] <= index:
            sentence += 1
        start, end = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        state, next_state = state_ids[index], find_neighbor(index, end, 1, _NO_STATE)
        complement = find_neighbor(index, end, 1, _ADVERB_OR_PRONOUN)
        if _BE[state]:
            subject = find_neighbor(index, start - 1, -1, _VERB_GROUP)
            is_auxiliary[row] = not (_EXISTENTIAL[subject] or _EXISTENTIAL[next_state])
        elif _HAVE[state]:
            is_auxiliary[row] = _PARTICIPLE[complement] or _NEGATION[next_state]
        elif not _NONFINITE[state]:
            # A subject follows its auxiliary in a question: "Why did the dog bark?"
            is_inverted = _QUESTION_WORD[find_neighbor(index, start - 1, -1, _NEGATION)]
            is_auxiliary[row] = _BASE_FORM[complement] or _NEGATION[next_state] or is_inverted
    return is_auxiliary


_CLASSIFY_VERBS_KERNEL = LazyJitFunction(_classify_verbs, _MAX_INTERPRETED_VERB_COUNT)

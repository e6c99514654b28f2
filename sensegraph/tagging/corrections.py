"""Tagging a moved occurrence with the sense that it was given, in whatever text it occurs."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.senses import Sense, Word
from sensegraph.loader.blocks import Block
from sensegraph.loader.storage.passage_table import hash_contexts
from sensegraph.methods.base import ScoringBatch


def index_pins(words: Iterable[Word]) -> dict[str, dict[int, Sense]]:
    """Return the coarse sense of each moved occurrence, by word key and context hash."""
    pins: dict[str, dict[int, Sense]] = {}
    for word in words:
        if word.senses and word.senses[0].annotation:
            for parent in {sense.parent for sense in (*word.senses, *word.hidden_senses)}:
                if parent and parent.annotation and parent.annotation.pins:
                    pins.setdefault(word.key, {}).update(dict.fromkeys(parent.annotation.pins, parent))
    return pins


def find_pinned_senses(
    block: Block,
    pins: Mapping[str, Mapping[int, Sense]],
    lexemes: Sequence[tuple[str, str] | None],
    lexeme_ids: NDArray[np.integer],
    token_indices: NDArray[np.int64],
) -> dict[int, Sense]:
    """Return the coarse sense of each item whose token has the context of a moved occurrence."""
    if not pins:
        return {}
    lexeme_pins = [pins.get(lexeme[0], {}) if lexeme else {} for lexeme in lexemes]
    items = np.flatnonzero(np.array(list(map(bool, lexeme_pins)), bool)[lexeme_ids] & (token_indices >= 0))
    return {
        item: sense
        for item, context_hash in zip(items.tolist(), hash_contexts(block, token_indices[items]), strict=True)
        if (sense := lexeme_pins[lexeme_ids[item]].get(context_hash))
    }


def apply_pins(
    scores: NDArray[np.float64],
    batch: ScoringBatch,
    item_indices: NDArray[np.int64],
    pinned_senses: Mapping[int, Sense],
) -> None:
    """Give all probability of each pinned item to the fine senses of its sense. `scores` change in place."""
    if not pinned_senses:
        return
    sense_counts = np.array(list(map(len, batch.candidate_sets)))[batch.candidate_set_ids]
    offsets = np.cumulative_sum(sense_counts, include_initial=True)
    for row, parent in zip(
        item_indices.searchsorted(list(pinned_senses)), pinned_senses.values(), strict=True
    ):
        is_child = [sense.parent is parent for sense in batch.candidate_sets[batch.candidate_set_ids[row]]]
        item_scores = (scores[offsets[row] : offsets[row + 1]] + 1e-12) * is_child
        scores[offsets[row] : offsets[row + 1]] = item_scores / item_scores.sum()

"""The per-occurrence data from which a sense's collocations and examples are derived."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: What the collocate is to the headword, except that the headword is the "object_of" or "subject_of" a verb,
#: and "modifies" a noun. The names are stored format, and their order is the display order.
type Relation = Literal[
    "modifier",
    "compound",
    "modifies",
    "object_of",
    "subject_of",
    "object",
    "subject",
    "verb",
    "noun",
    "preposition",
    "coordination",
    "neighbour",
]


class Collocate(NamedTuple):
    """`link` is the preposition or conjunction between `lemma` and the headword, or "".

    `form` is set if the lemma would misquote the collocate, as for "best" or a name.
    """

    relation: Relation
    lemma: str
    link: str
    is_before: bool
    form: str = ""


class Usages(NamedTuple):
    """Occurrence `ids[i]` has the example score `scores[i]`, from 0 to 1.

    `slots[i]` has the indices of its collocates in `collocates`, padded with -1.
    """

    ids: NDArray[np.int64]
    scores: NDArray[np.float16]
    slots: NDArray[np.int32]
    collocates: list[Collocate]

    def select_rows(self, rows: NDArray[np.integer] | NDArray[np.bool]) -> Usages:
        """Return the occurrences at the indices or in the mask `rows`, without unreferenced collocates."""
        slots = self.slots[rows]
        used_ids = np.unique(slots[slots >= 0])
        return Usages(
            self.ids[rows],
            self.scores[rows],
            np.where(slots >= 0, used_ids.searchsorted(slots), -1).astype(np.int32),
            [self.collocates[collocate_id] for collocate_id in used_ids.tolist()],
        )


def concatenate_usages(parts: Sequence[Usages]) -> Usages:
    """`parts` must not be empty."""
    collocate_to_id: dict[Collocate, int] = {}
    slots = []
    for part in parts:
        new_ids = [
            collocate_to_id.setdefault(collocate, len(collocate_to_id)) for collocate in part.collocates
        ]
        slots.append(np.array([*new_ids, -1], np.int32)[part.slots])
    return Usages(
        np.concatenate([part.ids for part in parts]),
        np.concatenate([part.scores for part in parts]),
        np.concatenate(slots),
        list(collocate_to_id),
    )

"""A word's sampled occurrences, each with its sense, group and document."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.change.divergence import GroupedSample
from sensegraph.comparison.groups import Grouping
from sensegraph.core.entries import SenseEntry
from sensegraph.core.records import Level
from sensegraph.core.senses import Word
from sensegraph.entries.building import build_entry
from sensegraph.methods.contextual.method import ContextualMethod

#: One row for each occurrence. `sense` indexes `WordSample.senses`. `is_name` marks a token of a name.
#: `is_added` marks an occurrence that was sampled for this comparison, and is not stored with a sense.
ROW_DTYPE = np.dtype(
    [
        ("id", np.int64),
        ("sense", np.intp),
        ("group", np.int64),
        ("document", np.int64),
        ("weight", np.float64),
        ("is_name", np.bool),
        ("is_added", np.bool),
    ]
)

type Rows = NDArray[np.void]


@dataclass(frozen=True)
class WordSample:
    """`senses` are those of the word's entry. Stored rows precede added ones.

    `added_vectors` has the encoder's vector of each added row, if the word's method is `contextual`.
    """

    word: Word
    senses: list[SenseEntry]
    rows: Rows
    added_vectors: NDArray[np.int8] | None = None

    @property
    def has_vectors(self) -> bool:
        return self.word.method == ContextualMethod.name

    @property
    def grouped_sample(self) -> GroupedSample:
        return GroupedSample(self.rows["group"], self.rows["document"], self.rows["weight"])

    @property
    def pos(self) -> NDArray[np.str_]:
        return np.array([sense.pos for sense in self.senses], "U1")[self.rows["sense"]]

    @property
    def is_name(self) -> NDArray[np.bool]:
        """Whether each occurrence is a token of a name, or has a sense that is marked as a name."""
        is_name_sense = np.array([sense.is_name for sense in self.senses], bool)
        return self.rows["is_name"] | is_name_sense[self.rows["sense"]]

    def add_rows(self, rows: Rows, vectors: NDArray[np.int8] | None) -> Self:
        """Return the sample with its added rows. It can be called once."""
        return replace(self, rows=np.concatenate([self.rows, rows]), added_vectors=vectors)


def build_stored_sample(word: Word, level: Level, grouping: Grouping) -> WordSample:
    """Return the occurrences that are stored with the senses of `word`, and that belong to a group.

    The weights reproduce the senses' stored shares, since each part of speech is sampled separately.
    """
    entries = build_entry(word, level, False, {}).senses
    occurrences = {sense.label: sense.occurrences[sense.occurrences >= 0] for sense in word.senses}
    sizes = np.array([len(occurrences[entry.label]) for entry in entries], np.intp)
    ids = np.concatenate([np.zeros(0, np.int64), *(occurrences[entry.label] for entry in entries)])
    rows = create_rows(ids, grouping)
    rows["sense"] = np.repeat(np.arange(len(entries)), sizes)
    rows["weight"] = np.repeat([entry.share for entry in entries] / sizes.clip(min=1), sizes)
    rows = rows[(rows["group"] >= 0) & (rows["weight"] > 0)]
    group_ids = rows["group"]
    rows["weight"] *= np.bincount(group_ids)[group_ids] / np.bincount(group_ids, rows["weight"])[group_ids]
    # The order of a sense's occurrences changes with edits, and would then change the random permutations.
    return WordSample(word, entries, rows[np.argsort(rows["id"], kind="stable")])


def create_rows(occurrence_ids: NDArray[np.int64], grouping: Grouping) -> Rows:
    """Return rows with their ids, groups and documents, and the weight 1."""
    runs = grouping.documents.find_runs(occurrence_ids)
    rows = np.zeros(len(occurrence_ids), ROW_DTYPE)
    rows["id"], rows["weight"] = occurrence_ids, 1
    rows["group"], rows["document"] = grouping.group_ids[runs], grouping.documents.document_ids[runs]
    return rows

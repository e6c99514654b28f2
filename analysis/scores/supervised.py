"""Supervised recall (Agirre et al. 2006; Manandhar et al. 2010).

Clusters are mapped to senses on one part of the gold key, and the mapped answers are scored on the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.scores.arithmetic import divide_or_default
from sensegraph.analysis.scores.labelings import Labeling
from sensegraph.core.records import Key

NO_SENSE = -1


class Split(NamedTuple):
    """A gold key divided into a mapping part and a test part."""

    mapping: Key
    test: Key


class WordSplits(NamedTuple):
    """One word's gold senses in several splits. Sense ids follow string order, which breaks ties.

    Attributes:
        mapping_records: (3, record_count) the split, instance and sense of each mapping line, in file order.
        test_senses: (split_count, instance_count), with `NO_SENSE` for an instance outside the test part.
    """

    mapping_records: NDArray[np.int64]
    test_senses: NDArray[np.int64]

    @classmethod
    def from_splits(cls, splits: Sequence[Split], word: str, instance_ids: Sequence[str]) -> Self:
        """Extract the instances of `word` that are in `instance_ids`."""
        id_to_index = {instance_id: index for index, instance_id in enumerate(instance_ids)}
        part_indices, instance_indices, senses = [], [], []
        for part_index, part in enumerate(part for split in splits for part in split):
            for instance_id, labels in part.get(word, {}).items():
                if labels and instance_id in id_to_index:
                    part_indices.append(part_index)
                    instance_indices.append(id_to_index[instance_id])
                    senses.append(labels[0][0])
        sense_to_id = {sense: sense_id for sense_id, sense in enumerate(sorted(set(senses)))}
        split_indices, is_test = np.divmod(np.array(part_indices, int), 2)
        records = np.array([split_indices, instance_indices, [sense_to_id[sense] for sense in senses]], int)
        test_records = records[:, is_test == 1]
        test_senses = np.full((len(splits), len(instance_ids)), NO_SENSE)
        test_senses[test_records[0], test_records[1]] = test_records[2]
        return cls(records[:, is_test == 0], test_senses)

    def count_test_instances(self) -> NDArray[np.int64]:
        """Return the (split_count,) number of test instances in each split."""
        return (self.test_senses != NO_SENSE).sum(1)


def count_correct_answers(key: Labeling, splits: WordSplits) -> NDArray[np.int64]:
    """Return the (split_count,) number of test instances whose predicted sense is the gold sense."""
    return ((_predict_senses(key, splits) == splits.test_senses) & (splits.test_senses != NO_SENSE)).sum(1)


def _predict_senses(key: Labeling, splits: WordSplits) -> NDArray[np.int64]:
    """Return the (split_count, instance_count) most probable senses; `NO_SENSE` if no cluster is mapped."""
    split_indices, instance_indices, sense_ids = splits.mapping_records
    split_count = len(splits.test_senses)
    sense_count = sense_ids.max(initial=0) + 1
    # Weights are summed sequentially in file order, because rounding decides some ties between senses,
    # and this order reproduces the official scores.
    record_indices, entry_indices = key.gather_entries(key.row_indices[instance_indices])
    joint_weights = np.zeros((key.label_count, split_count, sense_count))
    cell_indices = (
        key.label_ids[entry_indices] * split_count * sense_count
        + (split_indices * sense_count + sense_ids)[record_indices]
    )
    np.add.at(joint_weights.reshape(-1), cell_indices, key.weights[entry_indices])
    sense_probabilities = divide_or_default(joint_weights, joint_weights.cumsum(-1)[..., -1:])
    sense_scores = np.zeros((key.row_count, split_count, sense_count))
    entry_scores = key.weights[:, None, None] * sense_probabilities[key.label_ids]
    np.add.at(sense_scores, key.get_entry_rows(), entry_scores)
    return np.where(sense_scores.any(-1), sense_scores.argmax(-1), NO_SENSE)[key.row_indices].T

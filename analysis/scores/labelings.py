"""The weighted labels of one word's instances, as arrays."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import WeightedLabels
from sensegraph.errors import InputError
from sensegraph.utils.ragged import gather_ranges


class Labeling(NamedTuple):
    """A sparse instance × label matrix in CSR layout that stores each distinct row once.

    Attributes:
        row_indices: (instance_count,) the row of each instance. An unlabelled instance has an empty row.
        offsets: (row_count + 1,) row r has the entries `offsets[r]:offsets[r + 1]`, in the order of the key.
        label_ids, weights: (entry_count,) the label and the weight of each entry.
        label_count: the number of distinct labels.
    """

    row_indices: NDArray[np.int64]
    offsets: NDArray[np.int64]
    label_ids: NDArray[np.int64]
    weights: NDArray[np.float64]
    label_count: int

    @classmethod
    def from_weighted_labels(cls, instances: Iterable[WeightedLabels]) -> Self:
        """Raises InputError for a negative or non-finite weight."""
        row_to_index: dict[tuple[tuple[str, float], ...], int] = {}
        row_indices = [row_to_index.setdefault(tuple(labels), len(row_to_index)) for labels in instances]
        rows = [dict(labels) for labels in row_to_index]
        label_to_id: dict[str, int] = {}
        label_ids = [label_to_id.setdefault(label, len(label_to_id)) for row in rows for label in row]
        weights = np.array([weight for row in rows for weight in row.values()], float)
        invalid_entries = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
        if invalid_entries.size:
            entry = invalid_entries[0]
            raise InputError(
                f"The label {list(label_to_id)[label_ids[entry]]} has the weight {weights[entry]}. "
                "Weights must be finite, non-negative numbers."
            )
        return cls(
            row_indices=np.array(row_indices, int),
            offsets=np.cumsum([0, *map(len, rows)]),
            label_ids=np.array(label_ids, int),
            weights=weights,
            label_count=len(label_to_id),
        )

    @classmethod
    def from_cluster_ids(cls, cluster_ids: NDArray[np.int64]) -> Self:
        """Create a hard clustering from (instance_count,) `cluster_ids`."""
        distinct_ids, row_indices = np.unique(cluster_ids, return_inverse=True)
        label_count = len(distinct_ids)
        return cls(
            row_indices=row_indices,
            offsets=np.arange(label_count + 1),
            label_ids=np.arange(label_count),
            weights=np.ones(label_count),
            label_count=label_count,
        )

    @property
    def instance_count(self) -> int:
        return len(self.row_indices)

    @property
    def row_count(self) -> int:
        return len(self.offsets) - 1

    def resize_instances(self, instance_count: int) -> Self:
        """Return a labelling truncated, or padded with unlabelled instances, to `instance_count`."""
        if instance_count <= self.instance_count:
            return self._replace(row_indices=self.row_indices[:instance_count])
        padding = np.full(instance_count - self.instance_count, self.row_count)
        return self._replace(
            row_indices=np.append(self.row_indices, padding),
            offsets=np.append(self.offsets, self.offsets[-1]),
        )

    def get_row_lengths(self) -> NDArray[np.int64]:
        """Return the (row_count,) number of labels in each row."""
        return self.offsets[1:] - self.offsets[:-1]

    def get_entry_rows(self) -> NDArray[np.int64]:
        """Return the (entry_count,) row index of each entry."""
        return np.arange(self.row_count).repeat(self.get_row_lengths())

    def gather_entries(self, row_indices: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each entry of the selected rows, return its index in `row_indices` and in `label_ids`."""
        entry_indices, offsets = gather_ranges(self.offsets, row_indices)
        return np.arange(len(row_indices)).repeat(offsets[1:] - offsets[:-1]), entry_indices

    def get_first_labels(self) -> NDArray[np.int64]:
        """Return the (instance_count,) first label of each instance, or `label_count` if it is unlabelled."""
        padded_ids = np.append(self.label_ids, self.label_count)
        return padded_ids[np.where(self.get_row_lengths() > 0, self.offsets[:-1], -1)][self.row_indices]

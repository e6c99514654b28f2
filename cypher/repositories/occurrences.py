"""Rewriting the samples of occurrences that senses store."""

import itertools
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sensegraph.cypher.repositories.senses import OCCURRENCE_DTYPE
from sensegraph.cypher.writer import Writer

_SENSE_BATCH_SIZE = 2000


def update_samples(
    writer: Writer,
    update_ids: Callable[[NDArray[np.int64]], NDArray[np.int64]],
    property_name: Literal["occurrences", "uses"] = "occurrences",
) -> None:
    """Replace each sample that is stored in `property_name` by `update_ids(sample)`, in batches."""
    element_ids = writer.read_records("occurrences.list_senses")[0]["element_ids"]
    for batch in itertools.batched(element_ids, _SENSE_BATCH_SIZE, strict=False):
        rows = []
        for element_id, data in writer.read_records(
            "occurrences.read", name=property_name, element_ids=batch
        ):
            if data is not None:
                new_data = (
                    update_ids(np.frombuffer(data, OCCURRENCE_DTYPE)).astype(OCCURRENCE_DTYPE).tobytes()
                )
                if new_data != data or property_name != "occurrences":
                    rows.append({"element_id": element_id, "occurrences": new_data})
        if rows:
            writer.run_transaction(("occurrences.write", {"rows": rows}))

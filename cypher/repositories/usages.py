"""The stored collocates and example scores of each word's sampled occurrences."""

import itertools
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.collocations import Collocate, Usages
from sensegraph.cypher.repositories.senses import OCCURRENCE_DTYPE
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.utils.serialization import pack_fields, unpack_fields

_WORD_BATCH_SIZE = 500


def write_usages(writer: Writer, usages_by_key: Mapping[str, Usages]) -> None:
    """Replace the stored usages of each word key."""
    rows = (
        (
            key,
            ids.astype(OCCURRENCE_DTYPE).tobytes(),
            pack_fields(scores=scores, slots=slots, collocates=collocates),
        )
        for key, (ids, scores, slots, collocates) in usages_by_key.items()
    )
    for batch in itertools.batched(rows, _WORD_BATCH_SIZE, strict=False):
        writer.run_transaction(("usages.write", {"rows": batch}))


def read_usages(store: Store, keys: Iterable[str]) -> dict[str, Usages]:
    """Return the usages of each word that has any."""
    usages_by_key = {}
    for key, occurrences, data in store.read_records("usages.read", keys=list(keys)):
        fields = unpack_fields(data)
        usages_by_key[key] = Usages(
            np.frombuffer(occurrences, OCCURRENCE_DTYPE),
            fields["scores"],
            fields["slots"],
            list(itertools.starmap(Collocate, fields["collocates"])),
        )
    return usages_by_key


def delete_usages(writer: Writer, is_deleted: Callable[[NDArray[np.int64]], NDArray[np.bool]]) -> None:
    """Delete the data of every occurrence in the mask that `is_deleted(occurrence_ids)` returns."""
    keys = [
        key
        for key, occurrences in writer.read_records("usages.list_occurrences")
        if is_deleted(np.frombuffer(occurrences, OCCURRENCE_DTYPE)).any()
    ]
    for batch in itertools.batched(keys, _WORD_BATCH_SIZE, strict=False):
        stored = read_usages(writer, batch)
        write_usages(
            writer, {key: usages.select_rows(~is_deleted(usages.ids)) for key, usages in stored.items()}
        )

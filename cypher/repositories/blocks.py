"""The stored text: serialized blocks, and the counts of inflected forms and out-of-vocabulary lemmas."""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement, Writer
from sensegraph.utils.serialization import (
    decode_text,
    downcast_integers,
    encode_text,
    pack_fields,
    unpack_fields,
)

type BlockProperties = Mapping[str, bytes | list[int] | None]

BLOCK_BATCH_SIZE = 32
_DELETE_BATCH_SIZE = 128
_SHARD_COUNT = 64


class FormCount(NamedTuple):
    """The tokens of a form that belong to one word with one part of speech. The field order is stored."""

    word_key: str
    pos: str
    token_count: int


def add_blocks(writer: Writer, first_id: int, blocks: Iterable[BlockProperties]) -> int:
    """Stage `blocks` from `first_id` on, replacing any of a failed load. Returns the next id."""
    delete_blocks(writer, first_id)
    next_id = first_id
    for batch in itertools.batched(blocks, BLOCK_BATCH_SIZE, strict=False):
        writer.run_transaction(("blocks.create", {"blocks": _build_rows(dict(enumerate(batch, next_id)))}))
        next_id += len(batch)
    return next_id


def delete_blocks(writer: Writer, first_id: int) -> None:
    writer.delete_in_batches("blocks.delete_from", _DELETE_BATCH_SIZE, first_id=first_id)


def build_update_blocks_statement(blocks: Mapping[int, BlockProperties]) -> Statement:
    """Set the given properties of each block, by id."""
    return "blocks.update", {"blocks": _build_rows(blocks)}


def _build_rows(blocks: Mapping[int, BlockProperties]) -> list[dict[str, Any]]:
    return [{"id": block_id, "properties": properties} for block_id, properties in blocks.items()]


def read_block_properties(
    store: Store, block_ids: Iterable[int], *names: str
) -> Iterator[tuple[int, list[Any]]]:
    """Yield each block's id and the properties `names`, with None for an absent one, in the order of ids."""
    return store.stream_records("blocks.read", BLOCK_BATCH_SIZE, names=names, block_ids=list(block_ids))


def find_blocks_with_word(store: Store, key: str) -> list[int]:
    """Return the ids of the blocks in which a word of the vocabulary occurs."""
    bitmap = b"".join(row["blocks"] for row in store.read_records("blocks.read_word_bitmap", key=key))
    return np.flatnonzero(np.unpackbits(np.frombuffer(bitmap, np.uint8))).tolist()


def build_count_shards_statement(
    oov_lemmas: Sequence[str], oov_counts: NDArray[np.int64], form_counts: Mapping[str, list[FormCount]]
) -> Statement:
    """Store the occurrence count of each out-of-vocabulary lemma, and the counts of each case-folded form."""
    oov_shards = (
        pack_fields(
            lemmas=encode_text("\n".join(lemmas)), lemma_counts=downcast_integers(oov_counts[indices])
        )
        for lemmas, indices in _split_into_shards(oov_lemmas)
    )
    form_shards = (
        pack_fields(counts={form: form_counts[form] for form in forms})
        for forms, _ in _split_into_shards(list(form_counts))
    )
    shard_pairs = zip(oov_shards, form_shards, strict=True)
    rows = [
        {"id": shard_id, "properties": {"counts": oov_shard, "forms": form_shard}}
        for shard_id, (oov_shard, form_shard) in enumerate(shard_pairs)
    ]
    return "blocks.write_count_shards", {"shards": rows}


def read_oov_count(store: Store, lemma: str) -> int:
    return read_oov_counts(store, [lemma])[lemma]


def read_oov_counts(store: Store, lemmas: Iterable[str]) -> dict[str, int]:
    """Return the count of each lemma outside the vocabulary, or 0. Each shard is read once."""
    shard_ids = {lemma: _compute_shard_id(lemma) for lemma in lemmas}
    rows = store.read_records("blocks.read_oov_shards", shard_ids=sorted(set(shard_ids.values())))
    shards = {shard_id: _parse_oov_shard(data) for shard_id, data in rows}
    return {lemma: shards.get(shard_id, {}).get(lemma, 0) for lemma, shard_id in shard_ids.items()}


def read_form_counts(store: Store, form: str) -> list[FormCount]:
    """Return no counts if the case-folded `form` belongs to no word other than itself, or in format 1."""
    rows = store.read_records("blocks.read_form_shard", shard_id=_compute_shard_id(form))
    shard = unpack_fields(rows[0]["data"])["counts"] if rows and rows[0]["data"] else {}
    return list(map(FormCount._make, shard.get(form, ())))


def _parse_oov_shard(data: bytes) -> dict[str, int]:
    fields = unpack_fields(data)
    if "counts" in fields:  # Format 1 has a JSON object.
        return fields["counts"]
    return dict(zip(decode_text(fields["lemmas"]).split("\n"), fields["lemma_counts"].tolist(), strict=False))


def _split_into_shards(keys: Sequence[str]) -> Iterator[tuple[list[str], NDArray[np.int64]]]:
    """Return the keys of each shard, and their indices in `keys`."""
    shard_ids = np.fromiter(map(_compute_shard_id, keys), np.uint8, len(keys))
    shards: list[list[str]] = [[] for _ in range(_SHARD_COUNT)]
    for key, shard_id in zip(keys, shard_ids.tolist(), strict=True):
        shards[shard_id].append(key)
    return ((shard, np.flatnonzero(shard_ids == shard_id)) for shard_id, shard in enumerate(shards))


def _compute_shard_id(key: str) -> int:
    return zlib.crc32(key.encode("utf-8", "replace")) % _SHARD_COUNT

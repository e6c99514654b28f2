"""The passages of a block as columns. They can be filtered and compared without the block's text."""

import hashlib
import itertools
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import Block, Origin
from sensegraph.loader.tokens import COUNTED_POS
from sensegraph.utils.serialization import pack_fields, unpack_fields

#: One row for each passage. The field names are stored format.
#: `content_hash` ignores whitespace and Unicode form; `exact_hash` covers every input of tokenisation.
#: `identity_hash` is equal for duplicate passages. The two flags allow the text to be analysed again.
PASSAGE_DTYPE = np.dtype(
    [
        ("source_id", "<i4"),
        ("start", "<i4"),
        ("char_count", "<i4"),
        ("context_count", "<i4"),
        ("token_count", "<i4"),
        ("content_hash", "<i8"),
        ("exact_hash", "<i8"),
        ("identity_hash", "<i8"),
        ("is_record", "?"),
        ("is_single_context", "?"),
        ("is_pretokenized", "?"),
    ]
)
# In tokens. It is stored format.
_CONTEXT_HASH_RADIUS = 25
_COLUMN_NAMES = PASSAGE_DTYPE.names or ()

type PassageRows = NDArray[np.void]


class PassageColumns(NamedTuple):
    """A table without its ids and metadata. Passage p is from the file `source_names[name_indices[p]]`."""

    rows: PassageRows
    source_names: list[str]
    name_indices: NDArray[np.int64]


@dataclass(frozen=True)
class PassageTable:
    """`rows` has the dtype PASSAGE_DTYPE, and is parallel to `origins`."""

    rows: PassageRows
    origins: list[Origin]

    def replace_origins(self, origins_by_index: Mapping[int, Origin]) -> Self:
        rows = self.rows.copy()
        origins = [origins_by_index.get(index, origin) for index, origin in enumerate(self.origins)]
        _fill_origin_columns(rows, origins)
        return replace(self, rows=rows, origins=origins)

    def select_passages(self, mask: NDArray[np.bool]) -> Self:
        return replace(self, rows=self.rows[mask], origins=list(itertools.compress(self.origins, mask)))

    def to_columns(self) -> PassageColumns:
        name_to_index: dict[str, int] = {}
        indices = [name_to_index.setdefault(origin.source, len(name_to_index)) for origin in self.origins]
        return PassageColumns(self.rows, list(name_to_index), np.array(indices, np.int64))

    def to_bytes(self) -> bytes:
        """The passages of one record share its id and metadata, so those are run-length encoded."""
        columns = self.to_columns()
        records = ((origin.id, origin.genre, origin.date, origin.metadata) for origin in self.origins)
        runs = [(record, len(list(group))) for record, group in itertools.groupby(records)]
        return pack_fields(
            **{name: np.ascontiguousarray(self.rows[name]) for name in _COLUMN_NAMES},
            source_names=columns.source_names,
            name_indices=columns.name_indices,
            offsets=np.array([origin.offset for origin in self.origins], np.int64),
            run_lengths=np.array([length for _, length in runs], np.int32),
            # Nested, so that reading the columns does not parse it.
            records=np.frombuffer(pack_fields(records=[record for record, _ in runs]), np.uint8),
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields = unpack_fields(data)
        rows, source_names, name_indices = _build_columns(fields)
        records = unpack_fields(fields["records"].tobytes())["records"]
        passages = zip(
            map(source_names.__getitem__, name_indices.tolist()),
            itertools.chain.from_iterable(
                map(itertools.repeat, records, fields["run_lengths"].tolist(), strict=True)
            ),
            fields["offsets"].tolist(),
            rows["is_record"].tolist(),
            rows["source_id"].tolist(),
            strict=True,
        )
        origins = [
            Origin(source, record_id, offset, genre, date, metadata, is_record, source_id)
            for source, (record_id, genre, date, metadata), offset, is_record, source_id in passages
        ]
        return cls(rows, origins)


def parse_passage_columns(data: bytes) -> PassageColumns:
    """Read only the numeric columns and the source names of a serialised PassageTable."""
    return _build_columns(unpack_fields(data))


def parse_passage_runs(data: bytes) -> tuple[PassageRows, NDArray[np.int64], list[Origin]]:
    """Return a serialised table's rows, and the first row and the origin of each run of a record.

    It is several times faster than `PassageTable.from_bytes`, which builds an origin for every passage.
    """
    fields = unpack_fields(data)
    rows, source_names, name_indices = _build_columns(fields)
    records = unpack_fields(fields["records"].tobytes())["records"]
    record_indices = np.repeat(np.arange(len(records)), fields["run_lengths"])
    first_rows = np.flatnonzero(np.diff(record_indices, prepend=-1) | np.diff(name_indices, prepend=-1))
    origins = []
    for name_index, record_index in np.column_stack([name_indices, record_indices])[first_rows].tolist():
        record_id, genre, date, metadata = records[record_index]
        origins.append(Origin(source_names[name_index], record_id, 0, genre, date, metadata))
    return rows, first_rows, origins


def build_passage_table(block: Block, passages: Sequence[Passage]) -> PassageTable:
    """Describe the `passages` of `block`, which start at `block.passage_starts`."""
    rows = np.zeros(len(passages), PASSAGE_DTYPE)
    rows["start"] = block.passage_starts
    rows["char_count"] = [len(passage.text) for passage in passages]
    rows["content_hash"] = [_hash_bytes(normalize_content(passage.text)) for passage in passages]
    rows["exact_hash"] = list(map(hash_passage, passages))
    rows["is_single_context"] = [passage.is_single_context for passage in passages]
    rows["is_pretokenized"] = [passage.tokens is not None for passage in passages]
    tokens = block.tokens
    token_offsets = np.append(block.starts.searchsorted(block.passage_starts), len(block.starts))
    rows["context_count"] = np.diff(tokens.context_offsets.searchsorted(token_offsets))
    cumulative_counts = np.cumulative_sum(
        tokens.build_pos_mask(COUNTED_POS)[tokens.type_ids], include_initial=True
    )
    rows["token_count"] = np.diff(cumulative_counts[token_offsets])
    _fill_origin_columns(rows, block.origins)
    return PassageTable(rows, block.origins)


def get_char_ranges(rows: PassageRows) -> NDArray[np.int64]:
    """Return the (start, end) of each passage in its block's text, with the separator after it."""
    return np.column_stack((rows["start"], rows["start"] + rows["char_count"] + 1)).astype(np.int64)


def normalize_content(text: str) -> bytes:
    """Return `text` as UTF-8 without whitespace, in NFKC and with ASCII apostrophes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("‘", "'")
    return text.encode(errors="surrogatepass").translate(None, b" \t\r\n")


def hash_passage(passage: Passage) -> int:
    """Hash the text, target and given tokens. Passages with equal hashes are tokenised identically."""
    if passage.target is None and passage.tokens is None:
        return _hash_text(passage.text)
    tokens = [(token.start, token.end, token.lemma, token.upos) for token in passage.tokens or ()]
    return _hash_text(f"{passage.text}\0{tuple(passage.target or ())}\0{tokens}")


def hash_contexts(block: Block, token_indices: NDArray[np.int64]) -> list[int]:
    """Return a non-negative hash of each token with its context. It identifies a moved occurrence."""
    offsets = block.tokens.context_offsets
    context_indices = block.tokens.get_context_indices(token_indices)
    starts = block.starts[np.maximum(offsets[context_indices], token_indices - _CONTEXT_HASH_RADIUS)]
    ends = block.ends[np.minimum(offsets[context_indices + 1] - 1, token_indices + _CONTEXT_HASH_RADIUS)]
    return [
        _hash_bytes(normalize_content(f"{block.text[start:middle]}\0{block.text[middle:end]}")) % (1 << 63)
        for start, middle, end in np.column_stack([starts, block.starts[token_indices], ends]).tolist()
    ]


def _fill_origin_columns(rows: PassageRows, origins: Sequence[Origin]) -> None:
    rows["source_id"] = [origin.source_id for origin in origins]
    rows["is_record"] = [origin.is_record for origin in origins]
    keys = [f"{origin.id}\0{origin.date}" if origin.is_record else origin.date for origin in origins]
    key_hashes = {key: _hash_text(key) for key in set(keys)}
    rows["identity_hash"] = rows["content_hash"] ^ np.array([key_hashes[key] for key in keys], np.int64)


def _build_columns(fields: Mapping[str, Any]) -> PassageColumns:
    rows = np.zeros(len(fields["start"]), PASSAGE_DTYPE)
    for name in _COLUMN_NAMES:
        rows[name] = fields[name]
    return PassageColumns(rows, fields["source_names"], fields["name_indices"])


def _hash_text(text: str) -> int:
    return _hash_bytes(text.encode(errors="surrogatepass"))


def _hash_bytes(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)

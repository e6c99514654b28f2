"""Tokenized text as arrays: each token is an index into a table of distinct token types."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.strings.table import StringTable
from sensegraph.utils.files import open_scratch_file
from sensegraph.utils.ragged import gather_ranges

# The part-of-speech codes are stored format.
NOUN = "n"
VERB = "v"
ADJECTIVE = "a"
ADVERB = "r"
UNTAGGED = "w"  # A word of a language that has no tagger.
FUNCTION = "f"
NUMBER = "#"
SYMBOL = "."
OVERLONG = "!"

CONTENT_POS = frozenset((NOUN, VERB, ADJECTIVE, UNTAGGED))
WORD_POS = CONTENT_POS | {ADVERB, FUNCTION}
#: The tokens that the reported token counts include.
COUNTED_POS = WORD_POS | {NUMBER}

# The column of each field in `TokenType.to_line`, which is stored format.
_TYPE_LINE_COLUMNS = {"form": 0, "lemma": 1, "pos": 2, "tag": 3}
_NAME_FLAG = "name"
_ZERO_FILL_CHUNK_BYTES = 1 << 20


class TokenType(NamedTuple):
    """`form` is the normalised spelling, `lemma` is lower case, and `tag` is the tagger's native label.

    `is_name` marks a token of a proper name.
    """

    form: str
    lemma: str
    pos: str
    tag: str
    is_name: bool = False

    def to_line(self) -> str:
        return format_type_line(*self)

    @classmethod
    def from_line(cls, line: str) -> Self:
        fields = line.split("\t")
        # Several times as fast as calling the class.
        return tuple.__new__(cls, (fields[0], fields[1], fields[2], fields[3], _NAME_FLAG in fields[4:]))


def format_type_line(form: str, lemma: str, pos: str, tag: str, is_name: bool) -> str:
    line = f"{form}\t{lemma}\t{pos}\t{tag}"
    return f"{line}\t{_NAME_FLAG}" if is_name else line


class TypeColumn(NamedTuple):
    """One field of all token types, dictionary-encoded: type t has the value `values[value_ids[t]]`."""

    values: list[str]
    value_ids: NDArray[np.int32]

    def build_mask(self, predicate: Callable[[str], bool]) -> NDArray[np.bool]:
        """Return a mask of the token types whose value satisfies `predicate`."""
        return np.fromiter(map(predicate, self.values), bool, len(self.values))[self.value_ids]

    def sum_by_value(self, type_counts: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the sum of `type_counts` for each of `values`."""
        return np.bincount(self.value_ids, type_counts, len(self.values)).astype(np.int64)

    def sum_counts(self, type_counts: NDArray[np.int64], min_count: int = 1) -> dict[str, int]:
        """Sum `type_counts` by value, and return the sums of at least `min_count`."""
        counts = self.sum_by_value(type_counts)
        mask = counts >= min_count
        return dict(zip(itertools.compress(self.values, mask.tolist()), counts[mask].tolist(), strict=True))


@dataclass(frozen=True)
class TokenSequence:
    """Token t has the type `type_lines[type_ids[t]]`.

    Context c consists of the tokens from `context_offsets[c]` up to `context_offsets[c + 1]`. Token types are
    held as `TokenType.to_line` strings, which hash and serialise many times faster than tuples.
    `target_indices` lists the tokens that are the target of a test-set instance. `positions` has each token's
    character offset in its block, from which occurrence ids are made; it is empty in a derived sequence.
    """

    type_lines: list[str]
    type_ids: NDArray[np.int32]
    context_offsets: NDArray[np.int64]
    target_indices: NDArray[np.int64]
    positions: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))

    @property
    def context_count(self) -> int:
        return len(self.context_offsets) - 1

    @cached_property
    def type_counts(self) -> NDArray[np.int64]:
        """The token count of each token type."""
        counts = np.zeros(len(self.type_lines), np.int64)
        np.add.at(counts, self.type_ids, 1)  # bincount would copy type_ids to 64 bits.
        return counts

    @cached_property
    def lemma_column(self) -> TypeColumn:
        return self.encode_type_field("lemma")

    @cached_property
    def lemmas(self) -> list[str]:
        return self.get_type_field("lemma")

    @cached_property
    def pos_codes(self) -> list[str]:
        """`pos` as a list, which is faster to build for a short text."""
        return self.get_type_field("pos")

    @cached_property
    def pos(self) -> NDArray[np.str_]:
        """A code is one ASCII character, so it is found in the lines' bytes without splitting each line."""
        data = np.frombuffer("\n".join(["", *self.type_lines]).encode(errors="surrogatepass"), np.uint8)
        delimiters = np.flatnonzero((data == ord("\t")) | (data == ord("\n")))
        line_starts = np.flatnonzero(data[delimiters] == ord("\n"))
        return data[delimiters[line_starts + _TYPE_LINE_COLUMNS["pos"]] + 1].astype(np.uint32).view("U1")

    def encode_type_field(self, field_name: str) -> TypeColumn:
        table = StringTable()
        value_ids = table.add_strings(self.type_lines, _TYPE_LINE_COLUMNS[field_name])
        return TypeColumn(table.strings, value_ids)

    def get_type_field(self, field_name: str) -> list[str]:
        """Return one `TokenType` field of every token type."""
        column = _TYPE_LINE_COLUMNS[field_name]
        return [line.split("\t", column + 1)[column] for line in self.type_lines]

    def build_pos_mask(self, pos_codes: Iterable[str]) -> NDArray[np.bool]:
        """Return a mask of the token types whose part of speech is in `pos_codes`."""
        table = np.zeros(256, bool)
        table[list(map(ord, pos_codes))] = True
        return table.take(self.pos.view(np.uint32))

    def get_token_type(self, token_index: int) -> TokenType:
        return TokenType.from_line(self.type_lines[self.type_ids[token_index]])

    def get_context_indices(self, token_indices: NDArray[np.integer]) -> NDArray[np.int64]:
        return self.context_offsets.searchsorted(token_indices, "right") - 1

    def gather_context_tokens(
        self, context_indices: NDArray[np.integer]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the concatenated token indices of the contexts, and each context's offset in them."""
        return gather_ranges(self.context_offsets, context_indices)

    def select_tokens(self, token_indices: NDArray[np.int64]) -> TokenSequence:
        """Return the tokens at the ascending `token_indices`, without empty contexts and unused types."""
        used_type_ids, type_ids = np.unique(self.type_ids[token_indices], return_inverse=True)
        return TokenSequence(
            type_lines=[self.type_lines[type_id] for type_id in used_type_ids.tolist()],
            type_ids=type_ids.astype(np.int32),
            context_offsets=np.unique(token_indices.searchsorted(self.context_offsets)),
            target_indices=np.flatnonzero(np.isin(token_indices, self.target_indices)),
            positions=self.positions[token_indices],
        )


def find_tokens(positions: NDArray[np.int32], query_positions: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the index of the token that covers each query, given the ascending `positions` of one block."""
    return np.maximum(positions.searchsorted(query_positions, "right") - 1, 0)


def concatenate_tokens(sequences: Iterable[TokenSequence]) -> tuple[TokenSequence, NDArray[np.int64]]:
    """Return one sequence, and the token offset of each input sequence followed by the total token count.

    The per-token arrays are memory-mapped from scratch files, so memory use depends on the number of types.
    """
    type_table = StringTable()
    token_offsets = [0]
    context_offsets = [np.zeros(1, np.int64)]
    target_indices = [np.zeros(0, np.int64)]
    with open_scratch_file() as type_file, open_scratch_file() as position_file:
        for sequence in sequences:
            global_ids = type_table.add_strings(sequence.type_lines)
            type_file.write(global_ids.take(sequence.type_ids).data)
            position_file.write(sequence.positions.data)
            context_offsets.append(sequence.context_offsets[1:] + token_offsets[-1])
            target_indices.append(sequence.target_indices + token_offsets[-1])
            token_offsets.append(token_offsets[-1] + len(sequence.type_ids))
        tokens = TokenSequence(
            type_lines=type_table.strings,
            type_ids=map_int32_file(type_file),
            context_offsets=np.concatenate(context_offsets),
            target_indices=np.concatenate(target_indices),
            positions=map_int32_file(position_file),
        )
    return tokens, np.array(token_offsets)


def map_int32_file(file: IO[bytes]) -> NDArray[np.int32]:
    """Memory-map the entire content of a scratch file."""
    file.flush()
    if not file.tell():  # An empty file cannot be memory-mapped.
        return np.zeros(0, np.int32)
    return np.asarray(np.memmap(file, np.int32, "r+"))


def create_disk_array[T: np.generic](length: int, dtype: type[T]) -> NDArray[T]:
    """Return a zero-filled array of shape (length,) that is memory-mapped from a scratch file."""
    with open_scratch_file() as scratch_file:
        # Allocating the bytes now makes a full disk raise OSError here, instead of SIGBUS on first access.
        chunk = bytes(_ZERO_FILL_CHUNK_BYTES)
        for _ in range(length * np.dtype(dtype).itemsize // len(chunk) + 1):
            scratch_file.write(chunk)
        scratch_file.flush()
        return np.asarray(np.memmap(scratch_file, dtype, "r+"))[:length]

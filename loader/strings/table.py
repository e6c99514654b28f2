"""Assignment of consecutive ids to the distinct fields of delimited text."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

lazy from sensegraph.loader.strings.hash_table import SpanHashTable, find_field_spans

# Up to this many characters, a dictionary takes less time than loading numba.
_MAX_DICTIONARY_CHAR_COUNT = 2_000_000


class StringTable:
    """`strings` has the distinct strings in order of first occurrence, and a string's id is its index.

    The table is a dictionary until its input is large, and a compiled hash table from then on.
    """

    def __init__(self) -> None:
        self.strings: list[str] = []
        self._ids: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        self._hash_table: SpanHashTable | None = None
        self._char_count = 0

    def add_words(self, text: str) -> NDArray[np.int32]:
        """Return the id of each string between spaces and newlines in `text`, including the empty ones."""
        return self._add_fields(text, " ", None)

    def add_strings(self, strings: Sequence[str], column: int | None = None) -> NDArray[np.int32]:
        """Return the id of each string, or of its tab-separated field `column`. None may have a newline."""
        if not strings:
            return np.zeros(0, np.int32)
        return self._add_fields("\n".join(strings), "\n" if column is None else "\t", column)

    def _add_fields(self, text: str, separator: str, column: int | None) -> NDArray[np.int32]:
        self._char_count += len(text)
        if self._char_count <= _MAX_DICTIONARY_CHAR_COUNT:
            return self._add_to_dictionary(text, separator, column)
        if self._hash_table is None:
            self._hash_table = SpanHashTable()
            self._ids.clear()
            if self.strings:
                _add_to_hash_table(self._hash_table, "\n".join(self.strings), "\n", None)
        ids, new_strings = _add_to_hash_table(self._hash_table, text, separator, column)
        self.strings += new_strings
        return ids

    def _add_to_dictionary(self, text: str, separator: str, column: int | None) -> NDArray[np.int32]:
        if column is None:
            fields = text.replace("\n", separator).split(separator)
        else:
            fields = [line.split(separator, column + 1)[column] for line in text.split("\n")]
        ids = np.fromiter(map(self._ids.__getitem__, fields), np.int32, len(fields))
        if new_count := len(self._ids) - len(self.strings):
            self.strings += list(itertools.islice(reversed(self._ids), new_count))[::-1]
        return ids


def _add_to_hash_table(
    hash_table: SpanHashTable, text: str, separator: str, column: int | None
) -> tuple[NDArray[np.int32], list[str]]:
    data = np.frombuffer(text.encode(errors="surrogatepass") + b"\n", np.uint8)
    spans = find_field_spans(data, ord(separator), -1 if column is None else column)
    return hash_table.add_spans(data, *spans)

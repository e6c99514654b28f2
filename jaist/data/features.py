"""The local features of Shirai and Nakamura (2010), and sparse count matrices of named features."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from sensegraph.jaist.data.instances import TokenizedInstance

_OFFSET_PAIRS = ((-2, -1), (1, 2), (-1, 1))


def extract_local_features(instance: TokenizedInstance) -> list[str]:
    """Return the words and POS tags within two tokens of the target, singly and in pairs (section 2.2).

    The feature strings are part of the stored format.
    """
    tokens = {offset: instance.get_token(offset) for offset in range(-2, 3)}
    forms = {offset: token.form.lower() for offset, token in tokens.items()}
    return [
        *(f"W{offset}\t{form}" for offset, form in forms.items()),
        *(f"P{offset}\t{token.tag}" for offset, token in tokens.items() if offset),
        *(f"W{left}W{right}\t{forms[left]}\t{forms[right]}" for left, right in _OFFSET_PAIRS),
        *(f"P{left}P{right}\t{tokens[left].tag}\t{tokens[right].tag}" for left, right in _OFFSET_PAIRS),
    ]


def assign_columns(rows: Iterable[Iterable[str]]) -> dict[str, int]:
    """Map each distinct name in `rows` to a column index, in order of first appearance."""
    return {name: column for column, name in enumerate(dict.fromkeys(chain.from_iterable(rows)))}


def build_count_matrix(rows: Sequence[Iterable[str]], name_to_column: Mapping[str, int]) -> csr_array:
    """Count the names in each row, ignoring those that are not in `name_to_column`.

    Returns a float32 matrix of shape (len(rows), max(1, len(name_to_column))).
    """
    coordinates = [
        (row_index, name_to_column[name])
        for row_index, names in enumerate(rows)
        for name in names
        if name in name_to_column
    ]
    row_indices, column_indices = np.array(coordinates, np.int32).reshape(-1, 2).T
    shape = (len(rows), max(1, len(name_to_column)))
    return csr_array((np.ones(len(coordinates), np.float32), (row_indices, column_indices)), shape=shape)

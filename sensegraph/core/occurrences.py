"""Occurrence ids. An id is a block and a character offset in its text, so re-analysis preserves it."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.errors import InputError

_BLOCK_SHIFT = 32
_ID_PATTERN = re.compile(r"b([0-9]{1,9})c([0-9]{1,9})|([0-9]{1,18})", re.IGNORECASE)


class Segment(NamedTuple):
    """A text that is encoded in one pass. `spans` (n, 2) are the character ranges of the words to return."""

    text: str
    spans: NDArray[np.int64]


def pack_occurrence_ids(
    block_ids: NDArray[np.int64] | int, positions: NDArray[np.integer]
) -> NDArray[np.int64]:
    """Combine block ids with `TokenSequence.positions` of the same shape. The layout is stored format."""
    return (block_ids << _BLOCK_SHIFT) + positions.astype(np.int64)


def unpack_occurrence_ids(occurrence_ids: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the block id and the position of each occurrence."""
    return np.divmod(occurrence_ids, 1 << _BLOCK_SHIFT)


def format_occurrence_id(occurrence_id: int) -> str:
    """Return the public form of an id, such as "b12c3456". A spreadsheet would round a long integer."""
    block_id, position = divmod(occurrence_id, 1 << _BLOCK_SHIFT)
    return f"b{block_id}c{position}"


def parse_occurrence_id(value: str | int) -> int:
    """Invert `format_occurrence_id`. A packed integer is accepted too."""
    if not (match := _ID_PATTERN.fullmatch(str(value).strip())):
        raise InputError(
            f"{value!r} is not an occurrence id. Use a value of the column `occurrence` of "
            "`sensegraph concordance`, such as b12c3456."
        )
    return int(match[3]) if match[3] else (int(match[1]) << _BLOCK_SHIFT) + int(match[2])

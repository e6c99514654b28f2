"""Recognising a concordance (KWIC) table, whose text is split into left context, node and right context."""

import re
from collections.abc import Sequence
from typing import Any

_LEFT_NAME = re.compile(r"(context_?)?(left|before|pre|preceding)(_?context)?|lc|l|前文脈")
_RIGHT_NAME = re.compile(r"(context_?)?(right|after|post|following)(_?context)?|rc|r|後文脈")
_NODE_NAME = re.compile(r"node(_?word)?|kwic|key_?word|hit|match|query_item|キー")
_NODE_VALUE = re.compile(r"[^\W\d]+(?:[ '’-][^\W\d]+)?")
_INCOMPLETE_CLAUSE = re.compile(r"\s.*[\w,]\Z")


def find_named_concordance(columns: Sequence[str], rows: Sequence[dict[str, Any]]) -> list[str]:
    """Return the names of the left, node and right columns, or an empty list."""
    left, node, right = (
        next(filter(pattern.fullmatch, columns), None) for pattern in (_LEFT_NAME, _NODE_NAME, _RIGHT_NAME)
    )
    if not left or not right:
        return []
    if node:
        return [left, node, right]
    adjacent_columns = columns[columns.index(left) : columns.index(right) + 1]
    return find_concordance_by_shape(adjacent_columns, rows) if len(adjacent_columns) == 3 else []


def find_concordance_by_shape(columns: Sequence[str], rows: Sequence[dict[str, Any]]) -> list[str]:
    """Return three adjacent columns that contain an incomplete clause, a word and more text, or []."""
    for names in zip(columns, columns[1:], columns[2:], strict=False):
        cells = ([str(row.get(name) or "").strip() for name in names] for row in rows)
        match_count = sum(
            bool(_INCOMPLETE_CLAUSE.search(left[-300:]) and _NODE_VALUE.fullmatch(node))
            and any(map(str.isalpha, right))
            for left, node, right in cells
        )
        if 2 * match_count > len(rows):
            return list(names)
    return []

"""Joining typeset lines, and removing the hyphens that only break a word at the end of a line."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

_WORD = re.compile(r"\w+(?:[-‐]\w+)*")
_HYPHENS = "-‐"
_SOFT_HYPHEN = "\xad"
_UNSPACED_CHARACTER = re.compile(r"[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


class LineJoiner:
    """Keeps or removes each line-end hyphen according to the word's other occurrences in the document.

    Without such evidence the hyphen and line break remain, and the language-specific tokenizer
    joins the parts as it does in plain text.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._word_counts: Counter[str] = Counter()
        is_continuation = False
        for line in lines:
            ends_with_hyphen = line[-1] in _HYPHENS + _SOFT_HYPHEN
            words = _WORD.findall(line.lower().replace("‐", "-"))
            self._word_counts.update(words[is_continuation : len(words) - ends_with_hyphen])
            is_continuation = ends_with_hyphen

    def join_lines(self, lines: list[str]) -> str:
        fragments = [self._terminate_line(line, next_line) for line, next_line in pairwise(lines)]
        return "".join([*fragments, lines[-1]]).replace(_SOFT_HYPHEN, "")

    def _terminate_line(self, line: str, next_line: str) -> str:
        """Return `line` with the ending that joins it to `next_line`."""
        if line[-1] in _HYPHENS and line[-2:-1].isalnum() and (match := _WORD.match(next_line)):
            return line[:-1] + self._select_separator(_WORD.findall(line)[-1], match[0])
        is_unspaced = _UNSPACED_CHARACTER.match(line[-1]) and _UNSPACED_CHARACTER.match(next_line)
        is_attached = line[-1] == _SOFT_HYPHEN or (line[-1] in "–—/" and line[-2:-1].isalnum())
        return line if is_unspaced or is_attached else f"{line} "

    def _select_separator(self, head: str, tail: str) -> str:
        joined_count = self._word_counts[f"{head}{tail}".lower()]
        hyphenated_count = self._word_counts[f"{head}-{tail}".lower()]
        if joined_count == hyphenated_count:
            return "-\n"
        return "-" if hyphenated_count > joined_count else ""

"""Validation of the arguments that several functions accept."""

from collections.abc import Sequence
from typing import get_args

from sensegraph.core.records import ContextUnit
from sensegraph.errors import InputError


def check_level(level: str) -> None:
    if level not in ("coarse", "fine"):
        raise InputError(f"Unknown level {level!r}. Use coarse or fine.")


def check_context(context: str | None) -> None:
    if context is not None and context not in (units := get_args(ContextUnit.__value__)):
        raise InputError(f"Unknown context {context!r}. Use one of: {', '.join(units)}.")


def parse_word_list(words: Sequence[str] | None) -> list[str]:
    """Return the words of --words, which is a sequence or a comma-separated string."""
    queries = [word.strip() for word in (words.split(",") if isinstance(words, str) else words or ())]
    if words and not any(queries):
        raise InputError(f"--words is {words!r}, which names no word. Specify a list such as bank,mouse.")
    return list(filter(None, queries))

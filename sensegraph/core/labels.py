"""The syntax of sense labels, and the record of those that are no longer current."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from sensegraph.core.senses import Sense

_LABEL_PATTERN = re.compile(r"(\S+?)(?:\.([nvar]))?\.([1-9][0-9]*)([a-z]*)")


class LabelParts(NamedTuple):
    """bank.n.1a is ("bank", "n", 1, "a"). `pos` may be empty, and `letters` is empty for a coarse sense.

    A fine sense of format 1 has a number of its own, and no letters.
    """

    prefix: str
    pos: str
    number: int
    letters: str = ""

    def __str__(self) -> str:
        return ".".join(filter(None, (self.prefix, self.pos, f"{self.number}{self.letters}")))


@dataclass
class RetiredLabel:
    """A label that is no longer current. `successors` label the senses that now have its occurrences."""

    label: str
    successors: list[str]

    def describe_successors(self) -> str:
        successors = ", ".join(self.successors)
        outcome = f"Its occurrences are now in {successors}" if successors else "It has no successor"
        return f"{self.label} is retired. {outcome}."


@dataclass
class SenseChanges:
    """The coarse senses that a run changed.

    `new` senses succeed no older sense, and `returned` senses have regained a retired label. A retired label
    is in `split` if it has several successors, and in `gone` if it has none. With one, it is in `merged` if
    that successor also continues another old sense, and otherwise in `replaced`.
    """

    new: list[str] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    split: list[RetiredLabel] = field(default_factory=list)
    merged: list[RetiredLabel] = field(default_factory=list)
    replaced: list[RetiredLabel] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)


class LabelHistory(NamedTuple):
    """`successors` maps each retired label of a word to current labels.

    A snapshot holds all senses of one part of speech and level, as they were when one of them was retired.
    The newest is first. They identify a sense that returns.
    """

    successors: dict[str, list[str]]
    snapshots: list[list[Sense]]


def parse_label(text: str) -> LabelParts | None:
    """Return None if `text` does not have the form of a label."""
    match = _LABEL_PATTERN.fullmatch(text)
    return match and LabelParts(match[1], match[2] or "", int(match[3]), match[4])


def format_label_prefix(word_name: str) -> str:
    """White space is replaced, since it separates the fields of a key file."""
    return "_".join(word_name.lower().split())

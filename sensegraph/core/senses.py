"""The sense types that induction methods return and the graph stores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import Level

#: An "edited" sense outlasts clustering. A "candidate" is a new sense of an approved word.
type SenseStatus = Literal["automatic", "edited", "discarded", "candidate"]

_NAME_KEYWORD_COUNT = 3


def format_sense_name(keywords: Sequence[str]) -> str:
    """Return the display name of a sense or a community, from its keywords in descending order of weight."""
    return ", ".join(keywords[:_NAME_KEYWORD_COUNT])


@dataclass(eq=False)
class Community:
    """`members` maps word keys to weights. `keywords` are the display names of the most distinctive members.

    `vector` is the method-specific representation that tagging uses. For a method that needs a model,
    `fast_vector` holds the weights of the classifier that needs none.
    """

    keywords: list[str]
    members: dict[str, float] = field(default_factory=dict)
    vector: NDArray[np.floating] | None = None
    id: int = -1
    fast_vector: NDArray[np.floating] | None = None


@dataclass(frozen=True)
class Annotation:
    """What edits have decided about a sense. A fine sense has its parent's `status`.

    `pins` are the context hashes of the occurrences that were moved to it. `is_refitted` is true if an edit
    has replaced the method's own vectors.
    """

    status: SenseStatus = "automatic"
    name: str = ""
    definition: str = ""
    is_approved: bool = False
    is_refitted: bool = False
    pins: Sequence[int] = ()


@dataclass(eq=False)
class Sense:
    """One sense of the word with the key `word`.

    `level` is None for a method that has only one level. `share` is the proportion of the word's occurrences
    over all parts of speech. `occurrences` is a sample of shape (n,), best examples first.
    `is_name` marks the uses in proper names. Without `is_encoded`, the sense stands for a whole lexeme that
    was past the budget of the method `contextual`. Only the senses of an edited word have an `annotation`.
    """

    word: str
    pos: str
    level: Level | None
    share: float
    community: Community
    occurrences: NDArray[np.int64]
    parent: Sense | None = None
    label: str = ""
    is_name: bool = False
    is_encoded: bool = True
    annotation: Annotation | None = None

    @property
    def status(self) -> SenseStatus:
        return self.annotation.status if self.annotation else "automatic"

    @property
    def is_hidden(self) -> bool:
        return self.annotation is not None and self.annotation.status in ("discarded", "candidate")

    @property
    def given_name(self) -> str:
        """The name that an edit gave the sense, or ""."""
        return self.annotation.name if self.annotation else ""


class SenseOrigin(NamedTuple):
    """The method that induced a word's senses, and its language model, if any."""

    method: str
    model: str | None = None


class SenseBatch(NamedTuple):
    """All senses of the words in `word_keys`. A word may have none.

    `sense_separation` optionally maps a word key to how distinct its most frequent senses are, from 0 to 1.
    """

    word_keys: list[str]
    senses: list[Sense]
    sense_separation: dict[str, float] | None = None


@dataclass(eq=False)
class Word:
    """A word with its current senses. `clustered_revision` is the graph revision they were induced at.

    `model` is the language model that induced them, if any. `retired_labels` maps each to its successors.
    `feature_generation` is set if the senses depend on older feature embeddings than the graph's.
    `hidden_senses` are the discarded senses and the candidates, which are not in `senses`.
    """

    key: str
    name: str
    count: int
    method: str | None
    clustered_revision: int | None
    retired_labels: dict[str, list[str]]
    senses: list[Sense]
    model: str | None = None
    feature_generation: int | None = None
    hidden_senses: list[Sense] = field(default_factory=list)

    def get_senses(self, level: Level) -> list[Sense]:
        return [sense for sense in self.senses if sense.level in (level, None)]

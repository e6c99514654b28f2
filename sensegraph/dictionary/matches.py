"""The result of `match`, and the interface between its driver and its scorers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from sensegraph.core.entries import Example
from sensegraph.core.records import DictionarySense
from sensegraph.core.senses import Sense, Word

type MatchStatus = Literal["matched", "missing", "name", "not_encoded"]


@dataclass
class Match:
    """One induced sense and its match in the dictionary.

    Attributes:
        word: the headword.
        label: the label of the induced sense.
        sense: the id of the matching dictionary sense, or None unless `status` is "matched".
        similarity: the highest score of a dictionary sense, at most 1, or 0 if `nearest` is None.
        nearest: the id of the most probable dictionary sense, even below the threshold. It is None if the
            dictionary lacks the word in this part of speech, and for names and unencoded words.
        definition: the definition of `nearest`.
        focus: how topical the sense is. With a model it is the mean cosine between two of its contexts, and
            otherwise their KL divergence from the corpus, in nats.
        pos: the part of speech, or "".
        share: the sense's proportion of all `count` occurrences of the word.
        count: the number of occurrences of the word.
        words: the keywords of the sense.
        examples: example occurrences; empty unless `status` is "missing".
        status: "matched", "missing" from the dictionary, "name" for the uses in proper names, or
            "not_encoded" for a word that was past the budget of `cluster`.
        confident: whether the match is reliable enough to define the sense.
        defined: whether this call gave the sense its definition.
        priority: the score by which missing senses are ranked, highest first, or 0 for any other status.
        unlisted_name: whether this is a name that fits none of the names that the dictionary lists for
            the word. It is false if the dictionary lists none.
    """

    word: str
    label: str
    sense: str | None
    similarity: float
    nearest: str | None
    definition: str | None
    focus: float
    pos: str
    share: float
    count: int
    words: list[str]
    examples: list[Example]
    status: MatchStatus
    confident: bool = False
    defined: bool = False
    priority: float = 0
    unlisted_name: bool = False


class WordEntry(NamedTuple):
    """The induced `senses` to score, and the dictionary's senses of their word."""

    word: Word
    senses: list[Sense]
    dictionary_senses: list[DictionarySense]

    def list_candidates(self, sense: Sense) -> list[DictionarySense]:
        """Return the dictionary senses that may have the part of speech of `sense`."""
        return [
            candidate
            for candidate in self.dictionary_senses
            if not candidate.pos or not sense.pos or candidate.pos == sense.pos
        ]


class SenseScore(NamedTuple):
    """`nearest` is None if the sense has no candidate. Only a sense that `is_reportable` can be missing."""

    sense: Sense
    nearest: DictionarySense | None = None
    similarity: float = 0
    focus: float = 0
    is_reportable: bool = True
    is_name: bool = False
    is_confident: bool = False
    priority: float = 0


class MatchScorer(Protocol):
    #: The dictionary senses that had no usable text, as "word sense".
    skipped_sense_names: list[str]

    def score_entries(self, entries: Sequence[WordEntry]) -> Iterator[SenseScore]:
        """A sense whose candidates were all skipped is omitted: it is neither matched nor missing."""


def rank_missing_senses(matches: Sequence[Match]) -> list[Match]:
    return sorted(
        (match for match in matches if match.status == "missing"), key=lambda match: -match.priority
    )

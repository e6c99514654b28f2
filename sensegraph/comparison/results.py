"""The results of `compare`. Field names are its JSON keys."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

lazy import pandas as pd

from sensegraph.comparison.periods import join_periods
from sensegraph.core.entries import Collocation, Example
from sensegraph.utils.notebook import TableRows, disable_mathjax

#: What is compared: the meaning within each part of speech and outside names, the proportion of names, or
#: the proportions of the parts of speech.
type ChangeKind = Literal["meaning", "names", "pos"]
#: Whether a score compares the encoder's substitutes, or only the shares of the stored senses.
type Basis = Literal["substitutes", "senses"]
type Trend = Literal["appears", "disappears", "restricted"]

TABLE_COLUMNS = (
    *("word", "score", "p_value", "q_value", "significant", "name_shift", "pos_shift"),
    *("label", "name", "trend", "group", "share", "lower", "upper", "count", "sample"),
)
#: A smaller `name_shift` or `pos_shift` is not displayed.
MIN_NOTABLE_SHIFT = 0.25

_MIN_NOTABLE_GAIN = 0.1
_MAX_HTML_WORD_COUNT = 25


@dataclass
class Group:
    name: str
    documents: int
    tokens: int


@dataclass
class DatedExample(Example):
    date: str = ""


@dataclass
class SenseComparison:
    """`shares`, their 95% `intervals` and the sampled `counts` omit the groups in which the word is absent.

    A sense with a `trend` is practically absent from the groups `absent_from`, and clearly present in the
    rest. `earliest` and `latest` are among the sampled occurrences, and are set only for named words.
    """

    label: str
    name: str
    pos: str
    is_name: bool
    shares: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    counts: dict[str, int]
    trend: Trend | None = None
    absent_from: list[str] = field(default_factory=list)
    earliest: DatedExample | None = None
    latest: DatedExample | None = None


@dataclass
class WordComparison:
    """`score`, from 0 to 1, is the largest difference, which is the one `between` two sets of groups.

    With too little data, the score and the p-value are None, and `note` gives the reason. `q_value` is the
    p-value corrected for the number of words. `name_shift` and `pos_shift` are the largest proportions of
    occurrences that move into or out of names, and between parts of speech. `sample` has the number of
    sampled occurrences in each group. `collocates` are set only for named words.
    """

    word: str
    key: str
    score: float | None
    p_value: float | None
    q_value: float | None
    significant: bool
    between: list[list[str]]
    basis: Basis
    name_shift: float
    pos_shift: float
    sample: dict[str, int]
    senses: list[SenseComparison]
    note: str = ""
    collocates: dict[str, list[Collocation]] = field(default_factory=dict)


class Comparison(TableRows[WordComparison]):
    """The compared words by descending score.

    `is_ordered` is true if the groups are periods. `missing_documents` have no value of `field`, and
    `invalid_documents` have one that is not a usable date. `unscored_words` had too little data to be ranked.
    """

    def __init__(
        self,
        words: Iterable[WordComparison],
        *,
        field: str,
        kind: ChangeKind,
        groups: list[Group],
        is_ordered: bool,
        missing_documents: int,
        invalid_documents: int,
        unscored_words: int,
    ) -> None:
        super().__init__(words)
        self.field = field
        self.kind = kind
        self.groups = groups
        self.is_ordered = is_ordered
        self.missing_documents = missing_documents
        self.invalid_documents = invalid_documents
        self.unscored_words = unscored_words

    def frame(self) -> pd.DataFrame:
        """Return one row for each sense of each word in each group."""
        return pd.DataFrame(self.generate_rows(), columns=TABLE_COLUMNS)

    def generate_rows(self) -> Iterator[tuple[object, ...]]:
        """Yield the values of TABLE_COLUMNS."""
        for word in self:
            statistics = (word.score, word.p_value, word.q_value, word.significant)
            for sense in word.senses:
                for group, share in sense.shares.items():
                    yield (
                        *(word.word, *statistics, word.name_shift, word.pos_shift),
                        *(sense.label, sense.name, sense.trend, group, share, *sense.intervals[group]),
                        *(sense.counts[group], word.sample[group]),
                    )

    def _repr_html_(self) -> str:
        rows = [
            {"word": word.word, "score": word.score, "significant": word.significant, "sense": sense.name}
            | {f"{self.field} {group}": share for group, share in sense.shares.items()}
            for word in self[:_MAX_HTML_WORD_COUNT]
            for sense in word.senses
        ]
        return disable_mathjax(pd.DataFrame(rows).to_html(index=False, na_rep=""))


def select_main_senses(
    word: WordComparison, max_count: int, min_share: float = 0.05
) -> list[SenseComparison]:
    """Return the senses with the highest shares in some group, in their original order."""
    peaks = {sense.label: max(sense.shares.values(), default=-1) for sense in word.senses}
    labels = sorted(peaks, key=lambda label: -peaks[label])[:max_count]
    return [sense for sense in word.senses if sense.label in labels and peaks[sense.label] >= min_share]


def format_contrast(word: WordComparison, is_ordered: bool) -> str:
    """Return the two sides of `word.between`. Consecutive periods are displayed as one."""
    if not is_ordered:
        return " vs ".join(side[0] for side in word.between)
    return " → ".join(join_periods(side).name for side in word.between)


def describe_change(word: WordComparison) -> str:
    """Return the sense whose share rises most between the sides of `word.between`, with both shares."""

    def pool_shares(sense: SenseComparison, side: list[str]) -> float:
        total = sum(sense.shares.get(group, 0) * word.sample[group] for group in side)
        return total / sum(word.sample[group] for group in side)

    first, second = word.between
    changes = [(pool_shares(sense, first), pool_shares(sense, second), sense.name) for sense in word.senses]
    before, after, name = max(changes, key=lambda change: change[1] - change[0])
    return f"{name} {before:.0%} → {after:.0%}" if after - before >= _MIN_NOTABLE_GAIN else "(within a sense)"


def describe_trend(sense: SenseComparison) -> str:
    """Return a predicate, such as "appears after 1790-1899"."""
    if sense.trend == "restricted":
        return f"is absent from {', '.join(sense.absent_from)}"
    period = join_periods(sense.absent_from).name
    return f"appears after {period}" if sense.trend == "appears" else f"disappears before {period}"

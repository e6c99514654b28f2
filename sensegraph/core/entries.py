"""Dictionary entries as the API returns them and as a notebook displays them."""

from dataclasses import dataclass, field
from html import escape
from typing import Any

lazy import pandas as pd

from sensegraph.core.collocations import Relation
from sensegraph.core.labels import RetiredLabel
from sensegraph.core.records import Level
from sensegraph.utils.notebook import TableRows, disable_mathjax
from sensegraph.utils.text import replace_control_characters

_OVERVIEW_SENSE_COUNT = 3
_SUMMARY_COLLOCATION_COUNT = 10
_MAX_HTML_SENSE_COUNT = 25
_CELL_STYLE = 'style="text-align: left; vertical-align: top"'


@dataclass
class Example:
    """A corpus occurrence. The word is `text[start:end]`; `id` names the record or document, if any.

    `occurrence` is the id that edits take.
    """

    text: str
    start: int
    end: int
    source: str
    id: str
    occurrence: str = ""

    def split_at_target(self) -> tuple[str, str, str]:
        """Return the text before the word, the word, and the text after it."""
        return self.text[: self.start], self.text[self.start : self.end], self.text[self.end :]


@dataclass
class Collocation:
    """`word` has `relation` to the headword in `count` of the sense's sampled occurrences.

    `pattern` shows both, with "~" for the headword. `log_dice` is an estimate for the whole corpus.
    """

    relation: Relation
    word: str
    pattern: str
    count: int
    log_dice: float


@dataclass
class SimilarSense:
    """The sense `label` of another word. `score` is from 0 to 1."""

    label: str
    word: str
    name: str
    score: float


@dataclass
class SenseEntry:
    """`share` is the proportion of the entry's occurrences, and `words` are the sense's keywords.

    `parent` is the label of a fine sense's coarse sense. `is_name` marks the uses in proper names.
    `substitutes` are the words that can replace this one; only a language model supplies them.
    `collocations` are counted on `sample_size` of the sense's occurrences.
    """

    label: str
    name: str
    pos: str
    share: float
    words: list[str]
    examples: list[Example]
    parent: str | None
    is_name: bool = False
    substitutes: list[str] = field(default_factory=list)
    collocations: list[Collocation] = field(default_factory=list)
    sample_size: int = 0
    similar: list[SimilarSense] = field(default_factory=list)
    definition: str = ""


@dataclass
class CrossReference:
    """Another candidate headword for the queried form. `senses(query, exact=True)` returns its entry."""

    word: str
    query: str


@dataclass
class Entry:
    """The senses of one word. `stale` is true if text was loaded after they were induced.

    `see_also` lists the query's other candidate headwords that have senses, most probable first.
    `encoded` is false if the word was past the budget of the method `contextual`, and so was not divided.
    `retired` lists the word's former labels at this level, in the order of their retirement.
    An `approved` word keeps its senses, and `candidates` are clusters of newer text that fit none.
    """

    word: str
    count: int
    method: str | None
    level: Level
    stale: bool
    senses: list[SenseEntry]
    see_also: list[CrossReference] = field(default_factory=list)
    encoded: bool = True
    retired: list[RetiredLabel] = field(default_factory=list)
    approved: bool = False
    candidates: list[SenseEntry] = field(default_factory=list)

    def frame(self) -> pd.DataFrame:
        """Return one row per sense. Examples are texts, collocations patterns, and similar senses labels."""
        rows = [
            vars(sense)
            | {
                "examples": [example.text for example in sense.examples],
                "collocations": [collocation.pattern for collocation in sense.collocations],
                "similar": [similar.label for similar in sense.similar],
            }
            for sense in self.senses
        ]
        return pd.DataFrame(rows)

    def _repr_html_(self) -> str:
        return _render_entry(self)


class Entries(TableRows[Entry]):
    """A list of entries whose frame has one row per word."""

    def _build_row(self, item: Entry) -> dict[str, Any]:
        top_senses = item.senses[:_OVERVIEW_SENSE_COUNT]
        overview = " | ".join(f"{sense.name} {sense.share:.0%}" for sense in top_senses)
        return {"word": item.word, "count": item.count, "senses": len(item.senses), "commonest": overview}


def summarize_details(sense: SenseEntry) -> list[tuple[str, str]]:
    """Return a title and a line of text for the definition, the best collocations and the similar senses."""
    strongest = sorted(sense.collocations, key=lambda item: -item.log_dice)[:_SUMMARY_COLLOCATION_COUNT]
    collocations = (f"{item.pattern} {item.count}" for item in sense.collocations if item in strongest)
    details = [
        ("definition", sense.definition),
        (f"collocations in {sense.sample_size:,} sampled lines", " · ".join(collocations)),
        ("similar", " · ".join(similar.label for similar in sense.similar)),
    ]
    return [(title, replace_control_characters(text)) for title, text in details if text]


def _render_entry(entry: Entry) -> str:
    sense_count = len(entry.senses)
    summary = f"{entry.count:,} occurrences, {sense_count} {'senses' if sense_count > 1 else 'sense'}"
    if not entry.encoded:
        summary += ", not encoded"
    if entry.approved:
        summary += ", approved"
    if entry.stale:
        summary += ", older than the last load"
    rows = "".join(map(_render_sense_row, entry.senses[:_MAX_HTML_SENSE_COUNT]))
    references = "".join(map(_render_cross_reference, entry.see_also))
    html = f"<p><b>{escape(entry.word)}</b>: {summary}{references}</p><table>{rows}</table>"
    if sense_count > _MAX_HTML_SENSE_COUNT:
        html += f"<p>frame() lists all {sense_count} senses.</p>"
    return disable_mathjax(html)


def _render_cross_reference(reference: CrossReference) -> str:
    call = f"senses({reference.query!r}, exact=True)"
    return f"<br>See also <b>{escape(reference.word)}</b>: <code>{escape(call)}</code>"


def _render_sense_row(sense: SenseEntry) -> str:
    keywords = f"<b>{escape(', '.join(sense.words))}</b>{' (name)' if sense.is_name else ''}"
    cells = (
        f"{escape(sense.label)}<br>{escape(sense.name)}",
        f"{sense.share:.0%}",
        "<br>".join([keywords, *_render_details(sense), *map(_render_example, sense.examples)]),
    )
    return f"<tr>{''.join(f'<td {_CELL_STYLE}>{cell}</td>' for cell in cells)}</tr>"


def _render_details(sense: SenseEntry) -> list[str]:
    return [f"<i>{escape(title)}:</i> {escape(text)}" for title, text in summarize_details(sense)]


def _render_example(example: Example) -> str:
    left, word, right = (escape(replace_control_characters(part)) for part in example.split_at_target())
    return f"– {left}<mark>{word}</mark>{right}"

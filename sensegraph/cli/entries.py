"""Printing of dictionary entries to the terminal."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from sensegraph.cli.printing import create_console, print_table
from sensegraph.utils.text import replace_control_characters
lazy from sensegraph.cli.changes import format_label_list
lazy from sensegraph.core.entries import CrossReference, Entry, Example, SenseEntry, summarize_details
lazy from sensegraph.core.labels import RetiredLabel
lazy from sensegraph.core.pos import POS_NAMES

# Below this count, the induced senses reflect the sample more than the word.
_MIN_RELIABLE_OCCURRENCE_COUNT = 20
_OVERVIEW_SENSE_COUNT = 3


def print_entry(entry: Entry, max_sense_count: int, graph: str = "default", query: str = "") -> None:
    """Print the first `max_sense_count` senses of `entry`, each with its keywords and examples.

    If `query` is a retired label, the heading says where it went.
    """
    console = create_console()
    sense_count = len(entry.senses)
    summary = f"{entry.count:,} occurrences, {sense_count} {'senses' if sense_count > 1 else 'sense'}"
    console.print(Text.assemble((entry.word, "bold"), "  ", summary, ", approved" * entry.approved))
    for line in _format_retired_labels(entry.retired, query):
        console.print(Text(line), soft_wrap=True)
    for reference in entry.see_also:
        console.print(_format_cross_reference(reference, graph), soft_wrap=True)
    for sense in entry.senses[:max_sense_count] + entry.candidates:
        console.print(_format_sense_heading(sense, is_candidate=sense in entry.candidates))
        console.print(_indent_text(Text(" · ".join(sense.words), "cyan"), 2))
        for title, text in summarize_details(sense):
            console.print(_indent_text(Text.assemble((f"{title}: ", "dim"), text), 2))
        for example in sense.examples:
            console.print(_indent_text(_format_example(example, has_color=console.is_terminal), 4))
    if sense_count > max_sense_count:
        omitted_count = sense_count - max_sense_count
        console.print(f"\n{omitted_count} less frequent senses are omitted. Increase --limit to list them.")
    if not entry.encoded:
        command = f"sensegraph cluster --words {_quote_argument(entry.word)}{_format_graph_option(graph)}"
        console.print(
            f"\nNot encoded: this word was past the budget, so its senses are not separated. Run: {command}",
            soft_wrap=True,
            markup=False,
        )
    elif entry.count < _MIN_RELIABLE_OCCURRENCE_COUNT:
        console.print(
            f"\n{entry.count} occurrences are too few to distinguish senses. "
            "Load more text that contains the word."
        )


def _format_retired_labels(retired_labels: list[RetiredLabel], query: str) -> Iterator[str]:
    """Yield a line for `query` if it is retired, and otherwise one for the latest retired labels."""
    for retired in retired_labels:
        if retired.label == query.strip().lower():
            yield retired.describe_successors()
            return
    if retired_labels:
        yield f"Retired: {format_label_list(retired_labels[::-1])}"


def _format_graph_option(graph: str) -> str:
    return "" if graph == "default" else f" --graph {_quote_argument(graph)}"


def _format_cross_reference(reference: CrossReference, graph: str) -> Text:
    command = f"sensegraph senses --exact {_quote_argument(reference.query)}{_format_graph_option(graph)}"
    return Text.assemble("See also ", (reference.word, "bold"), ": ", command)


def _quote_argument(argument: str) -> str:
    """Quote for a shell. shlex alone would also quote every word that is not ASCII."""
    return argument if argument.replace(".", "").isalnum() else shlex.quote(argument)


def _indent_text(text: Text, column_count: int) -> Padding:
    return Padding(text, (0, 0, 0, column_count), expand=False)


def _format_sense_heading(sense: SenseEntry, is_candidate: bool) -> Text:
    attributes = (
        "candidate" * is_candidate,
        "name" if sense.is_name else POS_NAMES[sense.pos],
        f"{sense.share:.0%}",
        sense.parent and f"part of {sense.parent}",
    )
    description = ", ".join(filter(None, attributes))
    return Text.assemble(
        "\n",
        (sense.label, "bold cyan"),
        "  ",
        (replace_control_characters(sense.name), "bold"),
        f"  ({description})",
    )


def _format_example(example: Example, has_color: bool) -> Text:
    """Return `example` with its target highlighted, or in brackets if `has_color` is false."""
    left_context, target, right_context = map(replace_control_characters, example.split_at_target())
    highlighted_target = (target, "bold yellow") if has_color else f"[{target}]"
    source_name = replace_control_characters(Path(example.source).name)
    return Text.assemble("– ", left_context, highlighted_target, right_context, (f"  ({source_name})", "dim"))


def print_overview(entries: list[Entry]) -> None:
    """Print one table row per entry, with its most frequent senses."""
    if not entries:
        print("No word has two distinct senses: the corpus is too small or too homogeneous. Load more text.")
        return
    print_table(("word", "occurrences", "senses"), map(_format_overview_row, entries))


def _format_overview_row(entry: Entry) -> tuple[str, str, str]:
    senses = " | ".join(f"{sense.name} {sense.share:.0%}" for sense in entry.senses[:_OVERVIEW_SENSE_COUNT])
    return entry.word, f"{entry.count:,}", senses

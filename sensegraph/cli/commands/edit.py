"""`sensegraph edit`: corrections of senses."""

from pathlib import Path
from typing import Annotated

import typer

from sensegraph.cli.options import EncodingOption, GraphOption, JsonOption
from sensegraph.cli.printing import print_json, print_table
from sensegraph.utils.text import replace_control_characters
lazy from sensegraph.cli.entries import print_entry
lazy from sensegraph.core.entries import Entry
lazy from sensegraph.workflows import edit

commands = typer.Typer()
edit_commands = typer.Typer(
    help="Correct senses. Edits are logged, and outlast `cluster`.", no_args_is_help=True
)
commands.add_typer(edit_commands, name="edit")

LabelArgument = Annotated[str, typer.Argument(metavar="LABEL", help="A coarse sense, such as bank.n.1.")]
WordFilterArgument = Annotated[str | None, typer.Argument(help="Consider only the edits of this word.")]


@edit_commands.command("rename")
def run_rename(
    label: LabelArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new name.")],
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Give a sense a name."""
    _print_result(edit.edit_rename(label, name, graph=graph), graph, as_json)


@edit_commands.command("define")
def run_define(
    label: LabelArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The definition.")],
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Give a sense a definition."""
    _print_result(edit.edit_define(label, text, graph=graph), graph, as_json)


@edit_commands.command("merge")
def run_merge(
    labels: Annotated[list[str], typer.Argument(metavar="LABEL...", help="Two or more senses of one word.")],
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Merge senses into one with a new label."""
    _print_result(edit.edit_merge(labels, graph=graph), graph, as_json)


@edit_commands.command("discard")
def run_discard(label: LabelArgument, graph: GraphOption = "default", as_json: JsonOption = False) -> None:
    """Remove a sense, and stop tagging its occurrences."""
    _print_result(edit.edit_discard(label, graph=graph), graph, as_json)


@edit_commands.command("approve")
def run_approve(
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="The words to approve.")],
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Fix the senses of words, so that `cluster` only assigns text to them."""
    _print_result(edit.edit_approve(words, graph=graph), graph, as_json)


@edit_commands.command("split")
def run_split(
    label: LabelArgument,
    into: Annotated[int, typer.Option(metavar="N", min=2, help="The number of new senses.")] = 2,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Divide a sense by the similarity of its occurrences."""
    _print_result(edit.edit_split(label, into, graph=graph), graph, as_json)


@edit_commands.command("add")
def run_add(
    word: Annotated[
        str, typer.Argument(metavar="WORD", help="A word, or one part of speech of it, such as book.v.")
    ],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The name of the sense.")],
    examples: Annotated[
        list[str],
        typer.Option("--example", metavar="TEXT", help="A sentence with the word in this sense. Repeatable."),
    ],
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Add a sense from example sentences. It collects its occurrences from the corpus."""
    _print_result(edit.edit_add(word, name, examples, graph=graph), graph, as_json)


@edit_commands.command("move")
def run_move(
    occurrences: Annotated[
        list[str], typer.Argument(metavar="OCCURRENCE...", help="Ids from a concordance, such as b12c3456.")
    ],
    to: Annotated[str, typer.Option("--to", metavar="LABEL", help="A sense of their word, or `new`.")],
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Assign occurrences to a sense. Similar occurrences move with them."""
    _print_result(edit.edit_move(occurrences, to, graph=graph), graph, as_json)


@edit_commands.command("import")
def run_import(
    path: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table with the columns occurrence and sense.")
    ],
    encoding: EncodingOption = "utf-8",
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Move the occurrences in a table of corrected concordance lines."""
    _print_result(edit.edit_import(path, encoding=encoding, graph=graph), graph, as_json)


@edit_commands.command("undo")
def run_undo(
    word: WordFilterArgument = None, graph: GraphOption = "default", as_json: JsonOption = False
) -> None:
    """Undo the newest edit."""
    _print_result(edit.edit_undo(word, graph=graph), graph, as_json)


@edit_commands.command("history")
def run_history(
    word: WordFilterArgument = None, graph: GraphOption = "default", as_json: JsonOption = False
) -> None:
    """List the edits, oldest first."""
    records = edit.edit_history(word, graph=graph)
    if as_json:
        print_json(records)
    elif records:
        columns = ("number", "time", "word", "action", "status", "description")
        rows = (
            [replace_control_characters(str(getattr(record, name))) for name in columns] for record in records
        )
        print_table(columns, rows)
    else:
        print("There are no edits.")


def _print_result(entry: Entry, graph: str, as_json: bool) -> None:
    if as_json:
        print_json(entry)
    else:
        print_entry(entry, len(entry.senses), graph)

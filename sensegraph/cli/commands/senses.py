"""The commands `senses` and `concordance`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sensegraph.cli.options import GraphOption, JsonOption, LevelOption
from sensegraph.cli.printing import print_json
lazy from sensegraph.cli.concordance import open_concordance_output
lazy from sensegraph.cli.entries import print_entry, print_overview
lazy from sensegraph.tagging.concordance import ConcordanceOptions
lazy from sensegraph.workflows.query import ambiguous_words, read_concordance, senses

commands = typer.Typer()


@commands.command("senses")
def run_senses_command(
    word: Annotated[
        str | None,
        typer.Argument(help="A word in any form, one part of speech (book.v), or a label (book.v.1)."),
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Take WORD as a headword, never as a form of another word.")
    ] = False,
    level: LevelOption = "coarse",
    examples: Annotated[int, typer.Option(metavar="N", min=0, help="The number of examples per sense.")] = 3,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="The maximum number of words or senses to list.")
    ] = 25,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Print the senses of a word, or without WORD list the most ambiguous words."""
    if word is None:
        entries = ambiguous_words(limit, level=level, graph=graph)
        if as_json:
            print_json({"words": entries})
        else:
            print_overview(entries)
    else:
        entry = senses(word, level=level, examples=examples, exact=exact, graph=graph)
        if as_json:
            print_json(entry)
        else:
            print_entry(entry, limit, graph, word)


@commands.command("concordance")
def run_concordance_command(
    word: Annotated[
        str, typer.Argument(metavar="WORD|LABEL", help="A word in any form, or a sense's label.")
    ],
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=VALUE", help="Keep lines with this metadata. It can be repeated."),
    ] = None,
    collocate: Annotated[
        str | None, typer.Option(metavar="WORD", help="Keep lines with this word within five tokens.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="List a sample of at most this many lines.")
    ] = None,
    level: LevelOption = "coarse",
    fast: Annotated[
        bool, typer.Option("--fast", help="Tag the lines outside the stored sample without the model.")
    ] = False,
    output_path: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a .csv, .tsv or .json file.")
    ] = None,
    output_format: Annotated[
        Literal["table", "csv", "json"] | None,
        typer.Option("--format", help="By default, the suffix of FILE, or a table."),
    ] = None,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List the lines of a word or a sense, with their senses and occurrence ids.

    Correct the column `sense` of the CSV output, and `sensegraph edit import` applies it.

    Example: sensegraph concordance bank --where date=1990..1999 --collocate river
    """
    with open_concordance_output(output_path, "json" if as_json else output_format) as write_lines:
        write_lines(read_concordance(word, level, ConcordanceOptions(where, collocate, limit, fast), graph))

"""The command `compare`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sensegraph.cli.options import GraphOption, JsonOption, LevelOption, join_option_values
from sensegraph.cli.printing import print_json
lazy from sensegraph.cli.comparison import print_ranking, print_word_comparisons
lazy from sensegraph.workflows.compare import compare

_DEFAULT_TABLE_LENGTH = 25

commands = typer.Typer()


@commands.command("compare")
def run_compare_command(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD…", help="Words in any form. Without any, all are ranked."),
    ] = None,
    by: Annotated[str, typer.Option(metavar="FIELD", help="date, source or any metadata field.")] = "date",
    groups: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The values to compare, or periods such as 1990-1999. Repeatable."),
    ] = None,
    bins: Annotated[
        list[str] | None,
        typer.Option(
            metavar="N|YEAR,…", help="The number of periods (default: 5), or the dates at which they start."
        ),
    ] = None,
    kind: Annotated[
        Literal["meaning", "names", "pos"],
        typer.Option(help="Score the meaning, the proportion of names, or that of each part of speech."),
    ] = "meaning",
    level: LevelOption = "coarse",
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Raise the sample of a small group to N occurrences.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The maximum number of words. Default: 25 in a table, and otherwise all."
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a figure, as .svg, .png or .pdf.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the result, as .csv, .tsv or .json."),
    ] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Store the result in the graph, for the Browser queries.")
    ] = False,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Rank words by how much their meaning differs between periods, genres or corpora, or compare WORD.

    Example: sensegraph compare energy --by date --plot energy.svg
    """
    comparison = compare(
        words or (),
        by=by,
        groups=join_option_values(groups) or (),
        bins=join_option_values(bins),
        kind=kind,
        level=level,
        sample=sample,
        limit=limit,
        plot=plot,
        output=output,
        save=save,
        graph=graph,
    )
    if as_json:
        print_json(comparison)
    elif words:
        print_word_comparisons(comparison)
    else:
        print_ranking(comparison, limit or _DEFAULT_TABLE_LENGTH)

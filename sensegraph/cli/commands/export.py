"""The command `export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sensegraph.cli.options import GraphOption, JsonOption, LevelOption, join_option_values
from sensegraph.cli.printing import print_json
from sensegraph.utils.progress import logger
lazy from sensegraph.workflows.export import export

commands = typer.Typer()


@commands.command("export")
def run_export_command(
    output_path: Annotated[Path, typer.Argument(metavar="FILE", help="The output file.")],
    word: Annotated[
        str | None, typer.Option("--word", metavar="WORD", help="One word, such as bank or book.v.")
    ] = None,
    words: Annotated[
        list[str] | None,
        typer.Option(
            metavar="W,…", help="The words of a glossary; by default, the approved words. Repeatable."
        ),
    ] = None,
    output_format: Annotated[
        Literal["csv", "jsonl", "graphml", "svg", "png", "dmlex", "xlsx", "html", "tagger"] | None,
        typer.Option("--format", help="By default, the suffix of FILE."),
    ] = None,
    lines: Annotated[
        int, typer.Option(metavar="N", min=1, help="The maximum number of lines of each word in xlsx.")
    ] = 200,
    level: LevelOption = "coarse",
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Write the senses as a table, a graph, a diagram, a glossary or a tagger.

    csv and jsonl: the sense inventory, or with --word the full concordance of that word.

    graphml: the graph for Gephi, or with --word the subgraph of that word.

    svg and png: the diagram of --word.

    dmlex (.json), xlsx and html: the glossary of --words, for a dictionary system, an editor and print.

    tagger: the senses and classifiers, with which `tag --tagger` needs no server.

    Example: sensegraph export mouse.png --word mouse
    """
    report = export(
        output_path,
        word=word,
        words=join_option_values(words),
        form=output_format,
        lines=lines,
        level=level,
        graph=graph,
    )
    if as_json:
        print_json(report)
    else:
        unit = {"glossary": "senses", "tagger": "words"}.get(report.content, "rows")
        row_count_suffix = "" if report.rows is None else f" ({report.rows:,} {unit})"
        # Logged to standard error, because `output_path` may be standard output.
        logger.info("Wrote the %s to %s%s.", report.content, output_path, row_count_suffix)

"""The commands on the stored corpus: `sources`, `remove` and `terms`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sensegraph.cli.options import GraphOption, JsonOption, YesOption
from sensegraph.cli.printing import print_json, print_table, prompt_for_confirmation
from sensegraph.utils.text import replace_control_characters
lazy from sensegraph.graph.ingest.sources import RemovalReport
lazy from sensegraph.workflows.sources import remove, sources, terms

_MAX_LISTED_SOURCE_COUNT = 10

commands = typer.Typer()


@commands.command("sources")
def run_sources_command(graph: GraphOption = "default", as_json: JsonOption = False) -> None:
    """List a graph's source files. Duplicates are contexts that are counted in another file."""
    source_counts = sources(graph=graph)
    if as_json:
        print_json(source_counts)
        return
    rows = (
        (
            f"{source.contexts:,}",
            f"{source.tokens:,}",
            f"{source.duplicate_contexts:,}",
            replace_control_characters(source.path),
        )
        for source in source_counts
    )
    print_table(("contexts", "tokens", "duplicates", "path"), rows)


@commands.command("remove")
def run_remove_command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH…", help="Files or directories, as `sources` lists them."),
    ] = None,
    record_ids: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="Remove only the record with this id. Repeatable."),
    ] = None,
    is_confirmed: YesOption = False,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Remove files or records from a graph, as if they had never been loaded.

    Example: sensegraph remove posts.csv --id 1042
    """
    report = remove(
        paths or (), id=record_ids or (), confirm=None if is_confirmed else _confirm_removal, graph=graph
    )
    if as_json:
        print_json(report)
        return
    print(f"Contexts removed: {report.contexts:,}. `sensegraph cluster` updates the senses.")
    if report.copies:
        print("Duplicates of the removed text remain in:", *_format_names(report.copies), sep="\n")


@commands.command("terms")
def run_terms_command(
    limit: Annotated[int, typer.Option(metavar="N", help="The maximum number of phrases.")] = 100,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Rank the corpus's phrases as candidate terms. The saved output is a file for `load --terms`.

    Example: sensegraph terms --limit 200 > terms.tsv
    """
    candidates = terms(limit=limit, graph=graph)
    if as_json:
        print_json(candidates)
        return
    header = ("term", "count", "score")
    rows = [
        (replace_control_characters(candidate.term), candidate.count, f"{candidate.score:.1f}")
        for candidate in candidates
    ]
    if sys.stdout.isatty():
        print_table(header, rows)
    else:
        for row in (header, *rows):
            print(*row, sep="\t")


def _confirm_removal(report: RemovalReport) -> bool:
    lines = _format_names(report.sources)
    if report.copies:
        lines = ["Duplicates will remain in:", *_format_names(report.copies), "To remove:", *lines]
    return prompt_for_confirmation(
        "\n".join([*lines, f"Permanently remove this text (contexts: {report.contexts:,})?"])
    )


def _format_names(names: list[str]) -> list[str]:
    lines = [f"  {replace_control_characters(name)}" for name in names[:_MAX_LISTED_SOURCE_COUNT]]
    if len(names) > _MAX_LISTED_SOURCE_COUNT:
        lines.append(f"  and {len(names) - _MAX_LISTED_SOURCE_COUNT:,} more")
    return lines

"""The commands `graphs` and `drop`."""

import sys

import typer

from sensegraph.cli.options import GraphOption, JsonOption, YesOption
from sensegraph.cli.printing import print_json, print_table, prompt_for_confirmation
from sensegraph.errors import InputError
lazy from sensegraph.workflows.graphs import GraphSummary, drop, graphs

_TABLE_HEADER = ("graph", "language", "tokens", "words", "edges", "τ", "senses", "state")

commands = typer.Typer()


@commands.command("graphs")
def run_graphs_command(as_json: JsonOption = False) -> None:
    """List the graphs in the database."""
    summaries = graphs()
    if as_json:
        print_json(summaries)
    elif not summaries:
        print("There are no graphs. Create one with `sensegraph induce PATH`.")
    else:
        print_table(_TABLE_HEADER, map(_format_summary_row, summaries))


def _format_summary_row(summary: GraphSummary) -> tuple[object, ...]:
    return (
        summary.name,
        summary.language,
        f"{summary.tokens:,}",
        f"{summary.words:,}",
        f"{summary.edges:,}",
        summary.tau,
        ", ".join(summary.methods) or "none",
        _format_graph_state(summary),
    )


def _format_graph_state(summary: GraphSummary) -> str:
    if summary.state != "ready":
        return f"unfinished ({summary.state})"
    return "stale senses" if summary.stale else "ready"


@commands.command("drop")
def run_drop_command(
    graph: GraphOption = "default",
    is_confirmed: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Delete a graph with its text, senses and models."""
    if not is_confirmed and not prompt_for_confirmation(f"Permanently delete graph {graph!r}?"):
        raise InputError(f"Graph {graph!r} was not dropped. Answer y, or pass --yes.")
    drop(graph=graph)
    print(
        "Neo4j's files retain deleted text until the space is reused. To purge it from the managed server, "
        "run `sensegraph db backup FILE`, then `sensegraph db restore FILE`.",
        file=sys.stderr,
    )
    if as_json:
        print_json({"dropped": graph})
    else:
        print(f"Dropped graph {graph!r}.")

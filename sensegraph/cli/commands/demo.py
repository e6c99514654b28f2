"""The command `demo`."""

import shlex

import typer

from sensegraph.cli.options import GraphOption, JsonOption
from sensegraph.cli.printing import print_json
lazy from sensegraph.cli.entries import print_entry
lazy from sensegraph.output.tagged_text import format_inline_tags
lazy from sensegraph.workflows.demo import demo

commands = typer.Typer()


@commands.command("demo")
def run_demo_command(graph: GraphOption = "demo", as_json: JsonOption = False) -> None:
    """Induce the senses of four words from WordNet's glosses, print them, and tag three sentences."""
    result = demo(graph=graph)
    if as_json:
        tagged_contexts = [
            context._asdict() | {"tokens": [token._asdict() for token in context.tokens]}
            for context in result.tagged
        ]
        print_json(vars(result) | {"tagged": tagged_contexts})
        return
    for entry in result.entries:
        print_entry(entry, len(entry.senses), graph)
        print()
    print(*map(format_inline_tags, result.tagged), sep="\n")
    graph_option = f"--graph {shlex.quote(graph)}"
    print(
        f"\nNext: `sensegraph senses {graph_option}`, `sensegraph explore {graph_option}`, "
        "`sensegraph induce corpus/`."
    )

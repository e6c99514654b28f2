"""The command `explore`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated
lazy import webbrowser

import typer

from sensegraph.cli.options import GraphOption, JsonOption
from sensegraph.cli.printing import print_json
lazy from sensegraph.explorer.server import explore

commands = typer.Typer()


@commands.command("explore")
def run_explore_command(
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65535, help="By default 8474, or any free port if 8474 is in use."
        ),
    ] = None,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Print the URL without opening a browser, as --json does.")
    ] = False,
    edit: Annotated[
        bool, typer.Option("--edit", help="Allow editing senses. Edits need the token in the printed URL.")
    ] = False,
    inventory: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The dictionary for the page of missing senses, instead of WordNet."
        ),
    ] = None,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Serve a local web interface for reading and editing senses, and for tagging text."""
    with (
        explore(port=port, edit=edit, inventory=inventory, graph=graph) as explorer,
        suppress(KeyboardInterrupt),
    ):
        if as_json:
            print_json({"url": explorer.url, "graph": graph})
        else:
            print(f"The explorer is at {explorer.url} (Ctrl+C stops it)")
        sys.stdout.flush()
        if not (no_open or as_json):
            webbrowser.open(explorer.create_launch_url())
        explorer.wait()

"""`sensegraph db` and `browse`: the Neo4j server and its Browser."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sensegraph.cli.options import GraphOption, JsonOption, LevelOption
from sensegraph.cli.printing import print_json
lazy from sensegraph.cypher.server.browser_settings import DISABLE_AUTO_COMPLETE_COMMAND
lazy from sensegraph.workflows import server
lazy from sensegraph.workflows.browse import BrowserLink, browse

commands = typer.Typer()
db_commands = typer.Typer(
    help="Start, stop, inspect, back up and restore the Neo4j server.", no_args_is_help=True
)
commands.add_typer(db_commands, name="db")

ShowPasswordOption = Annotated[bool, typer.Option("--show-password", help="Also print the password.")]
BackupPathArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="The backup file, such as graphs.dump.")
]


@db_commands.command("start")
def run_start(show_password: ShowPasswordOption = False, as_json: JsonOption = False) -> None:
    """Start the managed server. Other commands start it automatically."""
    _print_status(server.start_server(), show_password=show_password, as_json=as_json)


@db_commands.command("stop")
def run_stop(as_json: JsonOption = False) -> None:
    """Stop the managed server. Its graphs remain on disk."""
    was_running = server.stop_server()
    if as_json:
        print_json({"running": False, "stopped": was_running})
    else:
        print("Stopped the managed server." if was_running else "The managed server was not running.")


@db_commands.command("status")
def run_status(show_password: ShowPasswordOption = False, as_json: JsonOption = False) -> None:
    """Print whether the server is running, and its connection details."""
    _print_status(server.server_status(), show_password=show_password, as_json=as_json)


@db_commands.command("backup")
def run_backup(
    backup_path: BackupPathArgument,
    raw: Annotated[
        bool,
        typer.Option("--raw", help="Skip compaction: faster, but the file can contain dropped graphs' text."),
    ] = False,
    graph: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write only this graph. It may be on your own server.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write one graph, or all graphs, to a file. Without --graph, the server is stopped meanwhile."""
    byte_count = server.backup(backup_path, raw=raw, graph=graph)
    if as_json:
        print_json({"file": str(backup_path), "bytes": byte_count})
    else:
        print(f"Wrote {backup_path} ({byte_count / 1e6:.1f} MB).")


@db_commands.command("restore")
def run_restore(
    backup_path: BackupPathArgument,
    overwrite: Annotated[
        bool, typer.Option("--yes", "-y", help="Replace existing graphs without confirmation.")
    ] = False,
    graph: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Restore a backup of one graph under this name, on any server."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Restore one graph from its backup. Without --graph, replace all graphs with those of a backup."""
    if not overwrite and sys.stdin.isatty() and server.would_overwrite(backup_path, graph):
        replacement = "every graph with those" if graph is None else f"graph {graph!r} with the one"
        overwrite = typer.confirm(f"Replace {replacement} in {backup_path}?", abort=True, err=True)
    if graph is not None:
        summary = server.restore(backup_path, overwrite=overwrite, graph=graph)
        if as_json:
            print_json(summary)
        else:
            print(f"Restored {backup_path} as graph {graph!r}, with {summary.tokens:,} tokens.")
        return
    status = server.restore(backup_path, overwrite=overwrite)
    if not as_json:
        print(f"Restored {backup_path}.")
    _print_status(status, show_password=False, as_json=as_json)


def _print_status(status: server.ServerStatus, *, show_password: bool, as_json: bool) -> None:
    fields = {name: value for name, value in vars(status).items() if show_password or name != "password"}
    if as_json:
        print_json(fields)
        return
    if status.managed:
        state = "running" if status.running else "stopped: `sensegraph db start` starts it"
        print(f"The managed server is {state}.")
    else:
        print(f"The external server in NEO4J_URI is {'running' if status.running else 'unavailable'}.")
    if status.running and not show_password:
        fields["password"] = "(--show-password prints it)"
    for name in ("uri", "browser", "username", "password", "pid"):
        if fields.get(name):
            print(f"  {name:<9} {fields[name]}")


@commands.command("browse")
def run_browse(
    word: Annotated[str | None, typer.Argument(help="By default, the most ambiguous word.")] = None,
    level: LevelOption = "coarse",
    address: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The URL of Browser on an external server, if not on port 7474."),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link, as --json does.")] = False,
    show_password: Annotated[bool, typer.Option("--show-password", help="Also print the password.")] = False,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Open Neo4j Browser with a prefilled query for a word's senses.

    Example: sensegraph browse mouse
    """
    link = browse(word, level=level, address=address, launch=not (no_open or as_json), graph=graph)
    if as_json:
        print_json({name: value for name, value in vars(link).items() if show_password or name != "password"})
    else:
        _print_instructions(link, show_password)


def _print_instructions(link: BrowserLink, show_password: bool) -> None:
    if show_password:
        password_text = link.password
    elif link.managed:
        password_text = "that `sensegraph db status --show-password` prints"
    else:
        password_text = "in NEO4J_PASSWORD"
    print("Opened Neo4j Browser at:" if link.opened else "Open Neo4j Browser at:", link.url, sep="\n")
    print(f"\nLog in as {link.username}, with the password {password_text}")
    if link.set_up:
        print("When Browser has listed its settings, run the prefilled query with the blue Run button.")
    else:
        print("Then run the prefilled query with the blue Run button.")
        print(f"\nTo hide extra relationships, run this once in Browser:  :{DISABLE_AUTO_COMPLETE_COMMAND}")
        print(f"To import the stylesheet, drop this file on the page:   {link.style}")
    print(f"\nTo import more queries as Favorites, drop this file:    {link.favourites}")

"""Generate docs/reference/commands.md from the help text. Run it after changing a command or an option."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from sensegraph.cli.app import app

OUTPUT_PATH = Path(__file__).parent.parent / "docs" / "reference" / "commands.md"
INTRODUCTION = """\
# Commands

`python scripts/command_reference.py` generates this page from the output of `sensegraph COMMAND --help`.

With `--json`, standard output is one JSON document (JSON Lines for `tag`). Progress and warnings go to
standard error. On an error, a command prints one message there and exits with a non-zero status."""


def iter_commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the full name and the command object of every visible leaf command under `group`."""
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from iter_commands(command, f"{prefix}{name} ")
        elif not command.hidden:
            yield prefix + name, command


def render_reference() -> str:
    """Return the Markdown source of the command reference."""
    commands = dict(iter_commands(typer.main.get_command(app)))
    index_rows = [
        f"| [`{name}`](#{name.replace(' ', '-')}) | {_format_help_paragraphs(command)[0]} |"
        for name, command in commands.items()
    ]
    index_table = "\n".join(["| Command | Purpose |", "|---|---|", *index_rows])
    sections = [_render_section(name, command) for name, command in commands.items()]
    return "\n\n".join([INTRODUCTION, index_table, *sections]) + "\n"


def _render_section(name: str, command: Any) -> str:
    context = typer.Context(command)
    arguments, rows = [], []
    for parameter in command.params:
        syntax = _format_parameter_syntax(parameter, context)
        if parameter.param_type_name == "argument":
            arguments.append(syntax if parameter.required else f"[{syntax}]")
        if not parameter.hidden:
            rows.append(f"| `{syntax}` | {_format_parameter_description(parameter)} |")
    table = "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows])
    synopsis = " ".join(["sensegraph", name, *arguments, "[OPTIONS]"])
    return "\n\n".join([f"## {name}", f"```\n{synopsis}\n```", *_format_help_paragraphs(command), table])


def _format_help_paragraphs(command: Any) -> list[str]:
    paragraphs = []
    for wrapped_paragraph in inspect.cleandoc(command.help).split("\n\n"):
        paragraph = " ".join(wrapped_paragraph.split())
        if paragraph.startswith("Example: "):
            paragraph = f"Example: `{paragraph.removeprefix('Example: ')}`"
        paragraphs.append(paragraph)
    return paragraphs


def _format_parameter_syntax(parameter: Any, context: typer.Context) -> str:
    if parameter.param_type_name == "argument":
        return (parameter.metavar or parameter.name.upper()).replace("[", "").replace("]", "")
    return parameter.get_help_record(context)[0].replace("|", "\\|")


def _format_parameter_description(parameter: Any) -> str:
    default = parameter.default
    sentences = [parameter.help or ""]
    if isinstance(default, str | int | float) and not isinstance(default, bool):
        sentences.append(f"Default: `{default}`.")
    if parameter.required and parameter.param_type_name == "option":
        sentences.append("Required.")
    return " ".join(sentences).strip().replace("|", "\\|")


if __name__ == "__main__":
    OUTPUT_PATH.write_text(render_reference(), encoding="utf-8")

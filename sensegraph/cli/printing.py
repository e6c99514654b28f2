"""Printing results as JSON or as a table."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any
lazy import dataclasses

lazy from rich.console import Console
lazy from rich.table import Column, Table

# Table rows are not wrapped in a file or a pipe.
_NON_TERMINAL_WIDTH = 1000


def create_console() -> Console:
    """Create a console on standard output that never interprets text as Rich markup."""
    return Console(markup=False, highlight=False, emoji=False)


def print_json(value: Any) -> None:
    """Print dataclasses and plain values as one line of JSON."""
    print(json.dumps(value, ensure_ascii=False, allow_nan=False, default=dataclasses.asdict))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `rows` in aligned columns, without borders."""
    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    console = create_console()
    if not console.is_terminal:
        console.width = _NON_TERMINAL_WIDTH
    console.print(table)


def prompt_for_confirmation(prompt: str) -> bool:
    """Print `prompt` to standard error. Return True only if the reply is "y" or "yes" in any case."""
    print(f"{prompt} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")

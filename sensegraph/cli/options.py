"""Options that several commands share."""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

GraphOption = Annotated[str, typer.Option("--graph", metavar="NAME", help="The name of the graph.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
EncodingOption = Annotated[
    str, typer.Option(metavar="NAME", help="The encoding of the files, such as shift_jis.")
]
TextFieldOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="The column or field that contains the text. Repeatable."),
]
ContextOption = Annotated[
    Literal["sentence", "line", "paragraph", "document"] | None,
    typer.Option("--context", help="The unit of text within which words co-occur. A sentence by default."),
]
LevelOption = Annotated[
    Literal["coarse", "fine"], typer.Option(help="Coarse senses are homonyms; fine senses subdivide them.")
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Skip the confirmation prompt.")]


def join_option_values(values: Sequence[str] | None) -> str | None:
    """Return one comma-separated list from all occurrences of an option, or None if it is not given."""
    return ",".join(values) if values else None

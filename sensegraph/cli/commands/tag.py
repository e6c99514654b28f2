"""The commands `tag` and `label`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from sensegraph.cli.options import (
    ContextOption,
    EncodingOption,
    GraphOption,
    JsonOption,
    LevelOption,
    TextFieldOption,
    join_option_values,
)
from sensegraph.cli.printing import print_json
from sensegraph.errors import InputError
lazy from sensegraph.tagger_file.tagger import FileTagger, load_tagger
lazy from sensegraph.workflows.tag import label, write_tagged

commands = typer.Typer()

FastOption = Annotated[
    bool,
    typer.Option("--fast", help="Use classifiers that need no language model: faster, and less accurate."),
]
TaggerOption = Annotated[
    Path | None,
    typer.Option(
        "--tagger", metavar="FILE", help="An exported tagger to use instead of a graph. Needs no server."
    ),
]
ModelOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--model",
        metavar="DIRECTORY",
        help="With --tagger: a copy of the model directory that induced the senses. Repeatable.",
    ),
]


def _load_requested_tagger(path: Path | None, model_directories: list[Path] | None) -> FileTagger | None:
    if path is None and model_directories:
        raise InputError(
            "--model applies only with --tagger, since a graph records its models. Omit --model."
        )
    return None if path is None else load_tagger(path, model=model_directories or ())


@commands.command("tag")
def run_tag_command(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH…", help="Files and directories; - is standard input.")
    ] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="Text to tag. Repeatable.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The output file.")
    ] = None,
    output_format: Annotated[
        Literal["text", "jsonl", "conllu", "csv", "tsv"] | None,
        typer.Option(
            "--format",
            help="Default: text for standard output; FILE's suffix if conllu, csv or tsv; else jsonl.",
        ),
    ] = None,
    level: LevelOption = "coarse",
    fast: FastOption = False,
    context: ContextOption = None,
    text_field: TextFieldOption = None,
    encoding: EncodingOption = "utf-8",
    tagger_path: TaggerOption = None,
    model_directories: ModelOption = None,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Assign a sense and a confidence to each content word of running text.

    Example: sensegraph tag --text "She clicked the mouse."
    """
    if not paths and texts is None:
        if sys.stdin.isatty():
            raise InputError('No input to tag. Specify PATH or --text "…", or pipe text to standard input.')
        paths = [Path("-")]
    output = None if output == Path("-") else output
    if as_json and output is None and output_format is None:
        output_format = "jsonl"
    write_tagged(
        output,
        paths or (),
        texts=texts,
        form=output_format,
        level=level,
        fast=fast,
        context=context,
        text_field=join_option_values(text_field),
        encoding=encoding,
        graph=graph,
        tagger=_load_requested_tagger(tagger_path, model_directories),
    )


@commands.command("label")
def run_label_command(
    testsets: Annotated[
        list[Path], typer.Argument(metavar="TESTSET…", help="Files or directories of instances.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="KEY", help="The key file to write.")],
    level: LevelOption = "coarse",
    fast: FastOption = False,
    best_only: Annotated[bool, typer.Option("--best-only", help="Write one label per instance.")] = False,
    encoding: EncodingOption = "utf-8",
    tagger_path: TaggerOption = None,
    model_directories: ModelOption = None,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Label the instances of a test set, and write a key of weighted senses, best first."""
    report = label(
        testsets,
        output,
        level=level,
        fast=fast,
        best_only=best_only,
        encoding=encoding,
        graph=graph,
        tagger=_load_requested_tagger(tagger_path, model_directories),
    )
    if as_json:
        print_json({name: value for name, value in vars(report).items() if name != "key"})
    else:
        print(f"Labelled {report.labelled:,} of {report.instances:,} instances in {output}.")

"""`sensegraph match`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from sensegraph.cli.options import EncodingOption, GraphOption, JsonOption, LevelOption
from sensegraph.cli.printing import print_json, print_table
from sensegraph.utils.text import replace_control_characters
lazy from sensegraph.dictionary.matches import Match, rank_missing_senses
lazy from sensegraph.workflows.match import match

commands = typer.Typer()

_TABLE_KEYWORD_COUNT = 3
_MAX_DEFINITION_LENGTH = 60
_STATUS_TEXTS = {"name": "(a name)", "not_encoded": "(not encoded)"}


@commands.command("match")
def run_match(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[WORD]...", help="By default, all words in both the graph and the dictionary."
        ),
    ] = None,
    inventory: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A dictionary in DMLex JSON, or with the fields lemma, sense, definition and examples.",
        ),
    ] = None,
    level: LevelOption = "coarse",
    threshold: Annotated[
        float | None, typer.Option(metavar="X", help="A sense can be missing only below this similarity.")
    ] = None,
    examples: Annotated[int, typer.Option(metavar="N", min=0, help="Examples for each missing sense.")] = 3,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="The maximum number of senses to print. JSON has all.")
    ] = 25,
    define: Annotated[
        bool,
        typer.Option(
            "--define", help="Copy definitions to confidently matched senses without one, as one edit."
        ),
    ] = False,
    credit: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The dictionary's name, which follows each copied definition."),
    ] = None,
    encoding: EncodingOption = "utf-8",
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Align the induced senses with WordNet 3.1 or another dictionary, and list those that it lacks.

    Example: sensegraph match bank mouse
    """
    results = match(
        words or (),
        inventory=inventory,
        level=level,
        threshold=threshold,
        examples=examples,
        define=define,
        credit=credit,
        encoding=encoding,
        graph=graph,
    )
    if as_json:
        print_json(results)
        return
    if words:
        _print_other_senses([result for result in results if result.status != "missing"], limit)
    _print_missing_senses(results, limit)
    if define:
        _print_definition_count(results)


def _print_other_senses(results: list[Match], limit: int) -> None:
    if not results:
        return
    rows = [
        (
            result.label,
            f"{result.share:.0%}",
            ", ".join(result.words[:_TABLE_KEYWORD_COUNT]),
            f"{result.similarity:.2f}" if result.sense else "",
            _format_dictionary_sense(result),
        )
        for result in results[:limit]
    ]
    print_table(("label", "share", "words", "similarity", "dictionary sense"), rows)
    if len(results) > limit:
        print(f"{len(results) - limit:,} more are omitted.")
    print()


def _print_missing_senses(results: list[Match], limit: int) -> None:
    missing = rank_missing_senses(results)
    counts = Counter(result.status for result in results)
    print(f"{len(missing):,} of {len(missing) + counts['matched']:,} senses have no match in the dictionary.")
    if counts["name"]:
        print(f"Not counted, as names: {counts['name']:,}.")
    if labels := [result.label for result in results if result.unlisted_name]:
        listed_labels = ", ".join([*labels[:limit], *(["…"] if len(labels) > limit else [])])
        print(f"Names unlike those that the dictionary lists: {replace_control_characters(listed_labels)}")
    if counts["not_encoded"]:
        print(
            f"Not counted, as not encoded: {counts['not_encoded']:,}. "
            "`sensegraph cluster --words` finds the senses of such words."
        )
    for result in missing[:limit]:
        print()
        _print_missing_sense(result)
    if len(missing) > limit:
        print(f"\n{len(missing) - limit:,} more are omitted. Increase --limit to print them.")


def _print_definition_count(results: list[Match]) -> None:
    if defined_count := sum(result.defined for result in results):
        print(f"\nDefinitions copied: {defined_count:,}. `sensegraph edit undo` removes them.")
    elif any(result.confident for result in results):
        print(
            "\nNo definition was copied: the confident matches have one already, or the dictionary has none."
        )
    else:
        print("\nNo definition was copied: no match is confident. Only that of a word with a model can be.")


def _print_missing_sense(result: Match) -> None:
    heading = (
        f"{result.label}  ({result.share:.0%} of {result.count:,} occurrences)  {' · '.join(result.words)}"
    )
    print(replace_control_characters(heading))
    if result.nearest is not None:
        print(f"  Nearest, at {result.similarity:.2f}: {_format_nearest_sense(result)}")
    elif result.pos:
        print("  The dictionary does not have the word in this part of speech.")
    else:
        print("  The dictionary does not have the word.")
    for example in result.examples:
        text = replace_control_characters(example.text)
        print(f"    – {text[: example.start]}[{text[example.start : example.end]}]{text[example.end :]}")


def _format_dictionary_sense(result: Match) -> str:
    if result.unlisted_name:
        return "(an unlisted name)"
    return _STATUS_TEXTS.get(result.status) or _format_nearest_sense(result)


def _format_nearest_sense(result: Match) -> str:
    definition = result.definition or ""
    if len(definition) > _MAX_DEFINITION_LENGTH:
        definition = f"{definition[:_MAX_DEFINITION_LENGTH]}…"
    return replace_control_characters(f"{result.nearest} {definition}")

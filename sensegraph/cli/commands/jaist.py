"""`sensegraph jaist train | label | evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from sensegraph.cli.options import EncodingOption, GraphOption, JsonOption, join_option_values
from sensegraph.cli.printing import create_console, print_json, print_table
lazy from sensegraph.dictionary.jaist_evaluation import JaistEvaluation
lazy from sensegraph.dictionary.jaist_labeling import CandidateGroup
lazy from sensegraph.jaist.metrics import SenseScores, SubsetScores
lazy from sensegraph.workflows.jaist import jaist_evaluate, jaist_label, jaist_train

commands = typer.Typer()
jaist_commands = typer.Typer(
    help="Learn dictionary senses from tagged instances, and detect new senses.", no_args_is_help=True
)
commands.add_typer(jaist_commands, name="jaist")

_MAX_PRINTED_GROUP_COUNT = 5
_MAX_PRINTED_INSTANCE_COUNT = 4
_METRIC_COLUMNS = ("precision", "new: accuracy", "precision", "recall", "F1")


@jaist_commands.command("train")
def run_train_command(
    train: Annotated[list[Path], typer.Argument(help="Files of sense-tagged instances.")],
    inventory: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The dictionary: lemma, sense, definition, examples.")
    ] = None,
    gold: Annotated[
        Path | None, typer.Option(metavar="KEY", help="A gold key, if TRAIN has no senses.")
    ] = None,
    corpus: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Raw text; by default the training sentences. Repeatable."),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="A language code, such as de. Japanese and English are detected."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The hub name or directory of the language model for plus."),
    ] = None,
    no_model: Annotated[
        bool,
        typer.Option("--no-model", help="Train plus without a language model. Systems 1 to 3 use none."),
    ] = False,
    text_field: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The column or field of --corpus that holds the text. Repeatable."),
    ] = None,
    encoding: EncodingOption = "utf-8",
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Train JAIST-1, JAIST-2, JAIST-3 and plus, and store them in the graph.

    Example: sensegraph jaist train train.jsonl --inventory senses.jsonl --corpus texts/
    """
    report = jaist_train(
        train,
        inventory=inventory,
        gold=gold,
        corpus=corpus or (),
        language=language,
        model=model,
        use_model=not no_model,
        text_field=join_option_values(text_field),
        encoding=encoding,
        graph=graph,
    )
    if as_json:
        print_json(report)
        return
    print(
        f"Trained on {report.instances:,} instances of {report.words:,} words with {report.senses:,} senses, "
        f"and {report.corpus_tokens:,} tokens of raw text ({report.language}), in {report.seconds:.1f} s."
    )


@jaist_commands.command("label")
def run_label_command(
    test: Annotated[list[Path], typer.Argument(help="The instances to label.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="KEY", help="The key file to write.")],
    system: Annotated[str, typer.Option(metavar="1|2|3|plus", help="The system to label with.")] = "plus",
    all_features: Annotated[
        bool, typer.Option("--all-features", help="Ignore the genre tags of system 2's features.")
    ] = False,
    candidates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV or TSV file for all new-sense candidates.")
    ] = None,
    encoding: EncodingOption = "utf-8",
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Label each instance with a dictionary sense, or NEW.

    Example: sensegraph jaist label test.jsonl -o answers.key --candidates new.csv
    """
    report = jaist_label(
        test,
        output,
        system=system,
        all_features=all_features,
        candidates=candidates,
        encoding=encoding,
        graph=graph,
    )
    if as_json:
        print_json({name: value for name, value in vars(report).items() if name != "key"})
        return
    print(
        f"Labelled {report.labelled:,} of {report.instances:,} instances, {report.new:,} as NEW, in {output}."
    )
    _print_candidates(report.candidates)


def _print_candidates(groups: list[CandidateGroup]) -> None:
    console = create_console()
    for rank, group in enumerate(groups[:_MAX_PRINTED_GROUP_COUNT], 1):
        console.print(
            f"\nNew-sense candidate {rank}: {group.word}, {len(group.uses)} instances, "
            f"score {group.score:.1f}, nearest sense {group.nearest}",
            style="bold",
        )
        for instance in group.uses[:_MAX_PRINTED_INSTANCE_COUNT]:
            console.print(f"  {instance.text}")
    if len(groups) > _MAX_PRINTED_GROUP_COUNT:
        print(f"\n--candidates FILE lists all {len(groups):,} groups.")


@jaist_commands.command("evaluate")
def run_evaluate_command(
    key: Annotated[Path, typer.Argument(help="The predicted labels, in lines of: word instance-id sense")],
    gold: Annotated[Path, typer.Option(metavar="FILE", help="A gold key, or instances with their senses.")],
    per_word: Annotated[bool, typer.Option("--per-word", help="Print the scores of each word too.")] = False,
    encoding: EncodingOption = "utf-8",
    graph: Annotated[
        str | None, typer.Option(metavar="NAME", help="The trained graph, for the baseline and the clusters.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score senses and new-sense detection against the most-frequent-sense baseline.

    Example: sensegraph jaist evaluate answers.key --gold test.jsonl
    """
    result = jaist_evaluate(key, gold, encoding=encoding, graph=graph)
    if as_json:
        print_json(result)
        return
    if per_word:
        _print_subset_scores("word", result.per_word)
    if len(result.per_genre) > 1:
        _print_subset_scores("genre", result.per_genre)
    _print_summary(result)


def _print_summary(result: JaistEvaluation) -> None:
    scores_by_name = {"key": result, "most frequent sense": result.most_frequent_sense}
    print_table(
        ["", *_METRIC_COLUMNS], [[name, *_format_metrics(scores)] for name, scores in scores_by_name.items()]
    )
    detection = result.new_sense
    print(
        f"\nNEW: {detection.flagged:,} predicted, {detection.found:,} of them correct, "
        f"{detection.present:,} in the gold key."
    )
    print(f"Unanswered, counted as incorrect: {result.unanswered:,} of {result.instances:,} instances.")
    if result.unknown:
        print(f"Not in the gold key: {result.unknown:,} instances.")
    if result.most_frequent_in == "gold":
        print("The baseline was counted in the gold key. To use the training data, specify --graph.")
    if clusters := result.clusters:
        print(
            f"JAIST-1's clusters: purity {clusters.purity:.4f}, "
            f"inverse purity {clusters.inverse_purity:.4f}, F {clusters.f:.4f}."
        )


def _print_subset_scores(heading: str, scores_by_subset: dict[str, SubsetScores]) -> None:
    rows = [
        [name, scores.instances, f"{scores.most_frequent_sense.precision:.4f}", *_format_metrics(scores)]
        for name, scores in scores_by_subset.items()
    ]
    print_table([heading, "n", "MFS", *_METRIC_COLUMNS], rows)
    print()


def _format_metrics(scores: SenseScores) -> list[str]:
    detection = scores.new_sense
    metrics = (scores.precision, detection.accuracy, detection.precision, detection.recall, detection.f1)
    return [f"{metric:.4f}" for metric in metrics]

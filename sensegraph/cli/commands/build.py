"""The commands `load`, `prune`, `cluster` and `induce`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sensegraph.cli.options import (
    ContextOption,
    EncodingOption,
    GraphOption,
    JsonOption,
    TextFieldOption,
    join_option_values,
)
from sensegraph.cli.printing import print_json
lazy from sensegraph.cli.changes import format_changes
lazy from sensegraph.graph.ingest.load_report import LoadReport
lazy from sensegraph.methods.runner import ClusterReport
lazy from sensegraph.workflows.build import InduceReport, cluster, induce, load, prune

commands = typer.Typer()


def _create_option(panel: str, help_text: str, metavar: str | None = None, *flags: str) -> Any:
    return typer.Option(*flags, help=help_text, metavar=metavar, rich_help_panel=panel)


PathsArgument = Annotated[
    list[Path] | None, typer.Argument(metavar="PATH…", help="Files and directories; - is standard input.")
]
PresetOption = Annotated[
    Literal["jurgens"] | None,
    _create_option("Loading", "Use the settings of Jurgens 2011 as this graph's defaults."),
]
LanguageOption = Annotated[
    str | None, _create_option("Loading", "A code such as en (the default), de or ja.", "CODE")
]
TargetsOption = Annotated[
    list[Path] | None,
    _create_option(
        "Loading", "A word list or test set whose words are always in the vocabulary. Repeatable.", "FILE"
    ),
]
TermsOption = Annotated[
    list[Path] | None,
    _create_option("Loading", "Phrases, one per line, that become words of the graph. Repeatable.", "FILE"),
]
VocabularyOption = Annotated[
    int | None, _create_option("Loading", "The number of most frequent words to keep.", "N")
]
FloorOption = Annotated[
    int | None,
    _create_option("Loading", "The minimum co-occurrence count of a stored edge. 1 stores all.", "N"),
]
StopwordsOption = Annotated[
    list[Path] | None,
    _create_option("Loading", "Words to exclude, in addition to the built-in stop list. Repeatable.", "FILE"),
]
ReplaceStopwordsOption = Annotated[
    bool,
    _create_option(
        "Loading", "Use only --stopwords, and not the built-in stop list.", None, "--replace-stopwords"
    ),
]
ExcludeOption = Annotated[
    list[str] | None,
    _create_option("Loading", "Skip the files that match, in directories and archives. Repeatable.", "GLOB"),
]
MetadataOption = Annotated[
    Path | None,
    _create_option("Loading", "A table with a row of fields, such as date or author, for each file.", "FILE"),
]
FieldsOption = Annotated[
    list[str] | None,
    _create_option(
        "Loading",
        "Set a metadata field, such as corpus=news, for all text read. Repeatable.",
        "NAME=VALUE",
        "--field",
    ),
]
DateOrderOption = Annotated[
    Literal["dmy", "mdy"] | None,
    _create_option("Loading", "The order of day and month in ambiguous dates such as 01/02/2024."),
]
TauOption = Annotated[
    int | None, _create_option("Clustering", "The minimum weight of an edge used in clustering.", "N")
]
MethodOption = Annotated[
    Literal["contextual", "neighbourhoods", "links", "substitutes"] | None,
    _create_option(
        "Clustering",
        "Default: each word's method. In a new graph, contextual (jurgens: links).",
    ),
]
WordsOption = Annotated[
    list[str] | None,
    _create_option(
        "Clustering", "Cluster only these words; the others keep their senses. Repeatable.", "W,…"
    ),
]
SeedOption = Annotated[
    int, _create_option("Clustering", "The random seed. The same seed gives the same senses.", "N")
]
CutOption = Annotated[
    str | None,
    _create_option(
        "Clustering",
        "links: density (the default), auto, multilevel, similarity=X or merges=N.",
        "CUT",
        "--cut",
    ),
]
WeightedOption = Annotated[
    bool, _create_option("Clustering", "links: Tanimoto similarity on edge weights.", None, "--weighted")
]
SimilaritiesOption = Annotated[
    Literal["python", "cypher"] | None,
    _create_option("Clustering", "links: the implementation that computes the similarities."),
]
ModelOption = Annotated[
    str | None, _create_option("Clustering", "contextual, substitutes: a hub name or a directory.", "NAME")
]
MaxContextsOption = Annotated[
    int | None,
    _create_option("Clustering", "The maximum number of occurrences of each word to cluster.", "N"),
]
BudgetOption = Annotated[
    str | None,
    _create_option("Clustering", "contextual: the most tokens to encode. Default: 1,000,000.", "TOKENS|all"),
]
NoWordnetOption = Annotated[
    bool, _create_option("Clustering", "substitutes: learn nothing from WordNet.", None, "--no-wordnet")
]
SparkOption = Annotated[
    str | None,
    typer.Option(help="Run on this Spark master, such as spark://host:7077.", metavar="MASTER"),
]


@commands.command("induce")
def run_induce_command(
    typer_context: typer.Context,
    paths: PathsArgument,
    preset: PresetOption = None,
    language: LanguageOption = None,
    context: ContextOption = None,
    targets: TargetsOption = None,
    terms: TermsOption = None,
    vocabulary: VocabularyOption = None,
    floor: FloorOption = None,
    stopwords: StopwordsOption = None,
    replace_stopwords: ReplaceStopwordsOption = False,
    exclude: ExcludeOption = None,
    metadata: MetadataOption = None,
    fields: FieldsOption = None,
    date_order: DateOrderOption = None,
    text_field: TextFieldOption = None,
    encoding: EncodingOption = "utf-8",
    tau: TauOption = None,
    method: MethodOption = None,
    words: WordsOption = None,
    seed: SeedOption = 0,
    cut: CutOption = None,
    weighted: WeightedOption = False,
    similarities: SimilaritiesOption = None,
    model: ModelOption = None,
    max_contexts: MaxContextsOption = None,
    budget: BudgetOption = None,
    no_wordnet: NoWordnetOption = False,
    spark: SparkOption = None,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Induce the senses in a corpus: run load, prune and cluster.

    Example: sensegraph induce corpus/
    """
    report = induce(**_get_workflow_arguments(typer_context))
    if as_json:
        print_json(_flatten_induce_report(report))
    else:
        print(_format_load_report(report.load))
        print(_format_cluster_report(report.cluster))
        print("List the senses with `sensegraph senses`.")


@commands.command("load")
def run_load_command(
    typer_context: typer.Context,
    paths: PathsArgument = None,
    preset: PresetOption = None,
    language: LanguageOption = None,
    context: ContextOption = None,
    targets: TargetsOption = None,
    terms: TermsOption = None,
    vocabulary: VocabularyOption = None,
    floor: FloorOption = None,
    stopwords: StopwordsOption = None,
    replace_stopwords: ReplaceStopwordsOption = False,
    exclude: ExcludeOption = None,
    metadata: MetadataOption = None,
    fields: FieldsOption = None,
    date_order: DateOrderOption = None,
    text_field: TextFieldOption = None,
    encoding: EncodingOption = "utf-8",
    spark: SparkOption = None,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Add text to a graph. An edited file replaces its older version, and duplicate text is counted once.

    Without a PATH, it applies the options to the stored text, and finishes any interrupted counting.
    """
    report = load(**_get_workflow_arguments(typer_context))
    if as_json:
        print_json(report)
    else:
        print(_format_load_report(report))


@commands.command("prune")
def run_prune_command(
    tau: TauOption = None, graph: GraphOption = "default", as_json: JsonOption = False
) -> None:
    """Set τ, or without --tau reset it to the default. No edge is deleted."""
    report = prune(tau, graph=graph)
    if as_json:
        print_json(report)
    else:
        print(f"τ = {report.tau} keeps {report.edges:,} edges among {report.words:,} words.")


@commands.command("cluster")
def run_cluster_command(
    typer_context: typer.Context,
    method: MethodOption = None,
    words: WordsOption = None,
    seed: SeedOption = 0,
    cut: CutOption = None,
    weighted: WeightedOption = False,
    similarities: SimilaritiesOption = None,
    model: ModelOption = None,
    max_contexts: MaxContextsOption = None,
    budget: BudgetOption = None,
    no_wordnet: NoWordnetOption = False,
    spark: SparkOption = None,
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Induce the senses of a loaded graph's words."""
    report = cluster(**_get_workflow_arguments(typer_context))
    if as_json:
        print_json(report)
    else:
        print(_format_cluster_report(report))


def _get_workflow_arguments(typer_context: typer.Context) -> dict[str, Any]:
    """Return the options that are set, except --json. Their names are the workflow's keyword arguments."""
    return {
        name: join_option_values(value) if name in ("words", "text_field") else value
        for name, value in typer_context.params.items()
        if name != "as_json" and value not in (None, ()) and value is not False
    }


def _flatten_induce_report(report: InduceReport) -> dict[str, Any]:
    """Merge the load and cluster reports, resolving the keys that both have."""
    return {
        **dataclasses.asdict(report.load),
        **dataclasses.asdict(report.cluster),
        "tau": report.tau,
        "words": report.load.words,
        "words_with_senses": report.cluster.words,
        "seconds": report.load.seconds + report.cluster.seconds,
    }


def _format_load_report(report: LoadReport) -> str:
    return (
        f"The graph contains {report.contexts:,} contexts, {report.tokens:,} tokens, {report.words:,} words "
        f"and {report.edges:,} edges of weight {report.floor} or more ({report.seconds:.1f} s)."
    )


def _format_cluster_report(report: ClusterReport) -> str:
    density_clause = "" if report.density is None else f", at partition density {report.density:.4f}"
    encoding_clause = (
        f", and encoded {report.encoded_words:,} words in {report.encoded_tokens:,} tokens"
        if report.encoded_words
        else ""
    )
    subject = f"method{'s' if len(report.methods) > 1 else ''} {' and '.join(report.methods)}"
    unit = "communities" if "links" in report.methods else "coarse and fine senses"
    summary = (
        f"The {subject} found {report.communities:,} {unit} for {report.words:,} words"
        f"{density_clause}{encoding_clause} ({report.seconds:.1f} s)."
    )
    return "\n".join([summary, *format_changes(report.changes)])

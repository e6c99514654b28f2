"""The commands that score against a gold key: `evaluate` and `sweep`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.table import Column, Table

from sensegraph.cli.options import EncodingOption, GraphOption, JsonOption
from sensegraph.cli.printing import create_console, print_json, print_table
lazy from sensegraph.analysis.scores.scorer import Scores
lazy from sensegraph.evaluation.keys import Evaluation
lazy from sensegraph.evaluation.sweep import Correlation, Solution, Sweep
lazy from sensegraph.workflows.evaluate import evaluate, sweep

commands = typer.Typer()

_POS_NAMES = {"n": "nouns", "v": "verbs", "a": "adjectives", "r": "adverbs"}
_CONSOLE_WIDTH = 10_000  # Prevents a narrow terminal from truncating digits.


@commands.command("evaluate")
def run_evaluate(
    key: Annotated[Path, typer.Argument(help="The answers, in lines of: word instance-id label/weight …")],
    gold: Annotated[Path, typer.Option(metavar="FILE", help="A gold key, or instances with their senses.")],
    splits: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            help="A directory of mapping.N.key and test.N.key, for supervised recall. Repeatable.",
        ),
    ] = None,
    per_word: Annotated[bool, typer.Option("--per-word", help="Add the scores of each word.")] = False,
    encoding: EncodingOption = "utf-8",
    as_json: JsonOption = False,
) -> None:
    """Score a key and three baselines as the SemEval-2010 and SemEval-2013 scorers do.

    Example: sensegraph evaluate my.key --gold gold.key --splits splits/80_20
    """
    result = evaluate(key, gold, splits or (), encoding=encoding)
    if as_json:
        print_json({name: value for name, value in vars(result).items() if per_word or name != "per_word"})
        return
    if per_word:
        rows = [[word, *_format_scores(scores).values()] for word, scores in result.per_word.items()]
        _print_score_table(["word", *_format_scores(result)], rows)
    _print_summary(result)


def _print_summary(result: Evaluation) -> None:
    columns = {"key": _format_scores(result)}
    if any(scores.words < result.words for scores in result.by_pos.values()):
        columns |= {_POS_NAMES[pos]: _format_scores(scores) for pos, scores in result.by_pos.items()}
    columns |= {name.replace("_", " "): _format_scores(scores) for name, scores in result.baselines.items()}
    rows = [[measure, *(column[measure] for column in columns.values())] for measure in columns["key"]]
    _print_score_table(["", *columns], rows)
    print(f"Scores are percentages, from sensegraph {result.version}. The last three columns are baselines.")
    print(f"Unlabelled: {result.unlabelled:,} of the gold key's {result.instances:,} instances.")
    print(f"Unknown to the gold key: {result.unknown:,}.")
    if result.without_unknown:
        cells = _format_scores(result.without_unknown)
        print(f"Without them, fuzzy NMI is {cells['fuzzy NMI']} and fuzzy B-cubed {cells['fuzzy B-cubed']}.")


def _format_scores(scores: Scores) -> dict[str, str]:
    """Map each measure's display name to its formatted value."""
    measures = {
        "V-measure": scores.v_measure,
        "paired F": scores.paired_f,
        **{f"recall {name}": recall for name, recall in scores.recall_by_splits.items()},
        "fuzzy NMI": scores.fuzzy_nmi,
        "fuzzy B-cubed": scores.fuzzy_bcubed,
        "ARI": scores.ari,
        "purity": scores.purity,
        "inverse purity": scores.inverse_purity,
        "B-cubed precision": scores.bcubed_precision,
        "B-cubed recall": scores.bcubed_recall,
        "B-cubed F": scores.bcubed_f,
    }
    return {
        **{name: "-" if value is None else f"{100 * value:z.2f}" for name, value in measures.items()},
        "clusters": f"{scores.clusters:.1f}",
        "gold senses": f"{scores.senses:.1f}",
        "instances": f"{scores.instances:,}",
    }


def _print_score_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    score_columns = [Column(name, justify="right") for name in header[1:]]
    table = Table(header[0], *score_columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = create_console()
    console.width = _CONSOLE_WIDTH
    console.print(table, "")


@commands.command("sweep")
def run_sweep(
    testsets: Annotated[
        list[Path], typer.Argument(metavar="TESTSET", help="Files or directories of instances.")
    ],
    gold: Annotated[Path, typer.Option(metavar="FILE", help="A gold key, or instances with their senses.")],
    cut_count: Annotated[
        int, typer.Option("--cuts", metavar="N", help="The number of evenly spaced cuts to score.")
    ] = 5000,
    splits: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            help="A directory of mapping.N.key and test.N.key, for supervised recall. Repeatable.",
        ),
    ] = None,
    weighted: Annotated[
        bool, typer.Option("--weighted", help="Use Tanimoto similarity on the edge weights.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the figure, as .png, .svg or .pdf.")
    ] = None,
    encoding: EncodingOption = "utf-8",
    graph: GraphOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Score a test set at many cuts of the link dendrogram (Jurgens 2011). The graph is not modified.

    Example: sensegraph sweep test/ --gold gold.key --splits splits/80_20 --plot sweep.png
    """
    result = sweep(
        testsets,
        gold,
        splits or (),
        cuts=cut_count,
        weighted=weighted,
        plot=plot,
        encoding=encoding,
        graph=graph,
    )
    if as_json:
        print_json({name: value for name, value in vars(result).items() if name != "spreads"})
        return
    print(f"Scored {len(result.cuts):,} cuts ({result.seconds:.1f} s). Scores are percentages.\n")
    _print_solutions(result)
    _print_correlations(result)


def _print_solutions(result: Sweep) -> None:
    solutions = {"S_PD": result.density, "S_V *": result.best_v, "S_F *": result.best_f}
    columns = [_format_solution(solution) for solution in solutions.values()]
    rows = [[measure, *(column[measure] for column in columns)] for measure in columns[0]]
    print_table(["", *solutions], rows)
    print("* Selected with the gold key, so an upper bound. S_PD is the cut of highest partition density.\n")


def _print_correlations(result: Sweep) -> None:
    rows = [
        ("S_V *", "memberships, V-measure", *_format_correlation(result.correlations["v_measure"])),
        ("S_V *", "memberships, paired F", *_format_correlation(result.correlations["paired_f"])),
    ]
    for cut_label, cut_name in (("S_PD", "density"), ("S_V *", "best_v")):
        for measure, correlation in result.frequency[cut_name].items():
            variables = f"log frequency, log {measure.replace('_', ' ')}"
            rows.append((cut_label, variables, *_format_correlation(correlation)))
    print_table(["cut", "Pearson correlation", "r", "p", "words"], rows)


def _format_solution(solution: Solution) -> dict[str, str]:
    """Map each measure's display name to its formatted value."""
    scores = {"V-measure": solution.v_measure, "paired F": solution.paired_f}
    recalls = {f"recall {name}": recall or 0 for name, recall in solution.recall_by_splits.items()}
    return {
        **{name: f"{100 * score:.2f}" for name, score in (scores | recalls).items()},
        "merges": f"{solution.merges:,}",
        "partition density": f"{solution.density:.4f}",
        "communities": f"{solution.communities:,}",
        "mean memberships": f"{solution.memberships:.1f}",
    }


def _format_correlation(correlation: Correlation) -> tuple[str, str, str]:
    if correlation.r is None or correlation.p is None:
        return "-", "-", f"{correlation.n:,}"
    p_value = f"{correlation.p:.2g}" if correlation.p else "<1e-300"
    return f"{correlation.r:.3f}", p_value, f"{correlation.n:,}"

"""The public functions that score against a gold key. Only `sweep` needs a database."""

import time
from collections.abc import Mapping, Sequence

lazy import neo4j

from sensegraph.analysis.scores.scorer import Scorer
from sensegraph.core.records import Key
from sensegraph.evaluation.keys import Evaluation, evaluate_key, load_scorer
from sensegraph.loader.datasets.keys import read_key
from sensegraph.utils.files import PathLike, Paths, to_path_list
lazy from sensegraph.cypher.store import open_store
lazy from sensegraph.evaluation.sweep import Sweep, check_cut_count, run_sweep
lazy from sensegraph.evaluation.sweep_experiment import prepare_experiment
lazy from sensegraph.loader.datasets.instances import read_instances
lazy from sensegraph.output.sweep_plot import check_plot_path, write_plot


def evaluate(
    key: PathLike | Key, gold: PathLike | Key, splits: Sequence[PathLike] = (), *, encoding: str = "utf-8"
) -> Evaluation:
    """Score a key as the official scorers of SemEval-2010 and SemEval-2013 do, and by ARI and purity.

    Args:
        key: a key file, or a mapping from word to instance id to (label, weight) pairs.
        gold: a key in either form, or a file of instances with a `sense` field.
        splits: directories of `mapping.N.key` and `test.N.key` files, required for supervised recall.
        encoding: the encoding of all input files.
    """
    answer_key = key if isinstance(key, Mapping) else read_key(key, encoding)
    return evaluate_key(answer_key, load_scorer(gold, splits, encoding))


def scorer(gold: PathLike | Key, splits: Sequence[PathLike] = (), *, encoding: str = "utf-8") -> Scorer:
    """Read a gold key and its splits once, for repeated calls of `.score(key)`.

    The parameters are those of `evaluate`.
    """
    return load_scorer(gold, splits, encoding)


def sweep(
    testsets: Paths,
    gold: PathLike | Key,
    splits: Sequence[PathLike] = (),
    *,
    cuts: int = 5000,
    weighted: bool = False,
    plot: PathLike | None = None,
    encoding: str = "utf-8",
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> Sweep:
    """Score evenly spaced cuts, each as `cluster --cut merges=N`, `label` and `evaluate` would.

    The graph need not have senses, and is not modified.

    Args:
        testsets: files and directories of instances.
        gold: a key, or a file of instances with a `sense` field.
        splits: directories of `mapping.N.key` and `test.N.key` files, required for supervised recall.
        cuts: the number of cuts, from 1 to 100,000.
        weighted: use Tanimoto similarity on edge weights instead of Jaccard similarity.
        plot: a .png, .svg or .pdf file to write the figure to.
        encoding: the encoding of all input files.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    check_cut_count(cuts)
    test_paths = to_path_list(testsets)
    if plot is not None:
        check_plot_path(plot, test_paths if isinstance(gold, Mapping) else [*test_paths, gold], splits)
    start_time = time.perf_counter()
    scorer = load_scorer(gold, splits, encoding)
    instances = list(read_instances(test_paths, encoding))
    with open_store(graph, driver) as store:
        experiment = prepare_experiment(store, instances, scorer, weighted)
    result = run_sweep(experiment, cuts, start_time)
    if plot is not None:
        write_plot(result, plot)
    return result

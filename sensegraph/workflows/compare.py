"""The public function `compare`."""

import csv
from collections.abc import Iterable
from typing import cast

lazy import neo4j

from sensegraph.comparison.comparer import ComparisonRequest, run_comparison
from sensegraph.comparison.periods import Bins
from sensegraph.comparison.results import ChangeKind, Comparison
from sensegraph.core.records import Level
from sensegraph.cypher.store import open_store
from sensegraph.errors import InputError
from sensegraph.output.comparison_files import (
    PLOT_SUFFIXES,
    TABLE_SUFFIXES,
    check_output_path,
    write_comparison,
)
from sensegraph.utils.files import PathLike
lazy from sensegraph.comparison.saving import save_comparison
lazy from sensegraph.cypher.repositories.sources import read_sources
lazy from sensegraph.cypher.writer import Writer
lazy from sensegraph.graph.migration import open_migrated_writer
lazy from sensegraph.output.comparison_plot import write_comparison_plot

_DEFAULT_PANEL_COUNT = 6
_MAX_PANEL_COUNT = 24


def compare(
    words: str | Iterable[str] = (),
    *,
    by: str = "date",
    groups: str | Iterable[object] = (),
    bins: Bins | None = None,
    kind: ChangeKind = "meaning",
    level: Level = "coarse",
    sample: int | None = None,
    limit: int | None = None,
    plot: PathLike | None = None,
    output: PathLike | None = None,
    save: bool = False,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> Comparison:
    """Compare the senses of words between groups of documents. The result is ordered by descending score.

    Args:
        words: words, as for `senses`. Without any, all words that have enough data are ranked.
        by: "date", "source" or any metadata field.
        groups: the values to compare, or periods such as "1990-1999". A string is split at commas.
        bins: the number of periods, which get similar amounts of text, or the dates at which periods start.
        kind: "meaning", or "names" or "pos" to score the proportion of names or of each part of speech.
        level: whether the shares are those of "coarse" or "fine" senses.
        sample: the number of occurrences to which a small group's sample is raised. 0 adds none.
        limit: the maximum number of words to return.
        plot: an SVG, PNG or PDF file for a figure of the named words, or of the first in the ranking.
        output: a CSV, TSV or JSON file for the result.
        save: store the result in the graph, for the Browser queries. Otherwise the graph is not modified.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    if limit is not None and limit < 1:
        raise InputError(f"--limit is {limit}. It must be 1 or more.")
    if save and kind != "meaning":
        raise InputError(f"--save stores only changes of meaning, but --kind is {kind!r}. Omit one of them.")
    group_names = next(csv.reader([groups], skipinitialspace=True), []) if isinstance(groups, str) else groups
    request = ComparisonRequest(
        words=[words] if isinstance(words, str) else list(words),
        field=by,
        group_names=[str(name).strip() for name in group_names],
        bins=bins,
        kind=kind,
        level=level,
        sample_size=sample,
    )
    with open_migrated_writer(graph, driver) if save else open_store(graph, driver) as store:
        for option, path, suffixes in (("--plot", plot, PLOT_SUFFIXES), ("--output", output, TABLE_SUFFIXES)):
            if path is not None:
                source_paths = [source.name for source in read_sources(store).values() if source.is_file]
                check_output_path(option, path, suffixes, source_paths)
        comparison = run_comparison(store, request)
        if save:
            save_comparison(cast("Writer", store), comparison, is_ranking=not request.words)
    del comparison[limit or len(comparison) :]
    if output is not None:
        write_comparison(comparison, output)
    if plot is not None:
        write_comparison_plot(
            comparison, plot, _MAX_PANEL_COUNT if request.words or limit else _DEFAULT_PANEL_COUNT
        )
    return comparison

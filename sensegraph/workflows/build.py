"""Public functions that build a graph: `load`, `prune`, `cluster` and `induce`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

lazy import neo4j

from sensegraph.core.records import ContextUnit, MethodName
from sensegraph.cypher.metadata import read_metadata
from sensegraph.editing.history import warn_of_inactive_edits
from sensegraph.editing.replay import replay_edits
from sensegraph.engines.factory import open_engine
from sensegraph.graph.ingest.load_report import LoadReport
from sensegraph.graph.ingest.load_request import apply_doc_language, create_load_request
from sensegraph.graph.ingest.loading import load_sources
from sensegraph.graph.migration import open_migrated_writer
from sensegraph.graph.threshold import PruneReport, apply_tau
from sensegraph.loader.datasets.field_assignments import FieldAssignments
from sensegraph.loader.dates import DateOrder
from sensegraph.loader.formats.tables.objects import Texts
from sensegraph.loader.languages import get_language
from sensegraph.methods.assignment import create_cluster_request
from sensegraph.methods.runner import ClusterReport, prepare_methods, run_clustering
from sensegraph.utils.files import PathLike, Paths

_METHOD_OPTION_NAMES = ("cut", "weighted", "similarities", "model", "max_contexts", "budget", "no_wordnet")


@dataclass
class InduceReport:
    load: LoadReport
    tau: int
    cluster: ClusterReport


def load(
    paths: Paths = (),
    *,
    texts: Texts | None = None,
    preset: Literal["jurgens"] | None = None,
    language: str | None = None,
    context: ContextUnit | None = None,
    targets: Paths = (),
    terms: Paths = (),
    vocabulary: int | None = None,
    floor: int | None = None,
    stopwords: Paths | None = None,
    replace_stopwords: bool = False,
    exclude: str | Sequence[str] = (),
    metadata: PathLike | None = None,
    fields: FieldAssignments = (),
    date_order: DateOrder | None = None,
    text_field: str | None = None,
    encoding: str = "utf-8",
    spark: str | None = None,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> LoadReport:
    """Add text to a graph, which is created if it does not exist.

    A file replaces the stored version with its path, and duplicate text is counted once.
    Repeating an interrupted load finishes it.
    The options from `preset` to `replace_stopwords` are stored, and apply to later loads too.

    Args:
        paths: files and directories; "-" is standard input.
        texts: a string, strings, dict records, a pandas DataFrame or Series, or spaCy Docs, which keep their
            tokens, lemmas, parts of speech and sentences.
        preset: "jurgens" for the settings of Jurgens 2011.
        language: a code such as "en", "de" or "ja". By default that of the Docs, or else "en".
        context: the unit of text within which words co-occur; a sentence by default.
        targets: word lists or test sets whose words are in the vocabulary at any frequency.
        terms: lists of phrases, such as "interest rate", that become words. They add to earlier terms.
        vocabulary: the number of most frequent words to keep.
        floor: the minimum co-occurrence count of a stored edge.
        stopwords: files of words to exclude, in addition to the built-in stop list.
        replace_stopwords: use only `stopwords`, and not the built-in stop list.
        exclude: glob patterns of the files to skip in directories and archives.
        metadata: a table with a row of fields for each file. Without `paths`, it applies to the stored files.
        fields: metadata for all the text of this call, such as {"corpus": "news"} or "corpus=news".
        date_order: "dmy" or "mdy", for dates such as 01/02/2024 whose file does not show the order.
        text_field: the column or field that holds the text.
        encoding: the encoding of all input files.
        spark: a Spark master, such as "spark://host:7077", to tokenize and count on.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    request = create_load_request(locals())
    with open_engine(spark) as engine, open_migrated_writer(graph, driver) as writer:
        report, _ = load_sources(writer, engine, apply_doc_language(request, read_metadata(writer)))
        warn_of_inactive_edits(writer)
        return report


def prune(
    tau: int | None = None, *, graph: str = "default", driver: neo4j.Driver | None = None
) -> PruneReport:
    """Set τ, the minimum weight of an edge that clustering uses. Nothing is deleted.

    Args:
        tau: the new τ, or None for the graph's default. Below an automatic floor, the missing edges are
            counted from the stored text.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_migrated_writer(graph, driver) as writer:
        return apply_tau(writer, tau)


def cluster(
    *,
    method: MethodName | None = None,
    words: Sequence[str] | None = None,
    seed: int = 0,
    cut: str | None = None,
    weighted: bool = False,
    similarities: Literal["python", "cypher"] | None = None,
    model: str | None = None,
    max_contexts: int | None = None,
    budget: int | str | None = None,
    no_wordnet: bool = False,
    spark: str | None = None,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> ClusterReport:
    """Find the senses of a loaded graph's words.

    Readers see the old senses until all the new ones are stored. Repeating an interrupted run resumes it.

    Args:
        method: by default each word keeps its method and model, and a new word gets those of most words.
            A graph without senses gets "contextual", or "links" under the jurgens preset.
        words: cluster only these words, which need not be in the vocabulary. Others keep their senses.
            A phrase becomes a term.
        seed: the random seed. The same seed gives the same senses.
        cut: for links, "density" (the default), "auto", "multilevel", "similarity=X" or "merges=N".
        weighted: for links, use Tanimoto similarity on edge weights instead of Jaccard similarity.
        similarities: for links, whether Python or Neo4j computes the similarities of neighbourhoods.
        model: for contextual and substitutes, a hub name or a directory.
        max_contexts: except for links, the maximum occurrence count to cluster per word.
        budget: for contextual, the maximum number of tokens to encode, or "all".
        no_wordnet: for substitutes, compare hidden states without the metric learnt from WordNet's examples.
        spark: for contextual and neighbourhoods, a Spark master, such as "spark://host:7077", to cluster on.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    options = _select_method_options(locals())
    request = create_cluster_request(method, options, words, seed)
    with open_engine(spark) as engine, open_migrated_writer(graph, driver) as writer:
        report = run_clustering(writer, engine, request, replay_edits)
        warn_of_inactive_edits(writer)
        return report


def induce(
    paths: Paths = (),
    *,
    texts: Texts | None = None,
    preset: Literal["jurgens"] | None = None,
    language: str | None = None,
    context: ContextUnit | None = None,
    targets: Paths = (),
    terms: Paths = (),
    vocabulary: int | None = None,
    floor: int | None = None,
    stopwords: Paths | None = None,
    replace_stopwords: bool = False,
    exclude: str | Sequence[str] = (),
    metadata: PathLike | None = None,
    fields: FieldAssignments = (),
    date_order: DateOrder | None = None,
    text_field: str | None = None,
    encoding: str = "utf-8",
    tau: int | None = None,
    method: MethodName | None = None,
    words: Sequence[str] | None = None,
    seed: int = 0,
    cut: str | None = None,
    weighted: bool = False,
    similarities: Literal["python", "cypher"] | None = None,
    model: str | None = None,
    max_contexts: int | None = None,
    budget: int | str | None = None,
    no_wordnet: bool = False,
    spark: str | None = None,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> InduceReport:
    """Run `load`, `prune` and `cluster`. All options are validated before any text is stored.

    The parameters from `paths` to `encoding` are those of `load`, `tau` is that of `prune`, and the rest are
    those of `cluster`. Without `tau`, the graph keeps its τ.
    """
    load_request = create_load_request(locals())
    options = _select_method_options(locals())
    with open_engine(spark) as engine, open_migrated_writer(graph, driver) as writer:
        stored_metadata = read_metadata(writer)
        load_request = apply_doc_language(load_request, stored_metadata)
        cluster_request = create_cluster_request(method, options, words, seed)
        expected_metadata = replace(
            stored_metadata,
            preset=preset or stored_metadata.preset,
            language=get_language(load_request.language or stored_metadata.language).code,
        )
        prepare_methods(writer, expected_metadata, cluster_request)
        load_report, corpus = load_sources(writer, engine, load_request, pending_tau=tau)
        if tau:
            apply_tau(writer, tau)
        cluster_report = run_clustering(writer, engine, cluster_request, replay_edits, corpus)
        warn_of_inactive_edits(writer)
        return InduceReport(load_report, read_metadata(writer).tau, cluster_report)


def _select_method_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in _METHOD_OPTION_NAMES}

"""Public functions that read senses.

The imports that `senses` does not need are lazy, because they would add to the start-up time of its command.
"""

lazy import neo4j
lazy import pandas as pd
lazy import py2neo

from sensegraph.core.entries import Entries, Entry
from sensegraph.core.records import Level
from sensegraph.cypher.repositories.senses import read_with_retry
from sensegraph.cypher.store import open_store
from sensegraph.entries.building import read_ambiguous_entries
from sensegraph.entries.legacy_words import read_current_or_legacy_entry
lazy from sensegraph.cypher.py2neo_graph import to_subgraph
lazy from sensegraph.graph.networks import Edge, Node, read_word_network
lazy from sensegraph.output.diagram.svg import Picture, draw_word_diagram
lazy from sensegraph.output.tables import InventoryRow, read_inventory_rows
lazy from sensegraph.tagging.concordance import (
    ConcordanceLine,
    ConcordanceOptions,
    read_concordance_lines,
    to_table,
)
lazy from sensegraph.tagging.line_filters import WhereArgument


def senses(
    word: str,
    *,
    level: Level = "coarse",
    examples: int = 3,
    exact: bool = False,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> Entry:
    """Return the senses of a word, in descending order of frequency.

    Args:
        word: a lemma or an inflected form. A suffix, as in "book.v", selects one part of speech.
            An ambiguous form gives its most frequent headword in the corpus, and the others in `see_also`.
            A current or retired label gives its word.
        level: "coarse" or "fine" senses. The label of a fine sense implies "fine".
        examples: the maximum number of examples per sense.
        exact: take `word` as a headword, so that "saw" is never a form of "see".
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store:
        return read_current_or_legacy_entry(store, word, level, examples, exact)


def ambiguous_words(
    limit: int = 25, *, level: Level = "coarse", graph: str = "default", driver: neo4j.Driver | None = None
) -> Entries:
    """Return the entries of the words with the highest ambiguity scores, without examples.

    Args:
        limit: the maximum number of words.
        level: "coarse" or "fine" senses.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store:
        return read_ambiguous_entries(store, limit, level)


def concordance(
    word: str,
    *,
    level: Level = "coarse",
    where: WhereArgument | None = None,
    collocate: str | None = None,
    limit: int | None = None,
    fast: bool = False,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> pd.DataFrame:
    """Return the occurrences of a word or a sense, ordered by sense and descending score.

    The column `occurrence` has the ids that edits take. Each metadata field is a further column.

    Args:
        word: a word, as for `senses`, or the label of a sense.
        level: "coarse" or "fine" senses. A label implies its own level.
        where: conditions on metadata, such as "genre=news" or {"date": "1990..1999", "party": ["A", "B"]}.
        collocate: keep the lines that have this word within five tokens.
        limit: the maximum number of lines. They are a sample from the whole corpus.
        fast: tag the occurrences outside the stored sample without the language model.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    options = ConcordanceOptions(where, collocate, limit, fast)
    columns, rows = to_table(read_concordance(word, level, options, graph, driver))
    return pd.DataFrame(rows, columns=columns)


def read_concordance(
    word: str, level: Level, options: ConcordanceOptions, graph: str, driver: neo4j.Driver | None = None
) -> list[ConcordanceLine]:
    """Return the rows of `concordance` without importing pandas."""
    with open_store(graph, driver) as store:
        return read_concordance_lines(store, word, level, options)


def sense_inventory(
    *, level: Level = "coarse", graph: str = "default", driver: neo4j.Driver | None = None
) -> pd.DataFrame:
    """Return one row for each sense of each word, with its keywords and its most typical example.

    Args:
        level: "coarse" or "fine" senses.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store:
        return pd.DataFrame(read_inventory_rows(store, level), columns=InventoryRow._fields)


def picture(
    word: str,
    *,
    level: Level = "coarse",
    width: int = 960,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> Picture:
    """Draw the diagram of a word with its most frequent senses, at most eight, in distinct colours.

    Args:
        word: a word, as for `senses`.
        level: "coarse" or "fine" senses.
        width: the width in pixels, from 280 to 4000. A narrow diagram contains fewer senses.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store:
        return draw_word_diagram(store, word, level, width)


def subgraph(
    word: str, *, level: Level = "coarse", graph: str = "default", driver: neo4j.Driver | None = None
) -> py2neo.Subgraph:
    """Return a word, its senses and their members as a py2neo Subgraph.

    The result is a copy that is not bound to a database. It requires the extra `sensegraph[py2neo]`.

    Args:
        word: a word, as for `senses`.
        level: "coarse" or "fine" senses. Fine senses are returned with their coarse parents.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store:
        elements = read_with_retry(store, lambda metadata: read_word_network(store, metadata, word, level))
    nodes = (element for element in elements if isinstance(element, Node))
    edges = (element for element in elements if isinstance(element, Edge))
    return to_subgraph(nodes, edges)

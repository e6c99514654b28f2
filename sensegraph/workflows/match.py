"""The public function `match`."""

from collections.abc import Sequence

lazy import neo4j

from sensegraph.core.records import Level
from sensegraph.core.validation import check_level
from sensegraph.cypher.repositories.senses import read_with_retry
from sensegraph.cypher.store import open_store
from sensegraph.dictionary.dictionaries import InventorySource, open_dictionary
from sensegraph.dictionary.matches import Match
from sensegraph.dictionary.matching import DEFAULT_SIMILARITY_THRESHOLD, MatchRequest, match_senses
from sensegraph.errors import InputError
lazy from sensegraph.dictionary.definitions import fill_definitions


def match(
    words: Sequence[str] = (),
    *,
    inventory: InventorySource = None,
    level: Level = "coarse",
    threshold: float | None = None,
    examples: int = 3,
    define: bool = False,
    credit: str | None = None,
    encoding: str = "utf-8",
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> list[Match]:
    """Match each induced sense to a dictionary sense of its word.

    A sense is missing if its similarity to each of the word's dictionary senses is below `threshold`. Without
    a model, it must also be topical and cover 5% of its word. Names and unencoded words are never missing.

    Args:
        words: the words to match, such as "bank" or "book.v"; by default, all that are in both the graph and
            the dictionary.
        inventory: the dictionary, as a table, a DMLex JSON file or records; WordNet 3.1 by default.
        level: "coarse" or "fine".
        threshold: a similarity from -1 to 1; 0.33 by default.
        examples: the number of example occurrences for each missing sense.
        define: give each sense without a definition that of its confident match, as one edit.
        credit: the name of the dictionary, which follows each such definition. By default it is the
            DMLex title or the file name.
        encoding: the encoding of the `inventory` file.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    check_level(level)
    if threshold is None:
        threshold = DEFAULT_SIMILARITY_THRESHOLD
    if not -1 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold}. It is a similarity, so it must be from -1 to 1.")
    request = MatchRequest(open_dictionary(inventory, encoding), level, threshold, max(examples, 0))
    credit = (credit or "").strip() or request.dictionary.name
    if define:
        _check_define_options(level, credit)
    queries = [words] if isinstance(words, str) else list(dict.fromkeys(words))
    with open_store(graph, driver) as store:
        matches = read_with_retry(store, lambda metadata: match_senses(store, metadata, request, queries))
        if define:
            fill_definitions(store, matches, credit)
    return matches


def _check_define_options(level: Level, credit: str) -> None:
    if level != "coarse":
        raise InputError(f"--level is {level!r}, but only coarse senses have definitions. Omit --level.")
    if not credit:
        raise InputError("`credit` is empty, and `inventory` has no file name. Pass the dictionary's name.")

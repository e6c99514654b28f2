"""Selection of the query that `browse` opens in Neo4j Browser."""

from sensegraph.core.records import Level
from sensegraph.cypher.browser import load_pack_queries
from sensegraph.cypher.metadata import require_graph
from sensegraph.cypher.repositories.jaist import JaistModelHeader, find_model, read_trained_words
from sensegraph.cypher.repositories.senses import read_ambiguous_keys, require_senses
from sensegraph.cypher.store import Store
from sensegraph.errors import UnknownWordError
from sensegraph.graph.lookup import find_word

_MAX_SUGGESTION_COUNT = 8


def build_browser_query(store: Store, word: str | None, level: Level) -> str:
    """Return the Cypher text that displays `word`, or the most ambiguous word if `word` is None."""
    query_name, word_key = _select_pack_query(store, word)
    parameters = {"graph": store.graph, "word": word_key, "level": level}
    return load_pack_queries()[query_name].inline_parameters(parameters)


def _select_pack_query(store: Store, word: str | None) -> tuple[str, str]:
    """Return the name of the pack query that matches the graph's content, and the key of the word."""
    if not require_graph(store).generation and (model := find_model(store)):
        return "jaist-clusters", _find_jaist_word(store, model, word)
    metadata = require_senses(store)
    if word is not None:
        return "senses", find_word(store, metadata, word, []).key
    if ambiguous_keys := read_ambiguous_keys(store, 1):
        return "senses", ambiguous_keys[0]
    return "most-senses", ""


def _find_jaist_word(store: Store, model: JaistModelHeader, word: str | None) -> str:
    """Return the first trained word that equals `word`, with or without its part-of-speech suffix."""
    word_names = list(read_trained_words(store, model))
    for name in word_names:
        if word in (None, name, name.rpartition(".")[0]):
            return name
    raise UnknownWordError(
        f"The JAIST model in graph {store.graph!r} has no word {word!r}. Specify one of its "
        f"{len(word_names)} words, such as {', '.join(word_names[:_MAX_SUGGESTION_COUNT])}."
    )

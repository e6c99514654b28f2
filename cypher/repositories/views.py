"""Read queries for diagrams, explorer pages and exports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sensegraph.cypher.store import Store

#: The names of two words, and the strength of their association.
type Link = tuple[str, str, float]

_WORD_BATCH_SIZE = 2000


def find_completions(store: Store, prefix: str, limit: int) -> list[str]:
    """Return the names of words with senses whose name or key has the folded `prefix`, by frequency."""
    return [row["name"] for row in store.read_records("views.find_completions", prefix=prefix, limit=limit)]


def read_member_links(
    store: Store, key: str, names_by_label: Mapping[str, Sequence[str]], tau: int
) -> dict[str, list[Link]]:
    """Return the edges among the named members of each sense of a word, weighted by the Ochiai index."""
    senses = [{"label": label, "words": list(names)} for label, names in names_by_label.items()]
    rows = store.read_records("views.read_member_links", key=key, senses=senses, tau=tau)
    return {label: sorted(map(tuple, links)) for label, links in rows}


def read_word_names(store: Store, keys: Iterable[str]) -> Iterator[tuple[str, str, int]]:
    """Yield the key, name and occurrence count of each word."""
    return store.stream_records("views.read_word_names", _WORD_BATCH_SIZE, keys=list(keys))


def read_edges_among(store: Store, keys: Sequence[str], tau: int) -> Iterator[tuple[str, str, int]]:
    """Yield each edge of weight `tau` or more that has both ends among `keys`."""
    key_set = set(keys)
    rows = store.stream_records("words.read_neighbourhoods", _WORD_BATCH_SIZE, tau=tau, keys=keys)
    for key, neighbours, weights in rows:
        edges = zip(neighbours, weights, strict=True)
        yield from ((key, neighbour, weight) for neighbour, weight in edges if neighbour in key_set)

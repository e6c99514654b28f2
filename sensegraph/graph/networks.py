"""Words and senses as plain nodes and edges, for GraphML and py2neo."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sensegraph.core.records import Level
from sensegraph.core.senses import Sense, Word, format_sense_name
from sensegraph.core.validation import check_level
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_memberships, read_senses
from sensegraph.cypher.repositories.views import read_edges_among, read_word_names
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import Store
from sensegraph.graph.lookup import find_word

_WORD_BATCH_SIZE = 1000
_WORD_ID_PREFIX = "word:"
_SENSE_ID_PREFIX = "sense:"


class Node(NamedTuple):
    id: str
    label: str
    properties: dict[str, Any]


class Edge(NamedTuple):
    start: str
    end: str
    type: str
    properties: dict[str, Any]


def read_word_network(store: Store, metadata: GraphMetadata, query: str, level: Level) -> list[Node | Edge]:
    """Return one word, its senses and their members. A node precedes its edges."""
    word = find_word(store, metadata, query, ["keywords"])
    elements = list(_read_sense_elements(store, [word], level, set()))
    memberships = (edge for edge in elements if isinstance(edge, Edge) and edge.type == "MEMBER_OF")
    keys = {word.key, *(edge.start.removeprefix(_WORD_ID_PREFIX) for edge in memberships)}
    return [*_create_word_nodes(read_word_names(store, sorted(keys))), *elements]


def read_full_network(store: Store, level: Level) -> Iterator[Node | Edge]:
    """Yield every word and sense. A node precedes its edges."""
    keys, names, counts = read_words(store)
    yield from _create_word_nodes(zip(keys, names, counts.tolist(), strict=True))
    visited_ids: set[int] = set()
    for batch in itertools.batched(keys, _WORD_BATCH_SIZE, strict=False):
        yield from _read_sense_elements(
            store, read_senses(store, batch, ["keywords"]).values(), level, visited_ids
        )


def append_cooccurrences(
    store: Store, metadata: GraphMetadata, elements: Iterable[Node | Edge]
) -> Iterator[Node | Edge]:
    """Yield `elements`, and then the edges of weight τ or more among their words."""
    keys = []
    for element in elements:
        if isinstance(element, Node) and element.label == "Word":
            keys.append(element.id.removeprefix(_WORD_ID_PREFIX))
        yield element
    for start_key, end_key, weight in read_edges_among(store, keys, metadata.tau):
        yield Edge(_WORD_ID_PREFIX + start_key, _WORD_ID_PREFIX + end_key, "CO_OCCURS", {"weight": weight})


def _create_word_nodes(words: Iterable[tuple[str, str, int]]) -> Iterator[Node]:
    for key, name, count in words:
        yield Node(_WORD_ID_PREFIX + key, "Word", {"key": key, "name": name, "count": count})


def _read_sense_elements(
    store: Store, words: Iterable[Word], level: Level, visited_ids: set[int]
) -> Iterator[Node | Edge]:
    """`visited_ids` holds the communities yielded earlier, since words share link communities."""
    check_level(level)
    new_senses = []
    for word in words:
        senses = word.get_senses(level)
        for sense in dict.fromkeys([*(sense.parent for sense in senses if sense.parent), *senses]):
            if sense.community.id not in visited_ids:
                visited_ids.add(sense.community.id)
                new_senses.append(sense)
                yield from _create_community_elements(sense)
            properties = {"label": sense.label, "share": sense.share, "pos": sense.pos or None}
            yield Edge(
                _WORD_ID_PREFIX + word.key, _format_sense_id(sense.community.id), "HAS_SENSE", properties
            )
    for community_id, key, weight in read_memberships(store, new_senses):
        yield Edge(_WORD_ID_PREFIX + key, _format_sense_id(community_id), "MEMBER_OF", {"weight": weight})


def _create_community_elements(sense: Sense) -> Iterator[Node | Edge]:
    node_id = _format_sense_id(sense.community.id)
    keywords = sense.community.keywords
    yield Node(
        node_id,
        "Community",
        {"name": sense.given_name or format_sense_name(keywords), "words": keywords, "level": sense.level},
    )
    if sense.parent:
        yield Edge(node_id, _format_sense_id(sense.parent.community.id), "PART_OF", {})


def _format_sense_id(community_id: int) -> str:
    return f"{_SENSE_ID_PREFIX}{community_id}"

"""The public function `demo`: induction and tagging on a small, freely licensed corpus."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

lazy import neo4j

from sensegraph.core.entries import Entry
from sensegraph.loader.datasets.wordnet import load_wordnet_synsets
from sensegraph.tagging.text import TaggedContext
from sensegraph.utils.files import get_cache_directory
from sensegraph.workflows.build import induce
from sensegraph.workflows.query import senses
from sensegraph.workflows.tag import tag

_EXAMPLE_WORDS = ("bass", "bat", "pitch", "spring")
_WORD_PATTERN = re.compile(rf"\b(?:{'|'.join(_EXAMPLE_WORDS)})s?\b", re.IGNORECASE)
# A sample of the other synsets gives the graph a general vocabulary. Loading all would take half a minute.
_SYNSET_STRIDE = 20
_EXAMPLE_SENTENCES = (
    "Bats and mice wake up in the spring.",
    "He swung the bat and missed the first pitch.",
    "He sings bass, the voice with the lowest pitch.",
)


@dataclass
class Demo:
    graph: str
    entries: list[Entry]
    tagged: list[TaggedContext]


def demo(*, graph: str = "demo", driver: neo4j.Driver | None = None) -> Demo:
    """Induce the senses of four words from WordNet's glosses, look them up, and tag three sentences.

    The corpus is plain definitions and example sentences. WordNet's own senses are not used.

    Args:
        graph: the name of the graph to create.
        driver: an open connection to use instead of the configured server.
    """
    corpus_path = get_cache_directory() / "wordnet.txt"  # Examples cite the name of their file.
    corpus_path.write_text("".join(f"{text}\n" for text in _iter_gloss_texts()), "utf-8")
    induce(corpus_path, context="line", method="contextual", words=_EXAMPLE_WORDS, graph=graph, driver=driver)
    entries = [senses(f"{word}.n", examples=2, graph=graph, driver=driver) for word in _EXAMPLE_WORDS]
    return Demo(graph, entries, list(tag(texts=_EXAMPLE_SENTENCES, graph=graph, driver=driver)))


def _iter_gloss_texts() -> Iterator[str]:
    """Yield the definition and the examples of each synset that mentions an example word or is sampled."""
    for index, synset in enumerate(load_wordnet_synsets()):
        if index % _SYNSET_STRIDE == 0 or _WORD_PATTERN.search(synset.gloss):
            yield from (synset.definition, *synset.examples)

"""A linear map from a word's hidden state to an embedding of its definition, fitted on WordNet's examples.

A hidden state also encodes syntax and inflection. The regression keeps the directions in which the examples
of one word differ as their definitions do, and those serve for words that WordNet lacks too.
"""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.clustering.partitions import sum_by_cluster
from sensegraph.analysis.embeddings.weighting import compute_sif_weights
from sensegraph.analysis.encoder.model import Encoder
from sensegraph.analysis.encoder.outputs import TargetSpan
from sensegraph.analysis.encoder.targets import encode_states
from sensegraph.analysis.linalg import normalize_rows
from sensegraph.loader.datasets.wordnet import load_wordnet_synsets
from sensegraph.loader.datasets.wordnet_files import Synset
from sensegraph.loader.languages import get_language
from sensegraph.utils.files import write_atomically
from sensegraph.utils.progress import logger, track_progress

# Rename it when the fit changes.
_FILE_NAME = "gloss_projection_1.npy"
_WORD_PATTERN = re.compile(r"[A-Za-z]+")
# The ridge penalty, as a multiple of the states' mean variance.
_RIDGE_PENALTY = 1.5


class GlossedExample(NamedTuple):
    """`gloss_words` are the words of the synonyms and definitions of its synset and its hypernyms."""

    span: TargetSpan
    synset_id: str
    gloss_words: list[str]


def load_gloss_projection(encoder: Encoder) -> NDArray[np.float32]:
    """Return the (encoder.dimension, embedding_dimension) map. It is fitted once, and kept with the model."""
    path = encoder.directory / _FILE_NAME
    if not path.is_file():
        synsets = load_wordnet_synsets()
        logger.info("Fitting the model to WordNet's examples. This happens once, and takes a few minutes.")
        with track_progress("Encoding WordNet's examples"):
            projection = fit_gloss_projection(encoder, collect_examples(synsets))
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            np.save(file, projection)
    return np.asarray(np.load(path))


def collect_examples(synsets: Sequence[Synset]) -> list[list[GlossedExample]]:
    """Return the examples of each noun and verb that has examples in several synsets."""
    examples_by_lexeme = defaultdict(list)
    for lexeme, example in _iter_examples(synsets):
        examples_by_lexeme[lexeme].append(example)
    return [
        examples
        for examples in examples_by_lexeme.values()
        if len({example.synset_id for example in examples}) > 1
    ]


def fit_gloss_projection(encoder: Encoder, groups: list[list[GlossedExample]]) -> NDArray[np.float32]:
    """Fit by ridge regression. Centring both sides within each of `groups` removes the word itself."""
    examples = [example for group in groups for example in group]
    group_ids = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    states, glosses = (
        vectors - (sum_by_cluster(vectors, group_ids) / np.bincount(group_ids)[:, None])[group_ids]
        for vectors in (
            encode_states(encoder, [example.span for example in examples]),
            _embed_glosses(encoder, [example.gloss_words for example in examples]),
        )
    )
    covariance = states.T @ states
    covariance += _RIDGE_PENALTY * covariance.diagonal().mean() * np.eye(len(covariance))
    return np.linalg.solve(covariance, states.T @ glosses).astype(np.float32)


def _iter_examples(synsets: Sequence[Synset]) -> Iterator[tuple[tuple[str, str], GlossedExample]]:
    """Yield each example that contains a word of its synset, with that word's lemma and part of speech."""
    synsets_by_id = {synset.id: synset for synset in synsets}
    list_lemmas = functools.cache(get_language("en").list_lemmas)
    for synset in synsets:
        if synset.pos not in ("n", "v") or not synset.examples:
            continue
        hypernyms = [synsets_by_id[target] for symbol, target in synset.list_relations() if symbol == "@"]
        gloss = " ".join(" ".join((*other.words, other.definition)) for other in (synset, *hypernyms))
        gloss_words = _WORD_PATTERN.findall(gloss.lower())
        synonyms = {word.lower() for word in synset.words}
        for text in synset.examples:
            for match in _WORD_PATTERN.finditer(text):
                if lemma := next(filter(synonyms.__contains__, list_lemmas(match[0].lower())), None):
                    other_words = [word for word in gloss_words if word != lemma]
                    example = GlossedExample((f"{text}.", *match.span()), synset.id, other_words)
                    yield (lemma, synset.pos), example
                    break


def _embed_glosses(encoder: Encoder, glosses: list[list[str]]) -> NDArray[np.float32]:
    """Return the normalised, frequency-weighted sum of each gloss's word embeddings."""
    counts = Counter(word for words in glosses for word in words)
    weights = compute_sif_weights(np.array(list(counts.values())) / counts.total())
    embeddings = normalize_rows(encoder.embed_words(list(counts))) * weights[:, None]
    word_to_row = {word: row for row, word in enumerate(counts)}
    sums = [embeddings[[word_to_row[word] for word in words]].sum(axis=0) for words in glosses]
    return normalize_rows(np.array(sums, np.float32))

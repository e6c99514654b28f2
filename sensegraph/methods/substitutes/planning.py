"""Resolution of the words and the model of a run, before anything is written to the graph."""

from statistics import mode

import numpy as np

from sensegraph.analysis.encoder.hub import BERT_BASE_MODEL, MULTILINGUAL_MODEL, resolve_model_name
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_word_models
from sensegraph.cypher.store import Store
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.vocabulary import Vocabulary
from sensegraph.utils.progress import logger

#: Without requested or target words, the most frequent words are selected up to this many occurrences.
DEFAULT_OCCURRENCE_BUDGET = 50_000


def select_model(store: Store, language_code: str, requested_model: str | None) -> str:
    """The default is the most common model of the words that have this method, or else the language's."""
    if requested_model:
        return resolve_model_name(requested_model)
    if models_by_key := read_word_models(store, "substitutes"):
        return mode(sorted(models_by_key.values()))
    return BERT_BASE_MODEL if language_code == "en" else MULTILINGUAL_MODEL


def select_words(
    store: Store, metadata: GraphMetadata, vocabulary: Vocabulary, max_contexts: int
) -> list[str]:
    """Return the keys of the words that already have this method, and of the default words."""
    clustered_keys = read_word_models(store, "substitutes").keys() & vocabulary.keys
    return sorted(clustered_keys | _select_default_words(metadata, vocabulary, max_contexts))


def _select_default_words(metadata: GraphMetadata, vocabulary: Vocabulary, max_contexts: int) -> set[str]:
    """Return the keys of the graph's target words or, if it has none, of its most frequent words."""
    policy = create_vocabulary_policy(metadata)
    if target_keys := {policy.to_key(lemma) for lemma, _ in policy.targets} & set(vocabulary.keys):
        logger.info("Selecting the graph's target words (%d). Specify others with --words.", len(target_keys))
        return target_keys
    ranked_word_ids = np.argsort(-vocabulary.counts, kind="stable")
    cumulative_counts = vocabulary.counts[ranked_word_ids].clip(max=max_contexts).cumsum()
    word_count = max(1, int(np.sum(cumulative_counts <= DEFAULT_OCCURRENCE_BUDGET)))
    if word_count < len(ranked_word_ids):
        logger.warning(
            "Selecting the %d most frequent of %d words. Specify others with --words.",
            word_count,
            len(ranked_word_ids),
        )
    return {vocabulary.keys[word_id] for word_id in ranked_word_ids[:word_count]}

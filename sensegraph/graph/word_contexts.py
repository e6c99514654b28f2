"""The contexts of a few words, read through the inverted index instead of from the whole corpus."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import find_blocks_with_word
from sensegraph.cypher.repositories.words import WordTable
from sensegraph.cypher.store import Store
from sensegraph.graph.blocks import read_corpus_tokens
from sensegraph.graph.counting import TokenizedCorpus
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.tokens import TokenSequence, concatenate_tokens
from sensegraph.loader.vocabulary import Vocabulary, VocabularyPolicy
from sensegraph.utils.parallel import prefetch_items
from sensegraph.utils.progress import track_progress


def read_word_contexts(
    store: Store, metadata: GraphMetadata, words: WordTable, keys: Collection[str]
) -> TokenizedCorpus:
    """Return a corpus of the contexts that contain one of `keys`, with the graph's vocabulary `words`."""
    policy = create_vocabulary_policy(metadata)
    block_ids = sorted({block_id for key in keys for block_id in find_blocks_with_word(store, key)})
    with (
        track_progress("Reading contexts"),
        prefetch_items(read_corpus_tokens(store, metadata, block_ids), 8) as blocks,
    ):
        tokens, offsets = concatenate_tokens(
            block_tokens.select_tokens(_find_context_tokens(block_tokens, keys, policy))
            for block_tokens in blocks
        )
    token_counts = np.zeros(metadata.block_count, np.int64)
    token_counts[block_ids] = np.diff(offsets)
    key_to_id: dict[str | None, int] = {key: word_id for word_id, key in enumerate(words.keys)}
    type_to_word = np.array([key_to_id.get(key, -1) for key in policy.get_type_keys(tokens)], np.int32)
    return TokenizedCorpus(
        tokens, np.cumulative_sum(token_counts, include_initial=True), Vocabulary(*words, type_to_word)
    )


def _find_context_tokens(
    tokens: TokenSequence, keys: Collection[str], policy: VocabularyPolicy
) -> NDArray[np.int64]:
    """Return the indices of all tokens of the contexts that contain one of the word `keys`."""
    if len(keys) == 1 and not policy.is_jurgens_preset:
        # The key is a lemma, and a substring test is several times as fast as splitting each line.
        field = "\t{}\t".format(*keys)
        is_word_type = np.array([field in line for line in tokens.type_lines], bool)
    else:
        is_word_type = np.fromiter(map(keys.__contains__, map(policy.to_key, tokens.lemmas)), bool)
    context_indices = np.unique(tokens.get_context_indices(np.flatnonzero(is_word_type[tokens.type_ids])))
    return tokens.gather_context_tokens(context_indices)[0]

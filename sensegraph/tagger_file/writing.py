"""Export of a graph's current senses as a tagger file."""

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sensegraph.core.senses import Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.encodings import read_all_static_embeddings
from sensegraph.cypher.repositories.senses import (
    read_all_feature_embeddings,
    read_members,
    read_senses,
    read_with_retry,
)
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import Store
from sensegraph.graph.lookup import warn_if_stale
from sensegraph.methods.links.method import LinksMethod
from sensegraph.methods.neighbourhoods.method import NeighbourhoodsMethod
from sensegraph.tagger_file.container import pack_file
from sensegraph.tagger_file.models import assign_model_aliases, describe_local_model
from sensegraph.tagger_file.records import SETTINGS_SCHEMA, encode_word
from sensegraph.tagger_file.source import FEATURE_TABLE, MEMBER_TABLE, STATIC_TABLE, WORD_TABLE
from sensegraph.tagger_file.tables import encode_table
from sensegraph.utils.progress import track_progress

_WORD_BATCH_SIZE = 1000


def write_tagger_file(store: Store, path: Path) -> int:
    """Return the number of words with senses."""
    content, word_count = serialize_tagger(store)
    path.write_bytes(content)
    return word_count


def serialize_tagger(store: Store) -> tuple[bytes, int]:
    """Return the file's content and its number of words with senses. The same senses give the same bytes."""
    fields, word_count = read_with_retry(store, lambda metadata: _read_fields(store, metadata))
    return pack_file(fields), word_count


def _read_fields(store: Store, metadata: GraphMetadata) -> tuple[dict[str, Any], int]:
    vocabulary = _read_vocabulary(store)
    warn_if_stale(vocabulary, metadata)
    words = [word for word in vocabulary if word.senses]
    aliases = assign_model_aliases({word.model for word in words if word.model})
    tables = {
        WORD_TABLE: {
            word.key: encode_word(replace(word, model=aliases.get(word.model or "", word.model)))
            for word in vocabulary
        },
        MEMBER_TABLE: _read_link_members(store, words),
        **_read_embedding_tables(store, metadata, words, aliases),
    }
    fields = {
        "settings": SETTINGS_SCHEMA.to_record(metadata),
        "local_models": {alias: describe_local_model(directory) for directory, alias in aliases.items()},
        "tables": list(tables),
    }
    for name, values_by_key in tables.items():
        fields |= encode_table(name, values_by_key)
    return fields, len(words)


def _read_vocabulary(store: Store) -> list[Word]:
    keys = read_words(store).keys
    words: list[Word] = []
    with track_progress("Reading senses", len(keys)) as advance_progress:
        for key_batch in itertools.batched(keys, _WORD_BATCH_SIZE, strict=False):
            words += read_senses(store, key_batch, ["keywords", "vectors", "fast_vectors"]).values()
            advance_progress(len(key_batch))
    return words


def _read_link_members(store: Store, words: Sequence[Word]) -> dict[str, bytes]:
    link_words = (word for word in words if word.method == LinksMethod.name)
    senses = (sense for word in link_words for sense in (*word.senses, *word.hidden_senses))
    return {
        str(community_id): json.dumps(sorted(keys)).encode()
        for community_id, keys in read_members(store, senses).items()
    }


def _read_embedding_tables(
    store: Store, metadata: GraphMetadata, words: Sequence[Word], aliases: Mapping[str, str]
) -> dict[str, dict[str, bytes]]:
    """Return the embeddings of context features that the classifiers of `words` take as input."""
    generations = {
        word.feature_generation or metadata.feature_generation
        for word in words
        if word.method == NeighbourhoodsMethod.name
    }
    return {
        FEATURE_TABLE.format(generation=generation): read_all_feature_embeddings(store, generation)
        for generation in sorted(generations)
    } | {
        STATIC_TABLE.format(model=aliases.get(model, model)): read_all_static_embeddings(store, model)
        for model in sorted({word.model for word in words if word.model})
    }

"""The stored samples of lexemes, from which senses can be refitted without reading the corpus."""

from collections.abc import Iterable

import numpy as np

from sensegraph.cypher.repositories.encodings import EncodedOccurrences, read_encodings, write_encodings
from sensegraph.cypher.writer import Writer
lazy from sensegraph.methods.contextual.senses import EncodedLexeme


def get_context_namespace(model: str) -> str:
    """Return the name under which `EncodedLexeme.contexts` are stored, with `is_name` as the last column."""
    return f"{model}#contexts"


def store_missing_contexts(writer: Writer, model: str, lexemes: Iterable[EncodedLexeme]) -> None:
    lexemes_by_key: dict[str, list[EncodedLexeme]] = {}
    for lexeme in lexemes:
        lexemes_by_key.setdefault(lexeme.word_key, []).append(lexeme)
    stored = read_encodings(writer, get_context_namespace(model), lexemes_by_key, with_vectors=False)
    encodings = {}
    for key, word_lexemes in lexemes_by_key.items():
        ids = np.concatenate([lexeme.ids for lexeme in word_lexemes])
        rows = np.vstack([np.column_stack([lexeme.contexts, lexeme.is_name]) for lexeme in word_lexemes])
        if (is_new := ~np.isin(ids, stored[key].ids if key in stored else ())).any():
            encodings[key] = EncodedOccurrences(ids[is_new], rows[is_new])
    write_encodings(writer, get_context_namespace(model), encodings)

"""Tokenisation of short texts."""

from sensegraph.core.records import Passage
from sensegraph.loader.storage.codec import parse_block, tokenize_and_serialize
from sensegraph.loader.storage.passage_table import PassageTable


def build_block(text, language_code="en", **passage_fields):
    """Tokenise `text`, and return the block after a serialisation round trip."""
    properties = tokenize_and_serialize([Passage(text, **passage_fields)], language_code).properties
    return parse_block(
        properties["tokens"], properties["text"], PassageTable.from_bytes(properties["passages"])
    )


def list_tokens(block):
    """Return the surface form and the lemma of each token."""
    spans = zip(block.starts, block.ends, strict=True)
    return [
        (block.text[start:end], block.tokens.get_token_type(index).lemma)
        for index, (start, end) in enumerate(spans)
    ]


def lemmatize_text(text, language_code="en"):
    return [lemma for _, lemma in list_tokens(build_block(text, language_code))]

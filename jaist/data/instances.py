"""Instances as tokens around a target word."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sensegraph.core.records import Instance, Passage
from sensegraph.loader.blocks import batch_passages
from sensegraph.loader.languages import get_dictionary_form_code
from sensegraph.loader.languages.normalization import fold_case
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.loader.tokens import CONTENT_POS, SYMBOL, TokenType

#: The paper's window: the context of a target is this many tokens on either side.
WINDOW_RADIUS = 50

_PADDING_TOKEN = TokenType("", "", SYMBOL, "")


class TokenizedInstance(NamedTuple):
    """A tokenised text. `target_index` is -1 if the text has no target, as in a definition.

    `span` holds the character offsets of the target in `text`.
    """

    tokens: list[TokenType]
    target_index: int
    genre: str = ""
    text: str = ""
    span: tuple[int, int] = (0, 0)

    @property
    def has_target(self) -> bool:
        return self.target_index >= 0

    def get_token(self, offset: int) -> TokenType:
        """Return the token at `offset` from the target, or a padding token if there is none."""
        index = self.target_index + offset
        return (
            self.tokens[index] if self.target_index >= 0 and 0 <= index < len(self.tokens) else _PADDING_TOKEN
        )

    def get_context(self) -> list[tuple[int, TokenType]]:
        """Return (offset from the target, token) for each token in the window except the target."""
        start = max(0, self.target_index - WINDOW_RADIUS)
        window = self.tokens[start : self.target_index + WINDOW_RADIUS + 1]
        return [(offset, token) for offset, token in enumerate(window, start - self.target_index) if offset]

    def get_content_words(self) -> list[str]:
        """Return the lemmas of the content words in the window."""
        return [token.lemma for _, token in self.get_context() if token.pos in CONTENT_POS]

    def get_all_content_words(self) -> list[str]:
        """Return the lemmas of the content words in the whole text, including the target."""
        return [token.lemma for token in self.tokens if token.pos in CONTENT_POS]


def tokenize_instances(instances: Sequence[Instance], language: str) -> list[TokenizedInstance]:
    """Tokenise instances that all have the same target lemma."""
    passages = (instance.to_passage() for instance in instances)
    return list(tokenize_passages_as_instances(passages, language, list_spellings(instances[0].target.lemma)))


def tokenize_passages_as_instances(
    passages: Iterable[Passage], language: str, target_spellings: Container[str] = ()
) -> Iterator[TokenizedInstance]:
    """Tokenise each passage as one instance.

    If the tokeniser locates no target, it is the first token whose form or lemma is in `target_spellings`.
    """
    for batch in batch_passages(passage._replace(is_single_context=True) for passage in passages):
        block, target_indices, *_ = tokenize_passages(batch, get_dictionary_form_code(language))
        token_types = list(map(TokenType.from_line, block.tokens.type_lines))
        tokens = [token_types[type_id] for type_id in block.tokens.type_ids.tolist()]
        token_offsets = [*np.searchsorted(block.starts, block.passage_starts).tolist(), len(tokens)]
        for passage_index, (passage, target_index) in enumerate(
            zip(batch, target_indices.tolist(), strict=True)
        ):
            start, end = token_offsets[passage_index : passage_index + 2]
            if target_index < 0:
                target_index = _find_token(tokens, range(start, end), target_spellings)
            instance = TokenizedInstance(tokens[start:end], -1, genre=passage.genre, text=passage.text)
            if target_index >= 0:
                passage_start = int(block.passage_starts[passage_index])
                span_start = int(block.starts[target_index]) - passage_start
                span_end = int(block.ends[target_index]) - passage_start
                instance = instance._replace(target_index=target_index - start, span=(span_start, span_end))
            yield instance


def _find_token(tokens: Sequence[TokenType], indices: range, spellings: Container[str]) -> int:
    """Return the first of `indices` whose token has its lemma or form in `spellings`, or -1."""
    for index in indices:
        if tokens[index].lemma in spellings or tokens[index].form in spellings:
            return index
    return -1


def list_spellings(lemma: str) -> list[str]:
    """Split `lemma` into the headword and the reading that Japanese dictionaries append, as in 居る(いる)."""
    return [spelling for spelling in re.split(r"[()]", fold_case(lemma)) if spelling] or [lemma]

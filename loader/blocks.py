"""Blocks: a few hundred kilobytes of text with its tokens. They are the unit of work and of storage."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import Passage
from sensegraph.loader.tokens import TokenSequence

# Small enough that fetching a block for one sentence is fast, large enough to amortise per-block costs.
BLOCK_CHARS = 250_000


class Origin(NamedTuple):
    """The provenance fields of a `Passage`. One is built per passage, so `from_passage` avoids keywords."""

    source: str
    id: str
    offset: int
    genre: str
    date: str
    metadata: Mapping[str, str] = frozendict()
    is_record: bool = False
    source_id: int = -1

    @classmethod
    def from_passage(cls, passage: Passage) -> Self:
        return cls(
            passage.source,
            passage.id,
            passage.offset,
            passage.genre,
            passage.date,
            passage.metadata,
            passage.is_record,
            passage.source_id,
        )


class Excerpt(NamedTuple):
    """The text around one token, which is `text[start:end]`."""

    text: str
    start: int
    end: int
    origin: Origin


@dataclass(frozen=True)
class Block:
    """Token t is `text[starts[t]:ends[t]]`. Passage p starts at `text[passage_starts[p]]`."""

    text: str
    tokens: TokenSequence
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    passage_starts: NDArray[np.int64]
    origins: list[Origin]

    def get_passage_indices(self, token_indices: NDArray[np.integer]) -> NDArray[np.int64]:
        return self.passage_starts.searchsorted(self.starts[token_indices], "right") - 1

    def extract_excerpts(self, token_indices: NDArray[np.integer], window_radius: int) -> list[Excerpt]:
        """Return each token's context, limited to `window_radius` tokens on either side."""
        context_offsets = self.tokens.context_offsets
        context_indices = self.tokens.get_context_indices(token_indices)
        first_tokens = np.maximum(context_offsets[context_indices], token_indices - window_radius)
        last_tokens = np.minimum(context_offsets[context_indices + 1] - 1, token_indices + window_radius)
        return self.extract_ranges(token_indices, first_tokens, last_tokens)

    def extract_ranges(
        self,
        token_indices: NDArray[np.integer],
        first_tokens: NDArray[np.integer],
        last_tokens: NDArray[np.integer],
    ) -> list[Excerpt]:
        """Return the text around each token, from its `first_tokens` to its `last_tokens` inclusive."""
        columns = (
            self.starts[first_tokens],
            self.ends[last_tokens],
            self.starts[token_indices],
            self.ends[token_indices],
            self.get_passage_indices(token_indices),
        )
        return [
            Excerpt(self.text[left:right], start - left, end - left, self.origins[passage_index])
            for left, right, start, end, passage_index in np.column_stack(columns).tolist()
        ]

    def select_tokens(self, token_indices: NDArray[np.int64]) -> Block:
        """Return the block with only the tokens at the ascending `token_indices`. The text is unchanged."""
        return replace(
            self,
            tokens=self.tokens.select_tokens(token_indices),
            starts=self.starts[token_indices],
            ends=self.ends[token_indices],
        )


def batch_passages(passages: Iterable[Passage], batch_chars: int = BLOCK_CHARS) -> Iterator[list[Passage]]:
    """Yield batches for `tokenize_passages`, which accepts raw or pretokenized passages but not a mixture."""
    for _, group in itertools.groupby(passages, lambda passage: passage.tokens is None):
        batch = []
        char_count = 0
        for passage in group:
            batch.append(passage)
            char_count += len(passage.text) + 1
            if char_count >= batch_chars:
                yield batch
                batch = []
                char_count = 0
        if batch:
            yield batch

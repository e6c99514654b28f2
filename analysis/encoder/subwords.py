"""Subword tokenisation, and the tokens that a span of characters covers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray


class SubwordTokenizer:
    """A tokenizer.json without padding or truncation. A literal "[MASK]" in a text is ordinary text.

    transformers requires tokenizers 0.23, whose interface differs from that of 1.0. Both are supported, so
    that sensegraph can share an environment with transformers.
    """

    def __init__(self, definition: str) -> None:
        tokenizer: Any = tokenizers.Tokenizer.from_str(definition)
        self._options: dict[str, Any] = {"add_special_tokens": False}
        if tokenizers.__version__.startswith("0."):
            tokenizer.encode_special_tokens = True
        else:
            tokenizer = tokenizer.compile()
            self._options["encode_special_tokens"] = True
        self._tokenizer = tokenizer
        self.vocabulary_size: int = tokenizer.get_vocab_size()
        #: The ids that the model expects before and after a text.
        self.boundary_ids: list[int] = tokenizer.encode("").ids

    def encode_texts(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch(texts, **self._options)]

    def encode_spans(self, text: str, spans: NDArray[np.int64]) -> tuple[list[int], NDArray[np.int64]]:
        """Return the token ids of `text`, and the (start, end) tokens of the (n, 2) character `spans`.

        The library gives no offsets, so a boundary is located by tokenising the text before it. A token
        that crosses a boundary belongs to the span.
        """
        token_ids = self._encode_text(text)
        ranges = np.empty((len(spans), 2), np.int64)
        for row, (start, end) in enumerate(spans.tolist()):
            left_ids, prefix_ids = self._encode_text(text[:start].rstrip()), self._encode_text(text[:end])
            shared_count = _count_shared_tokens(prefix_ids, token_ids)
            end_index = min(shared_count + (shared_count < len(prefix_ids)), len(token_ids))
            ranges[row] = min(_count_shared_tokens(left_ids, token_ids), end_index), end_index
        return token_ids, ranges

    def decode_ids(self, token_ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(token_ids))

    def find_token_id(self, token: str) -> int | None:
        return self._tokenizer.token_to_id(token)

    def _encode_text(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, **self._options).ids)


def _count_shared_tokens(prefix_ids: list[int], token_ids: list[int]) -> int:
    if prefix_ids == token_ids[: len(prefix_ids)]:
        return len(prefix_ids)
    pairs = enumerate(zip(prefix_ids, token_ids, strict=False))
    return next((index for index, (first, second) in pairs if first != second), len(token_ids))

"""Extraction of the subword token window around a target, in the model's input format."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensegraph.analysis.encoder.model import Encoder
from sensegraph.analysis.encoder.outputs import TargetSpan
from sensegraph.errors import InputError

# Text more than `window_size` times this many characters from the target is not tokenised.
_MAX_CHARACTERS_PER_TOKEN = 12
_MAX_TARGET_TOKEN_COUNT = 16

_DETOKENIZATION_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[\s\ud800-\udfff]+", " "),
        (r"(?i)-L[RCS]B- ?", "("),
        (r"(?i) ?-R[RCS]B-", ")"),
        (r"`` ?| ?''", '"'),
        (r" /([.?-])(?!\S)", r"\1"),
        (r"(?i) (n't|'s|'re|'ve|'ll|'d|'m)\b", r"\1"),
        (r" ([,.;:?!%)])(?!\w)", r"\1"),
    ]
]


class TokenWindow(NamedTuple):
    """Subword token ids, including CLS and SEP. The target is `token_ids[target_start:target_end]`."""

    token_ids: list[int]
    target_start: int
    target_end: int


def detokenize_treebank_text(text: str) -> str:
    """Undo Penn Treebank tokenisation, which is rare in training data. Other text keeps its words."""
    for pattern, replacement in _DETOKENIZATION_RULES:
        text = pattern.sub(replacement, text)
    return text


def extract_windows(encoder: Encoder, spans: Sequence[TargetSpan], window_size: int) -> list[TokenWindow]:
    """Return each target with at most `window_size` subword tokens of context."""
    mask_id = encoder.special_ids["mask"]
    windows = []
    for span in spans:
        text, start, end = _extract_excerpt(span, window_size * _MAX_CHARACTERS_PER_TOKEN)
        token_ids, ranges = encoder.tokenizer.encode_spans(text, np.array([[start, end]]))
        start_index, end_index = ranges[0].tolist()
        # A target has no tokens if the tokeniser drops all its characters, such as zero-width spaces.
        target_ids = token_ids[start_index:end_index][:_MAX_TARGET_TOKEN_COUNT] or [mask_id]
        left_ids, right_ids = _truncate_context(token_ids[:start_index], token_ids[end_index:], window_size)
        window_ids = encoder.add_special_ids([*left_ids, *target_ids, *right_ids])
        target_start = 1 + len(left_ids)
        windows.append(TokenWindow(window_ids, target_start, target_start + len(target_ids)))
    return windows


def _extract_excerpt(span: TargetSpan, character_radius: int) -> TargetSpan:
    """Return the detokenised text within `character_radius` of the target, with adjusted offsets."""
    text, start, end = span
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"The target offsets start={start}, end={end} are empty or outside the {len(text)} characters of "
            f"{text[:60]!r}. Specify them as zero-based character offsets."
        )
    left_text = detokenize_treebank_text(text[max(0, start - character_radius) : start])
    target_text = detokenize_treebank_text(text[start : min(end, start + character_radius)])
    right_text = detokenize_treebank_text(text[end : end + character_radius])
    return left_text + target_text + right_text, len(left_text), len(left_text) + len(target_text)


def _truncate_context(
    left_ids: list[int], right_ids: list[int], window_size: int
) -> tuple[list[int], list[int]]:
    """Keep `window_size` tokens: half on each side, or more on one side if the other is shorter."""
    left_count = min(len(left_ids), max(window_size // 2, window_size - len(right_ids)))
    return left_ids[len(left_ids) - left_count :], right_ids[: window_size - left_count]

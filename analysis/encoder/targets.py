"""Substitutes and hidden states of single targets, each in its own window of context.

With the target visible, a model predicts words similar to it; with the target masked, words that fit the
context. Good substitutes do both (Amrami and Goldberg 2019), so each window takes two passes. A pattern such
as "X (or even MASK)" does both in one pass, but is specific to a language.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.encoder.model import Encoder
from sensegraph.analysis.encoder.outputs import EncoderOutput, TargetSpan
from sensegraph.analysis.encoder.windows import TokenWindow, extract_windows

#: The number of substitutes per occurrence.
SUBSTITUTE_COUNT = 200
#: The number of subword tokens of context per occurrence.
WINDOW_SIZE = 32
#: The weight of the masked pass's logits. Those of the visible pass have weight 1 - MASK_WEIGHT.
MASK_WEIGHT = 0.4

# Occurrences are tokenised and sorted by length in chunks of this size.
_CHUNK_SIZE = 4096
_OUTPUT_BATCH_SIZE = 128

#: The targets' raw hidden states and the output layer's inputs, each of shape (n, dimension).
type _StatesAndQueries = tuple[NDArray[np.float32], NDArray[np.float32]]


def encode_targets(encoder: Encoder, spans: Sequence[TargetSpan]) -> EncoderOutput:
    """Return the substitutes and hidden states of the targets, in the order of `spans`."""

    def run_passes(windows: list[TokenWindow]) -> _StatesAndQueries:
        masked_windows = [_mask_target(window, encoder.special_ids["mask"]) for window in windows]
        states = _compute_target_states(encoder, windows + masked_windows)
        visible_queries, masked_queries = np.split(encoder.head.compute_queries(states), 2)
        # The output layer is linear, so interpolating its inputs interpolates the logits at half the cost.
        return states[: len(windows)], (1 - MASK_WEIGHT) * visible_queries + MASK_WEIGHT * masked_queries

    return _build_output(encoder, spans, run_passes)


def encode_patterns(encoder: Encoder, spans: Sequence[TargetSpan], pattern: tuple[str, str]) -> EncoderOutput:
    """Like `encode_targets`, in one pass: the target is followed by the texts of `pattern` around a mask."""
    prefix_ids, suffix_ids = encoder.tokenizer.encode_texts(pattern)
    pattern_ids = [*prefix_ids, encoder.special_ids["mask"], *suffix_ids]

    def run_pass(windows: list[TokenWindow]) -> _StatesAndQueries:
        extended_windows = [
            TokenWindow([*token_ids[:end], *pattern_ids, *token_ids[end:]], start, end)
            for token_ids, start, end in windows
        ]
        # Equal sequences are computed once, so reading a second position costs no second pass.
        mask_windows = [
            TokenWindow(token_ids, end + len(prefix_ids), end + len(prefix_ids) + 1)
            for token_ids, _, end in extended_windows
        ]
        states, mask_states = np.split(_compute_target_states(encoder, extended_windows + mask_windows), 2)
        return states, encoder.head.compute_queries(mask_states)

    return _build_output(encoder, spans, run_pass)


def encode_states(encoder: Encoder, spans: Sequence[TargetSpan]) -> NDArray[np.float32]:
    """Return `encode_targets(encoder, spans).states`, which needs only the visible pass."""
    states = np.empty((len(spans), encoder.dimension), np.float32)
    for offset in range(0, len(spans), _CHUNK_SIZE):
        chunk = slice(offset, offset + _CHUNK_SIZE)
        states[chunk] = _compute_target_states(encoder, extract_windows(encoder, spans[chunk], WINDOW_SIZE))
    return encoder.standardize_states(states)


def _build_output(
    encoder: Encoder,
    spans: Sequence[TargetSpan],
    run_network: Callable[[list[TokenWindow]], _StatesAndQueries],
) -> EncoderOutput:
    shape = (len(spans), min(SUBSTITUTE_COUNT, len(encoder.head.words)))
    output = EncoderOutput(
        vocabulary=encoder.head.words,
        substitutes=np.empty(shape, np.int32),
        probabilities=np.empty(shape, np.float32),
        states=np.empty((len(spans), encoder.dimension), np.float32),
    )
    for offset in range(0, len(spans), _CHUNK_SIZE):
        chunk = slice(offset, offset + _CHUNK_SIZE)
        states, queries = run_network(extract_windows(encoder, spans[chunk], WINDOW_SIZE))
        output.states[chunk] = encoder.standardize_states(states)
        for batch_offset in range(0, len(queries), _OUTPUT_BATCH_SIZE):
            batch = slice(batch_offset, batch_offset + _OUTPUT_BATCH_SIZE)
            logits = (queries[batch] - encoder.query_mean) @ encoder.head.word_vectors.T
            _select_substitutes(logits, output.select_rows(chunk).select_rows(batch))
    return output


def _mask_target(window: TokenWindow, mask_id: int) -> TokenWindow:
    token_ids, start, end = window
    return TokenWindow([*token_ids[:start], mask_id, *token_ids[end:]], start, start + 1)


def _compute_target_states(encoder: Encoder, windows: list[TokenWindow]) -> NDArray[np.float32]:
    """Return each target's raw hidden state, averaged over its subword tokens."""
    target_states = np.empty((len(windows), encoder.dimension), np.float32)
    for row, states in encoder.network.compute_states([window.token_ids for window in windows]):
        target_states[row] = states[windows[row].target_start : windows[row].target_end].mean(axis=0)
    return target_states


def _select_substitutes(logits: NDArray[np.float32], output: EncoderOutput) -> None:
    """Write the most probable words of each row of `logits` (n, word_count) to `output`."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    count = output.substitutes.shape[1]
    columns = np.argpartition(logits, -count, axis=1)[:, -count:]
    top_weights = np.take_along_axis(weights, columns, axis=1)
    order = np.argsort(-top_weights, axis=1, kind="stable")
    output.substitutes[:] = np.take_along_axis(columns, order, axis=1)
    output.probabilities[:] = np.take_along_axis(top_weights, order, axis=1) / weights.sum(1, keepdims=True)

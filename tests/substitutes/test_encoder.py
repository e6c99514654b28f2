"""The encoder on pretrained and generated models, compared with a forward pass in NumPy."""

import re

import ctranslate2
import numpy as np
import pytest
from scipy.special import softmax
from support.checkpoints import LAYOUTS, TINY_BERT, ReferenceModel, save_checkpoint

from sensegraph.analysis.encoder import network
from sensegraph.analysis.encoder.hub import ENGLISH_MODEL, fetch_model_files
from sensegraph.analysis.encoder.model import VECTOR_SCALE, load_encoder
from sensegraph.analysis.encoder.targets import (
    MASK_WEIGHT,
    WINDOW_SIZE,
    encode_patterns,
    encode_states,
    encode_targets,
)
from sensegraph.analysis.encoder.windows import extract_windows
from sensegraph.analysis.substitutes.induction import induce_senses, predict_sense_probabilities
from sensegraph.core.occurrences import Segment


def parse_span(marked_text):
    """Return the TargetSpan of a text whose target is between asterisks."""
    left, target, right = marked_text.split("*")
    return left + target + right, len(left), len(left) + len(target)


SPANS = [
    parse_span("They fished from the *bank* of the river."),
    parse_span("*Banks* lend money."),
    parse_span("After a long wait, and to nobody's surprise, the old machine was *decommissioned*"),
    parse_span("It rained. " * 30 + "The *match* was put off. " + "It rained. " * 30),
]


@pytest.fixture(scope="module")
def encoder():
    return load_encoder(TINY_BERT)


@pytest.fixture(scope="module", params=[ENGLISH_MODEL, *LAYOUTS])
def encoder_and_reference(request, tmp_path_factory):
    """The default model, and a generated checkpoint of each architecture."""
    if request.param == ENGLISH_MODEL:
        return load_encoder(ENGLISH_MODEL), ReferenceModel(fetch_model_files(ENGLISH_MODEL))
    directory = tmp_path_factory.mktemp("checkpoint")
    save_checkpoint(directory, request.param)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSEGRAPH_CACHE", str(tmp_path_factory.mktemp("cache")))
        # 8-bit products of narrow random matrices saturate on AVX2, which would hide conversion errors.
        patch.setattr(network, "_CPU_COMPUTE_TYPE", "float32")
        encoder = load_encoder(str(directory))
        encoder.network = network.Network(encoder.directory)
    return encoder, ReferenceModel(directory)


def compute_row_cosines(left, right):
    return (left * right).sum(axis=1) / np.linalg.norm(left, axis=1) / np.linalg.norm(right, axis=1)


def to_dense_probabilities(output):
    probabilities = np.zeros((len(output), len(output.vocabulary)))
    np.put_along_axis(probabilities, output.substitutes, output.probabilities, axis=1)
    return probabilities


def compute_substitute_similarities(left_output, right_output):
    return compute_row_cosines(
        to_dense_probabilities(left_output) ** 0.5, to_dense_probabilities(right_output) ** 0.5
    )


def create_segment(text):
    return Segment(text, np.array([match.span() for match in re.finditer(r"\w+", text)]))


def test_segment_vectors_match_reference_forward_pass(encoder_and_reference):
    encoder, reference = encoder_and_reference
    segments = [create_segment(text) for text, _, _ in SPANS[:3]]
    expected = []
    for text, spans in segments:
        token_ids, ranges = encoder.tokenizer.encode_spans(text, spans)
        states = reference.compute_states(encoder.add_special_ids(token_ids))[1:]
        for (start, end), (start_index, end_index) in zip(spans, ranges, strict=True):
            decoded_text = encoder.tokenizer.decode_ids(token_ids[start_index:end_index])
            assert decoded_text.strip().lower() in (text[start:end].lower(), "")  # It omits an unknown token.
            expected.append(
                encoder.standardize_states(states[start_index:end_index].mean(axis=0)) * VECTOR_SCALE
            )
    vectors = encoder.encode_segments(segments).astype(float)
    assert compute_row_cosines(vectors, np.array(expected)).min() > 0.96
    assert compute_row_cosines(vectors, np.array(expected)).mean() > 0.985
    assert np.linalg.norm(vectors) == pytest.approx(np.linalg.norm(expected), rel=0.05)


def test_substitutes_and_states_match_reference_forward_passes(encoder_and_reference):
    encoder, reference = encoder_and_reference
    word_ids = np.load(encoder.directory / "word_ids.npy")
    prior_logits = reference.word_embeddings @ encoder.query_mean
    expected_states, expected_probabilities = [], []
    for token_ids, start, end in extract_windows(encoder, SPANS, WINDOW_SIZE):
        visible_state = reference.compute_states(token_ids)[start:end].mean(axis=0)
        masked_ids = [*token_ids[:start], encoder.special_ids["mask"], *token_ids[end:]]
        logits = (1 - MASK_WEIGHT) * reference.compute_logits(visible_state)
        logits += MASK_WEIGHT * reference.compute_logits(reference.compute_states(masked_ids)[start])
        expected_states.append(encoder.standardize_states(visible_state))
        expected_probabilities.append(softmax((logits - prior_logits)[word_ids]))
    output = encode_targets(encoder, SPANS)
    assert compute_row_cosines(output.states, np.array(expected_states)).min() > 0.985
    assert compute_row_cosines(to_dense_probabilities(output), np.array(expected_probabilities)).min() > 0.95
    assert (np.diff(output.probabilities) <= 0).all()


def test_pattern_output_matches_reference_forward_pass(encoder_and_reference):
    encoder, reference = encoder_and_reference
    word_ids = np.load(encoder.directory / "word_ids.npy")
    prefix_ids, suffix_ids = encoder.tokenizer.encode_texts([" (or", ")"])
    pattern_ids = [*prefix_ids, encoder.special_ids["mask"], *suffix_ids]
    expected_states, expected_probabilities = [], []
    for token_ids, start, end in extract_windows(encoder, SPANS, WINDOW_SIZE):
        states = reference.compute_states([*token_ids[:end], *pattern_ids, *token_ids[end:]])
        logits = reference.compute_logits(states[end + len(prefix_ids)])
        expected_states.append(encoder.standardize_states(states[start:end].mean(axis=0)))
        expected_probabilities.append(
            softmax((logits - reference.word_embeddings @ encoder.query_mean)[word_ids])
        )
    output = encode_patterns(encoder, SPANS, (" (or", ")"))
    assert compute_row_cosines(output.states, np.array(expected_states)).min() > 0.97
    assert compute_row_cosines(to_dense_probabilities(output), np.array(expected_probabilities)).min() > 0.9


def test_text_longer_than_the_positions_is_encoded(encoder_and_reference):
    encoder, _ = encoder_and_reference
    assert encoder.encode_segments([create_segment("bank " * 270)]).any(axis=1).tolist() == [True] * 270


def test_encode_states_equals_states_of_encode_targets(encoder, monkeypatch):
    monkeypatch.setattr("sensegraph.analysis.encoder.targets._CHUNK_SIZE", 3)
    assert (
        compute_row_cosines(encode_states(encoder, SPANS), encode_targets(encoder, SPANS).states).min()
        > 0.999
    )


def test_model_is_loaded_once():
    assert load_encoder(TINY_BERT) is load_encoder(TINY_BERT)


@pytest.mark.skipif(ctranslate2.get_cuda_device_count(), reason="The test needs CUDA to fail.")
def test_unusable_gpu_falls_back_to_the_cpu_with_one_warning(encoder, monkeypatch, caplog):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    networks = [network.Network(encoder.directory) for _ in range(2)]
    assert [fallback.device for fallback in networks] == ["cpu", "cpu"]
    assert caplog.text.count('pip install ".[gpu]"') == 1
    [(_, states)] = networks[0].compute_states([[101, 2924, 102]])
    assert states.shape == (3, 128)


def test_output_is_independent_of_batch(encoder, monkeypatch):
    monkeypatch.setattr("sensegraph.analysis.encoder.targets._CHUNK_SIZE", 150)
    batch_output = encode_targets(encoder, SPANS * 50)
    assert len(batch_output) == 200
    for row, span in enumerate(SPANS):
        expected = encode_targets(encoder, [span])
        actual = batch_output.select_rows(slice(row, None, len(SPANS)))
        assert compute_row_cosines(actual.states, expected.states).min() > 0.999
        assert compute_substitute_similarities(actual, expected).min() > 0.99


def test_vocabulary_contains_only_whole_words(encoder):
    assert not [word for word in encoder.head.words if word.startswith(("##", "[")) or word.isdigit()]


def test_top_substitutes_include_related_word(encoder):
    output = encode_targets(encoder, [parse_span("We will meet on *Monday* morning.")])
    assert "tuesday" in [output.vocabulary[index] for index in output.substitutes[0, :10]]


def test_empty_input_gives_empty_states(encoder):
    assert encode_targets(encoder, []).states.shape == (0, 128)
    assert encode_states(encoder, []).shape == (0, 128)


def test_homonym_senses_generalize_to_new_occurrences(encoder):
    river_texts = [
        "the north *bank* of the river",
        "on the left *bank* of the stream",
        "the west *bank* of the lake",
    ]
    money_texts = [
        "a loan from the *bank* was paid",
        "the central *bank* raised its rates",
        "her *bank* account",
    ]
    texts = [prefix + text for text in river_texts + money_texts for prefix in ("", "then, ", "and so ")]
    train_output = encode_targets(encoder, [parse_span(text) for text in texts])
    hierarchy = induce_senses(train_output, "bank", str)
    test_output = encode_targets(
        encoder,
        [parse_span("the south *bank* of the canal"), parse_span("the *bank* paid interest on the loan")],
    )
    probabilities = predict_sense_probabilities(hierarchy.classifier, test_output, "bank", str)
    river_sense, money_sense = (hierarchy.fine[index] for index in probabilities.argmax(axis=1))
    assert max(river_sense.occurrence_indices) < 9 <= min(money_sense.occurrence_indices)


@pytest.mark.parametrize(
    "marked_text",
    ["a [MASK] or [SEP] by the *bank* \ud83d", "only *\u200b* here", f"*{'x ' * 900}*"],
    ids=["special-tokens-and-surrogate", "zero-width-target", "long-target"],
)
def test_states_are_finite_for_edge_case_text(encoder, marked_text):
    assert np.isfinite(encode_targets(encoder, [parse_span(marked_text)]).states).all()

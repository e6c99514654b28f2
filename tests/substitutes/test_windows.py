"""The text that the model reads around a target."""

import pytest
from support.checkpoints import TINY_BERT

from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.analysis.encoder.windows import detokenize_treebank_text, extract_windows
from sensegraph.errors import InputError


@pytest.fixture(scope="module")
def encoder():
    return load_encoder(TINY_BERT)


@pytest.mark.slow
@pytest.mark.parametrize(("left_count", "right_count"), [(0, 100), (100, 0), (100, 100), (5, 100), (3, 4)])
def test_window_is_filled_from_available_context(encoder, left_count, right_count):
    span = ("cat " * left_count + "unbanked" + " dog" * right_count, 4 * left_count, 4 * left_count + 8)
    [(token_ids, start, end)] = extract_windows(encoder, [span], 32)
    assert encoder.tokenizer.decode_ids(token_ids[start:end]) == "unbanked"
    window_left_count = start - 1
    window_right_count = len(token_ids) - end - 1
    assert window_left_count + window_right_count == min(32, left_count + right_count)
    assert window_left_count >= min(left_count, 16)
    assert window_right_count >= min(right_count, 16)


@pytest.mark.slow
def test_special_token_literals_are_tokenized_as_text(encoder):
    [window] = extract_windows(encoder, [("bank of a [MASK] or [SEP] \ud83d", 0, 4)], 32)
    assert not set(window.token_ids[1:-1]) & set(encoder.special_ids.values())


@pytest.mark.slow
@pytest.mark.parametrize(("start", "end"), [(-1, 2), (2, 2), (3, 99)])
def test_invalid_offsets_are_rejected(encoder, start, end):
    with pytest.raises(InputError, match=f"start={start}, end={end} are empty or outside"):
        extract_windows(encoder, [("a bank", start, end)], 32)


def test_detokenization_reverses_treebank_conventions():
    treebank_text = "He did n't say `` no '' -LRB- or yes -RRB- , I 'm told /.\r\n"
    assert detokenize_treebank_text(treebank_text) == "He didn't say \"no\" (or yes), I'm told. "


@pytest.mark.parametrize("text", ["Use .NET in 'single' quotes - or not.", "銀行へ行く。"])
def test_detokenization_preserves_untokenized_text(text):
    assert detokenize_treebank_text(text) == text

"""An exception at any opcode of `Language.analyze_text` does not affect the results of later calls."""

import itertools
import math
import sys

import numpy as np
import pytest

from sensegraph.loader.languages import english, japanese, untagged
from sensegraph.loader.languages.english import tagger

SENTENCE_STARTS = np.array([0])


def list_tokens(language, text):
    starts, ends, type_ids, type_lines = language.analyze_text(text, SENTENCE_STARTS)
    return [
        (start, end, type_lines[type_id]) for start, end, type_id in zip(starts, ends, type_ids, strict=True)
    ]


def interrupt_tokenization(language, text, opcode_index):
    """Raise KeyboardInterrupt before opcode `opcode_index`. Return it, or None if the call finishes first."""
    opcode_counter = itertools.count()

    def trace_opcodes(frame, event, _):
        function_name = frame.f_code.co_name
        # The tagger's decoding loop is stateless, and executes most of the opcodes.
        if ".languages." not in frame.f_globals.get("__name__", "") or function_name == "_decode_tags":
            return None
        frame.f_trace_opcodes = True
        # The outermost frame acquires the lock, which test_language_lock_is_reentrant covers.
        if event == "opcode" and function_name != "analyze_text" and next(opcode_counter) == opcode_index:
            raise KeyboardInterrupt
        return trace_opcodes

    previous_trace = sys.gettrace()
    sys.settrace(trace_opcodes)
    try:
        language.analyze_text(text, SENTENCE_STARTS)
    except KeyboardInterrupt as error:
        return error
    finally:
        sys.settrace(previous_trace)
    return None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("create_language", "interrupted_text", "later_text"),
    [
        (english.English, "Dogs bark.", "The old dogs saw us. Dogs bark."),
        (lambda: untagged.UntaggedLanguage("fr"), "l'eau, ici", "Il boit de l'eau, ici"),
        (japanese.Japanese, "月", "月が出た。"),
    ],
    ids=["en", "fr", "ja"],
)
def test_interrupt_at_any_opcode_does_not_affect_later_results(
    create_language, interrupted_text, later_text, monkeypatch
):
    for kernel in (tagger._CLASSIFY_CASES_KERNEL, tagger._DECODE_TAGS_KERNEL):
        monkeypatch.setattr(kernel, "_max_interpreted_work", math.inf)  # Never compile.
    dictionary = japanese.sudachipy.Dictionary(dict="small")
    monkeypatch.setattr(japanese.sudachipy, "Dictionary", lambda **_: dictionary)  # Open it only once.
    expected = list_tokens(create_language(), later_text)
    for opcode_index in itertools.count():
        language = create_language()
        # A notebook retains the last traceback, and with it any view of the tokenizer's arrays.
        error = interrupt_tokenization(language, interrupted_text, opcode_index)
        assert list_tokens(language, later_text) == expected, f"opcode {opcode_index}"
        if error is None:
            break
    assert opcode_index > 100


def test_language_lock_is_reentrant():
    """An interrupt can leave the lock acquired, which must not deadlock the same thread."""
    lock = untagged.UntaggedLanguage("fr")._lock
    lock.acquire()
    assert lock.acquire(blocking=False)

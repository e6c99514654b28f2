"""How well an occurrence's sentence would serve as a dictionary example.

The criteria are those of GDEX: a whole sentence of moderate length, in plain words, that needs no context.
"""

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.counting.token_classes import TokenClass, build_class_mask
from sensegraph.loader.tokens import TokenType

# Penalties add up, and a score is exp(-penalty).
_MIN_LENGTH, _MAX_LENGTH = 8, 18
_SHORT_PENALTY, _LONG_PENALTY = 0.3, 0.06  # Per token outside the range.
_FRAGMENT_PENALTY = 1.5
_NO_VERB_PENALTY = 1.2
_REPETITION_PENALTY = 0.5
_CLASS_PENALTIES = {TokenClass.SYMBOL: 0.35, TokenClass.NUMBER: 0.15, TokenClass.COMMA: 0.08}
_NAME_PENALTY = 0.1
_ALL_CAPITALS_PENALTY = 0.2
_LONG_WORD_PENALTY, _LONG_WORD_LENGTH = 0.08, 13
_ANAPHOR_PENALTY = 0.15
_DEPENDENT_START_PENALTY = 0.5
_ENGLISH_ANAPHOR_TEXT = "he she him her his they them this these those such latter former also thus therefore"
_ENGLISH_CONNECTIVE_TEXT = """
it its their that and but or nor so yet however moreover furthermore then hence instead nevertheless otherwise
meanwhile finally second secondly third thirdly another other both here again besides consequently accordingly
similarly likewise additionally later which because
"""
_ENGLISH_ANAPHORS = frozenset(_ENGLISH_ANAPHOR_TEXT.split())
_ENGLISH_DEPENDENT_STARTS = _ENGLISH_ANAPHORS | frozenset(_ENGLISH_CONNECTIVE_TEXT.split())
_PREDICATES = (TokenClass.VERB, TokenClass.BE, TokenClass.AUXILIARY, TokenClass.UNTAGGED)


def compute_token_penalties(
    token_type: TokenType, token_class: TokenClass, is_english: bool
) -> tuple[float, float]:
    """Return the penalty of a token anywhere in a sentence, and the additional one as its first token."""
    form = token_type.form
    word = form.lower() if is_english else ""
    penalty = (
        _CLASS_PENALTIES.get(token_class, 0)
        + _NAME_PENALTY * token_type.is_name
        + _ALL_CAPITALS_PENALTY * (len(form) > 1 and form.isupper())
        + _LONG_WORD_PENALTY * (len(form) >= _LONG_WORD_LENGTH)
        + _ANAPHOR_PENALTY * (word in _ENGLISH_ANAPHORS)
    )
    is_fragment = not form[:1].isalpha() or form[:1].islower()
    return penalty, _FRAGMENT_PENALTY * is_fragment + _DEPENDENT_START_PENALTY * (
        word in _ENGLISH_DEPENDENT_STARTS
    )


def find_sentence_columns(classes: NDArray[np.uint8]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the first and last column of the sentence in the middle of each window, within the window.

    A context can hold several sentences, so terminators delimit it too.
    """
    radius = classes.shape[1] // 2
    is_boundary = build_class_mask(classes, TokenClass.PADDING, TokenClass.TERMINATOR)
    left, right = is_boundary[:, radius - 1 :: -1], is_boundary[:, radius + 1 :]
    first_columns = np.where(left.any(axis=1), radius - left.argmax(axis=1), 0)
    last_columns = np.where(right.any(axis=1), radius + 1 + right.argmax(axis=1), 2 * radius)
    return first_columns, last_columns - (
        classes[np.arange(len(classes)), last_columns] == TokenClass.PADDING
    )


def score_examples(
    type_ids: NDArray[np.int32],
    classes: NDArray[np.uint8],
    type_penalties: NDArray[np.float32],
    type_to_lemma: NDArray[np.int32],
) -> NDArray[np.float16]:
    """Return a score from 0 to 1 for each window. `type_penalties` has a row of two for each type id."""
    rows, columns = np.arange(len(classes)), np.arange(classes.shape[1])
    first_columns, last_columns = find_sentence_columns(classes)
    in_sentence = (columns >= first_columns[:, None]) & (columns <= last_columns[:, None])
    lengths = last_columns - first_columns + 1
    lemma_ids = type_to_lemma[type_ids]
    target_counts = ((lemma_ids == lemma_ids[:, len(columns) // 2, None]) & in_sentence).sum(axis=1)
    penalties = (
        (type_penalties[type_ids, 0] * in_sentence).sum(axis=1)
        + type_penalties[type_ids[rows, first_columns], 1]
        + _FRAGMENT_PENALTY * (first_columns == 0)
        + _FRAGMENT_PENALTY * (classes[rows, last_columns] != TokenClass.TERMINATOR)
        + _NO_VERB_PENALTY * ~(build_class_mask(classes, *_PREDICATES) & in_sentence).any(axis=1)
        + _SHORT_PENALTY * (_MIN_LENGTH - lengths).clip(min=0)
        + _LONG_PENALTY * (lengths - _MAX_LENGTH).clip(min=0)
        + _REPETITION_PENALTY * (target_counts - 1)
    )
    return np.exp(-penalties).astype(np.float16)

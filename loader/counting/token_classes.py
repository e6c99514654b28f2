"""The coarse syntactic classes of the tokens around an occurrence, for collocations and examples."""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader import tokens as pos_codes
from sensegraph.loader.tokens import TokenSequence, TokenType


class TokenClass(IntEnum):
    """The closed classes from DETERMINER on are assigned only in English."""

    PADDING = 0  # Outside the occurrence's context.
    NOUN = auto()
    VERB = auto()
    ADJECTIVE = auto()
    ADVERB = auto()
    UNTAGGED = auto()
    FUNCTION = auto()
    NUMBER = auto()
    TERMINATOR = auto()
    COMMA = auto()
    SYMBOL = auto()
    DETERMINER = auto()
    POSSESSIVE = auto()
    PREPOSITION = auto()
    COORDINATOR = auto()
    BE = auto()
    AUXILIARY = auto()
    PARTICIPLE = auto()
    GERUND = auto()


_POS_TO_CLASS = {
    pos_codes.NOUN: TokenClass.NOUN,
    pos_codes.VERB: TokenClass.VERB,
    pos_codes.ADJECTIVE: TokenClass.ADJECTIVE,
    pos_codes.ADVERB: TokenClass.ADVERB,
    pos_codes.UNTAGGED: TokenClass.UNTAGGED,
    pos_codes.FUNCTION: TokenClass.FUNCTION,
    pos_codes.NUMBER: TokenClass.NUMBER,
}
_SYMBOL_TO_CLASS = dict.fromkeys(".!?。！？؟।", TokenClass.TERMINATOR) | dict.fromkeys(
    ",、，،", TokenClass.COMMA
)
# Lemmas identify these classes in any tag set, so pretokenized text is classified like raw text.
_ENGLISH_FUNCTION_WORDS = {
    TokenClass.DETERMINER: "a an the this these those my your his her its our their some any each every no "
    "all both another",
    TokenClass.POSSESSIVE: "'s ' ’s ’",
    TokenClass.PREPOSITION: "about above across against along among around at away back behind below "
    "between beyond by down during for from in inside into near of off on onto out over per through "
    "throughout to toward towards under up upon via with within without",
    TokenClass.COORDINATOR: "and or",
    TokenClass.AUXILIARY: "have do will would shall should can could may might must",
}
_ENGLISH_LEMMA_TO_CLASS = {
    lemma: token_class for token_class, lemmas in _ENGLISH_FUNCTION_WORDS.items() for lemma in lemmas.split()
}


def classify_token(token_type: TokenType, is_english: bool) -> TokenClass:
    token_class = _POS_TO_CLASS.get(token_type.pos) or _SYMBOL_TO_CLASS.get(
        token_type.form, TokenClass.SYMBOL
    )
    if not is_english:
        return token_class
    if token_type.lemma == "be":
        return TokenClass.BE
    if token_class == TokenClass.VERB:
        if token_type.form.endswith("ing") and not token_type.lemma.endswith("ing"):
            return TokenClass.GERUND
        return TokenClass.PARTICIPLE if token_type.tag == "VBN" else token_class
    if token_class in (TokenClass.FUNCTION, TokenClass.ADVERB):
        return _ENGLISH_LEMMA_TO_CLASS.get(token_type.lemma, token_class)
    return token_class


def build_class_mask(classes: NDArray[np.uint8], *selected_classes: TokenClass) -> NDArray[np.bool]:
    """Return `np.isin(classes, selected_classes)`, through a faster table lookup."""
    table = np.zeros(len(TokenClass), bool)
    table[list(selected_classes)] = True
    return table[classes]


def extract_type_windows(
    tokens: TokenSequence, token_indices: NDArray[np.int64], radius: int
) -> NDArray[np.int32]:
    """Return the (n, 2 * radius + 1) type ids around each token, with -1 outside its context."""
    context_indices = tokens.get_context_indices(token_indices)[:, None]
    indices = token_indices[:, None] + np.arange(-radius, radius + 1)
    is_inside = (indices >= tokens.context_offsets[context_indices]) & (
        indices < tokens.context_offsets[context_indices + 1]
    )
    return np.where(is_inside, tokens.type_ids.take(indices, mode="clip"), np.int32(-1))

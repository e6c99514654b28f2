"""Universal Dependencies part-of-speech tags (UPOS) for the token types of raw text."""

from collections.abc import Sequence

from sensegraph.loader.tokens import SYMBOL, TokenType

# Each UPOS, followed by the Treebank tags, Sudachi tags and `TokenType.pos` values that map to it.
_TAG_GROUPS = (
    "ADJ a, ADP IN RP 助詞, ADV r WRB, AUX MD 助動詞, CCONJ CC 接続詞, DET DT PDT WDT 連体詞, "
    "INTJ UH 感動詞, NOUN n, NUM # CD, PART POS TO, PRON EX PRP PRP$ WP WP$ 代名詞, PROPN NNP NNPS, "
    "PUNCT ., SYM $, VERB v VB VBD VBG VBN VBP VBZ"
)
_UPOS_BY_TAG = {tag: tags[0] for tags in map(str.split, _TAG_GROUPS.split(",")) for tag in tags}
# A symbol with any other tag is mistagged, or is an address or markup. These are "$", "&" and the possessive.
_SYMBOL_TAGS = ("$", "CC", "POS")

# The Treebank tags English auxiliaries as verbs, so they are recognised by lemma and by the following tokens.
_CLITIC_LEMMAS = {"'s": "be", "'re": "be", "'m": "be", "ai": "be", "'ve": "have", "'d": "have"}
_MAIN_VERB_TAGS = {"have": ("VBN", "VBD"), "do": ("VB", "VBP")}
_NEGATIONS = ("not", "n't")
_SUBJECT_TAGS = ("PRP", "PRP$", "DT", "JJ", "NN", "NNS", "NNP", "NNPS", "EX")
_LOOKAHEAD_TOKEN_COUNT = 6


def get_universal_tag(sentence: Sequence[TokenType], index: int) -> str:
    """Return the UPOS of `sentence[index]`, or "X" if the tokeniser assigned no part of speech."""
    token_type = sentence[index]
    if token_type.tag.startswith("VB") and _is_auxiliary(sentence, index):
        return "AUX"
    if token_type.pos == SYMBOL and token_type.tag not in _SYMBOL_TAGS:
        return "X" if any(map(str.isalnum, token_type.form)) else "PUNCT"
    # A Sudachi tag is "major-minor".
    return _UPOS_BY_TAG.get(token_type.tag.partition("-")[0]) or _UPOS_BY_TAG.get(token_type.pos, "X")


def _is_auxiliary(sentence: Sequence[TokenType], index: int) -> bool:
    lemma = _CLITIC_LEMMAS.get(sentence[index].lemma, sentence[index].lemma)
    left_context = sentence[max(index - 3, 0) : index]
    right_context = sentence[index + 1 : index + 1 + _LOOKAHEAD_TOKEN_COUNT]
    if lemma == "be":  # The copula is AUX too, but existential "there is" is VERB.
        return all(token_type.tag != "EX" for token_type in [*left_context, *right_context[:1]])
    if lemma not in _MAIN_VERB_TAGS or not right_context:
        return False
    if right_context[0].lemma in _NEGATIONS:
        return True
    # Only an inverted auxiliary ("Has the cat left?") has its subject before the main verb.
    is_inverted = (
        lemma == "do" or not left_context or left_context[-1].tag not in (*_SUBJECT_TAGS, "TO", "MD", "RB")
    )
    skipped_tags = ("RB", *_SUBJECT_TAGS) if is_inverted else ("RB",)
    next_tag = next(
        (token_type.tag for token_type in right_context if token_type.tag not in skipped_tags), ""
    )
    return next_tag in _MAIN_VERB_TAGS[lemma]

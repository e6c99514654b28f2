"""Conversion of pretokenized passages to token types. The language supplies missing lemmas and tags."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import Passage, PretokenizedToken
from sensegraph.loader.formats.annotated.tagsets import UNIVERSAL_TAGS
from sensegraph.loader.languages.base import Language, TokenizerOutput, classify_non_word
from sensegraph.loader.languages.normalization import fold_case, normalize_form
from sensegraph.loader.tokens import ADJECTIVE, ADVERB, FUNCTION, NOUN, UNTAGGED, VERB, WORD_POS, TokenType

_CONTENT_POS_BY_UPOS = {"NOUN": NOUN, "PROPN": NOUN, "VERB": VERB, "ADJ": ADJECTIVE, "ADV": ADVERB}
# CONJ and PRT are tags of earlier versions of Universal Dependencies.
_POS_BY_UPOS = dict.fromkeys((*UNIVERSAL_TAGS, "CONJ", "PRT"), FUNCTION) | _CONTENT_POS_BY_UPOS
_UNSPECIFIED_VALUES = ("", "_")


def convert_pretokenized(
    passages: Sequence[Passage], passage_starts: NDArray[np.int64], language: Language
) -> TokenizerOutput:
    """`passage_starts` (passage_count,) holds the character offset of each passage in its block."""
    predicted_types = _predict_token_types(passages, language)
    line_to_id: dict[str, int] = {}
    rows = []
    for passage, offset in zip(passages, passage_starts.tolist(), strict=True):
        for token in passage.tokens or ():
            form = normalize_form(passage.text[token.start : token.end])
            if _is_incomplete(token):
                line = _complete_token_type(form, token, next(predicted_types), language).to_line()
            else:
                line = _build_token_type(form, token.lemma, token.upos, language).to_line()
            type_id = line_to_id.setdefault(line, len(line_to_id))
            rows.append((offset + token.start, offset + token.end, type_id))
    starts, ends, type_ids = np.array(rows, np.int64).reshape(-1, 3).T
    # The words of a contraction ("du" = "de le") have the same span, but offsets must not decrease.
    starts = np.maximum(starts, np.append(0, ends)[:-1])
    return TokenizerOutput(starts, ends, type_ids, list(line_to_id))


def list_given_annotations(passages: Sequence[Passage]) -> set[str]:
    """Return "tokens", and "lemmas" and "tags" if any token of the pretokenized `passages` has them."""
    tokens = [token for passage in passages for token in passage.tokens or ()]
    annotations = {"tokens"}
    if any(token.lemma not in _UNSPECIFIED_VALUES for token in tokens):
        annotations.add("lemmas")
    if any(token.upos in _CONTENT_POS_BY_UPOS for token in tokens):
        annotations.add("tags")
    return annotations


def _is_incomplete(token: PretokenizedToken) -> bool:
    return token.lemma in _UNSPECIFIED_VALUES or token.upos not in _POS_BY_UPOS


def _predict_token_types(passages: Sequence[Passage], language: Language) -> Iterator[TokenType | None]:
    """Yield, for each incomplete token, the type of the language's token that best matches its span."""
    passages = [passage for passage in passages if any(map(_is_incomplete, passage.tokens or ()))]
    offsets = np.cumsum([0, *(len(passage.text) + 1 for passage in passages[:-1])])
    output = language.analyze_text("\n".join(passage.text for passage in passages), offsets)
    token_types = list(map(TokenType.from_line, output.type_lines))
    spans = [
        (offset + token.start, offset + token.end)
        for passage, offset in zip(passages, offsets.tolist(), strict=True)
        for token in filter(_is_incomplete, passage.tokens or ())
    ]
    starts: NDArray[np.int64] = np.array([start for start, _ in spans])
    ends: NDArray[np.int64] = np.array([end for _, end in spans])
    index_ranges = zip(
        output.ends.searchsorted(starts, "right"), output.starts.searchsorted(ends), strict=True
    )
    for first_index, end_index in index_ranges:
        overlapping_types = [token_types[type_id] for type_id in output.type_ids[first_index:end_index]]
        yield max(overlapping_types, key=lambda token_type: len(token_type.form), default=None)


def _build_token_type(form: str, lemma: str, upos: str, language: Language) -> TokenType:
    lemma = language.normalize_lemma(lemma)
    non_word_type = classify_non_word(form, upos) or classify_non_word(lemma, upos)
    return non_word_type or TokenType(form, lemma, _POS_BY_UPOS[upos], upos, is_name=upos == "PROPN")


def _complete_token_type(
    form: str, token: PretokenizedToken, predicted_type: TokenType | None, language: Language
) -> TokenType:
    """Return the type of a token without a lemma or a UPOS. The file's values take precedence."""
    has_upos = token.upos in _POS_BY_UPOS
    if non_word_type := classify_non_word(form, token.upos if has_upos else ""):
        return non_word_type
    if predicted_type is None or predicted_type.pos not in WORD_POS:
        predicted_type = TokenType(form, language.list_lemmas(form)[0], UNTAGGED, "")
    elif predicted_type.form != form:  # The language splits or joins this token.
        is_inflected = predicted_type.pos != FUNCTION
        lemma = language.list_lemmas(form)[0] if is_inflected else fold_case(form)
        predicted_type = predicted_type._replace(form=form, lemma=lemma)
    if has_upos:
        lemma = _select_lemma(predicted_type, token.upos, language)
        return _build_token_type(form, lemma, token.upos, language)
    if token.lemma in _UNSPECIFIED_VALUES:
        return predicted_type
    lemma = language.normalize_lemma(token.lemma)
    return classify_non_word(lemma) or predicted_type._replace(lemma=lemma)


def _select_lemma(predicted_type: TokenType, upos: str, language: Language) -> str:
    """Return the lemma for `upos`. The predicted lemma is unreliable if the predicted tag differs."""
    word = fold_case(predicted_type.form)
    pos = _POS_BY_UPOS[upos]
    if upos != "PROPN" and (predicted_type.pos in (pos, UNTAGGED) or upos == "AUX"):
        return predicted_type.lemma
    if upos == "PROPN" or pos in (FUNCTION, ADVERB):
        return word
    other_lemmas = [lemma for lemma in language.list_lemmas(word) if lemma != predicted_type.lemma]
    if word.endswith("s"):  # A plural and a verb in -s usually have the same lemma.
        other_lemmas = [lemma for lemma in other_lemmas if lemma != word]
    elif predicted_type.lemma == word and pos == NOUN:
        return word
    return next(iter(other_lemmas), predicted_type.lemma)

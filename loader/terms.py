"""Multiword terms: the stored form of a listed phrase, and the token type of one of its occurrences."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import batch_passages
from sensegraph.loader.languages import get_language
from sensegraph.loader.languages.normalization import fold_case, normalize_form
from sensegraph.loader.tokens import (
    ADJECTIVE,
    ADVERB,
    CONTENT_POS,
    FUNCTION,
    NOUN,
    UNTAGGED,
    VERB,
    TokenType,
)
lazy from sensegraph.loader.tokenizer import tokenize_passages

#: For each token of a run, the strings of which its lemma or folded form must be one.
type TermPattern = tuple[tuple[str, ...], ...]

_UNSPACED_LANGUAGE_CODES = frozenset(("ja",))
_VERB_FINAL_LANGUAGE_CODES = frozenset(("de", "ja", "ko", "nl", "tr"))


class Term(NamedTuple):
    """`name` is the phrase as listed. Each item of `pattern` starts with the folded form of its token.

    The pattern is stored, so that reading a graph does not need the language's tagger.
    """

    name: str
    lemma: str
    pattern: TermPattern

    def to_json(self) -> str:
        return json.dumps(self, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        name, lemma, pattern = json.loads(text)
        return cls(name, lemma, tuple(map(tuple, pattern)))

    def list_patterns(self) -> list[TermPattern]:
        """Return `pattern`, and its variants with other uses of hyphens and underscores."""
        words = [word for keys in self.pattern for word in _split_at_hyphens(keys)]
        leading_forms = [keys[0] for keys in words[:-1]]
        patterns = [
            self.pattern,
            tuple(words),
            tuple(keys for word in words for keys in (("-",), word))[1:],  # As treebanks tokenise hyphens.
            (tuple(joiner.join([*leading_forms, key]) for joiner in "-_" for key in words[-1]),),
            # The first token of a test-set target has the lemma of the whole instance.
            ((self.lemma, self.lemma.replace(" ", "_")), *self.pattern[1:]),
        ]
        return list(dict.fromkeys(patterns))


def get_word_separator(language_code: str) -> str:
    return "" if language_code in _UNSPACED_LANGUAGE_CODES else " "


def analyze_phrases(phrases: Iterable[str], language_code: str) -> Iterator[tuple[str, list[TokenType]]]:
    """Yield each non-blank phrase, normalised, with its tokens. An underscore separates words."""
    names = (" ".join(normalize_form(phrase).replace("_", " ").split()) for phrase in phrases)
    for passages in batch_passages(Passage(name, is_single_context=True) for name in names if name):
        block = tokenize_passages(passages, language_code).block
        token_types = list(map(block.tokens.get_token_type, range(len(block.starts))))
        offsets = [*block.starts.searchsorted(block.passage_starts).tolist(), len(token_types)]
        for index, passage in enumerate(passages):
            yield passage.text, token_types[offsets[index] : offsets[index + 1]]


def create_term(name: str, token_types: Sequence[TokenType], language_code: str) -> Term:
    """A word that is listed in an inflected form also matches the other forms of its lemma.

    English modifiers do not agree, and "developing country" is not "developed country". In English this
    therefore applies only to a final plural in lower case.
    """
    pattern = []
    for index, (form, lemma, pos, *_) in enumerate(token_types, 1):
        if language_code == "en":
            is_inflected = index == len(token_types) and form.islower() and (pos == NOUN or form[-1] == "s")
        else:
            is_inflected = pos in CONTENT_POS
        pattern.append(tuple(dict.fromkeys([fold_case(form), lemma] if is_inflected else [fold_case(form)])))
    return Term(name, get_language(language_code).normalize_lemma(name), tuple(pattern))


def build_term_type(term: Term, run: Sequence[TokenType], language_code: str) -> TokenType:
    """Return the type of the token that replaces `run`. Its form determines the case of the display name."""
    pos = _select_pos(term, run, language_code)
    form = get_word_separator(language_code).join(token_type.form for token_type in run)
    form = form if form.lower().startswith(term.lemma) else term.name
    heads = [token_type for token_type in run if token_type.pos == pos]
    head = heads[0 if pos == VERB else -1] if heads else TokenType(form, term.lemma, pos, "")
    return head._replace(form=form, lemma=term.lemma)


def _select_pos(term: Term, run: Sequence[TokenType], language_code: str) -> str:
    pos_codes = [token_type.pos for token_type in run]
    if UNTAGGED in pos_codes:
        return UNTAGGED
    if len(run) == 1:  # A tagger labels most hyphenated compounds as adjectives.
        return NOUN
    # A verbal term lists its verb in the base form, unlike "operating system".
    verb_index = -1 if language_code in _VERB_FINAL_LANGUAGE_CODES else 0
    if pos_codes[verb_index] == VERB and run[verb_index].lemma in (*term.pattern[verb_index], term.lemma):
        return VERB
    if pos_codes[0] == FUNCTION and term.name[0].islower():  # "of course", but not "The Hague".
        return ADVERB
    return pos_codes[-1] if NOUN not in pos_codes and pos_codes[-1] in (ADJECTIVE, ADVERB) else NOUN


def _split_at_hyphens(keys: tuple[str, ...]) -> list[tuple[str, ...]]:
    *leading_parts, last_part = parts = keys[0].split("-")
    if not all(parts):
        return [keys]
    last_keys = dict.fromkeys([last_part, *(key.rpartition("-")[2] for key in keys)])
    return [*((part,) for part in leading_parts), tuple(last_keys)]

"""French, in which pronouns attach to verbs by hyphens and function words to the next word by apostrophes."""

import re

import numpy as np
import simplemma
from numpy.typing import NDArray

from sensegraph.loader.languages.base import TokenizerOutput
from sensegraph.loader.languages.normalization import normalize_form
from sensegraph.loader.languages.splitting import AMPERSAND, LETTER, CachingTokenizer, compile_token_pattern
from sensegraph.loader.languages.untagged import UntaggedLanguage
from sensegraph.loader.tokens import FUNCTION, TokenType

# Only these words elide, so "aujourd'hui" and "presqu'île" are single words.
_ELIDED_WORD = r"(?i:[cçdjlmnst]|(?:jus|lors|puis|quoi)?qu)['’ʼ]"
_TOKEN_PATTERN = compile_token_pattern(
    rf"{_ELIDED_WORD}(?=\p{{L}})", rf"{LETTER}+(?:(?:[-‐‑_'’ʼ]|{AMPERSAND}){LETTER}+)*"
)
_CLITIC_PATTERN = re.compile(
    r"[-‐‑](?:t[-‐‑]|[mtl]['’])?(je|tu|ils?|elles?|on|nous|vous|ce|moi|toi|lui|leur|les?|la|y|en|ci|là)$",
    re.IGNORECASE,
)
_DEMONSTRATIVE_CLITICS = ("ci", "là")  # These follow a noun. All the others follow a verb.
_CLITIC_TAG = "clitic"
_DETERMINERS = (
    "un une le les du des au aux ce ces mon ton son mes tes ses notre votre leur nos vos leurs chaque"
)
_NOUN_PHRASE_OPENERS = frozenset((*_DETERMINERS.split(), "à", "de", "sans", "sur"))


class _CliticTokenizer(CachingTokenizer):
    def _find_spans(self, chunk: str) -> list[tuple[int, int]]:
        spans = []
        for start, end in super()._find_spans(chunk):
            clitic_spans = []
            while (match := _CLITIC_PATTERN.search(chunk, start + 1, end)) and not _is_lexicalized(
                chunk[start:end]
            ):
                clitic_spans.append(match.span())
                end = match.start()
            spans += [(start, end), *reversed(clitic_spans)]
        return spans


class French(UntaggedLanguage):
    def __init__(self) -> None:
        super().__init__("fr")

    def _reset_state(self) -> None:
        self._tokenizer = _CliticTokenizer(_TOKEN_PATTERN)

    def _tokenize_text(self, text: str, sentence_starts: NDArray[np.int64]) -> TokenizerOutput:
        output = super()._tokenize_text(text, sentence_starts)
        pronoun_mask = np.array([line.endswith(f"\t{_CLITIC_TAG}") for line in output.type_lines], bool)
        token_mask = np.ones(len(output.type_ids), bool)
        host_mask = pronoun_mask[output.type_ids[1:]] & ~pronoun_mask[output.type_ids[:-1]]
        for index in np.flatnonzero(host_mask).tolist():
            previous_word = text[output.starts[index - 1] : output.ends[index - 1]].lower() if index else ""
            if previous_word in _NOUN_PHRASE_OPENERS:  # The compound is a noun: "un rendez-vous".
                token_mask[index + 1] = False
                output.ends[index] = output.ends[index + 1]
                token_type = self._build_token_type(
                    normalize_form(text[output.starts[index] : output.ends[index]])
                )
            else:
                token_type = _lemmatize_verb(TokenType.from_line(output.type_lines[output.type_ids[index]]))
            output.type_ids[index] = len(output.type_lines)
            output.type_lines.append(token_type.to_line())
        return TokenizerOutput(
            output.starts[token_mask], output.ends[token_mask], output.type_ids[token_mask], output.type_lines
        )

    def _build_token_type(self, form: str) -> TokenType:
        if match := _CLITIC_PATTERN.match(form):
            lemma = match[1].lower()
            return TokenType(form, lemma, FUNCTION, "" if lemma in _DEMONSTRATIVE_CLITICS else _CLITIC_TAG)
        return super()._build_token_type(form)


def _lemmatize_verb(token_type: TokenType) -> TokenType:
    """Lemmatise a verb such as "murmure", which is also a noun, through its unambiguous plural."""
    singular = token_type.form.lower().removesuffix("s")
    if singular.endswith("e") and simplemma.is_known(plural := f"{singular}nt", "fr"):
        lemma = simplemma.lemmatize(plural, "fr")
        return token_type._replace(lemma=lemma) if lemma != plural else token_type
    return token_type


def _is_lexicalized(word: str) -> bool:
    """Return whether `word` is a dictionary word with a hyphen, such as "celui-ci"."""
    word = word.lower().replace("‐", "-").replace("‑", "-")
    return simplemma.is_known(word, "fr") and "-" in simplemma.lemmatize(word, "fr")

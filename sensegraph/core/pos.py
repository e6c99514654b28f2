"""Parts of speech, and word names such as "bank.n"."""

import re
import unicodedata
from functools import lru_cache

#: The English name of each part of speech.
POS_NAMES = {"n": "noun", "v": "verb", "a": "adjective", "r": "adverb", "": ""}

# SemEval-2013 writes adjectives as "j". An upper-case suffix must not end an initialism such as "U.S.A".
_WORD_NAME_PATTERN = re.compile(r"(.+)\.([nvajr]|adj|(?<=[^.]{2}\.)[NVAJR])")
_POS_ALIASES = {
    "n": "n noun nouns propn nn nns nnp nnps 名詞",
    "v": "v verb verbs vb vbd vbg vbn vbp vbz 動詞",
    "a": "a j s adj adjective adjectives jj jjr jjs 形容詞 形状詞 形容動詞",
    "r": "r adv adverb adverbs rb rbr rbs 副詞",
}
_POS_LETTERS = {name: letter for letter, names in _POS_ALIASES.items() for name in names.split()}


@lru_cache(maxsize=256)
def parse_pos(name: str) -> str:
    """Map "noun", "NN" or "名詞-普通名詞" to "n", and likewise "v", "a" and "r". Return "" otherwise."""
    return _POS_LETTERS.get(re.split(r"[-,.]", unicodedata.normalize("NFKC", name).strip().lower())[0], "")


@lru_cache(maxsize=256)
def parse_word_name(word: str, pos: str = "") -> tuple[str, str]:
    """Return the lemma and part of speech of "bank.n", or of "bank" with `pos`."""
    if match := _WORD_NAME_PATTERN.fullmatch(word):
        return match[1], parse_pos(match[2])
    return word, parse_pos(pos)


def format_word_name(word: str, pos: str = "") -> str:
    """Return the name of a word in an answer key, such as "bank.n"."""
    letter = parse_pos(pos)
    return f"{word}.{letter}" if letter and not _WORD_NAME_PATTERN.fullmatch(word) else word

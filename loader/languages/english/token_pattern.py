"""The token pattern of English."""

import regex

from sensegraph.loader.languages.segmentation import ABBREVIATIONS
from sensegraph.loader.languages.splitting import AMPERSAND, LETTER, compile_token_pattern

_CLITIC = r"['’](?i:s|re|ve|ll|d|m)\b"
_NEGATION = r"[nN]['’][tT]\b"
_DOMAIN = r"(?:[\w-]{1,63}\.){1,5}(?:com|org|net|edu|gov|info|io|(?:co|ac|org|gov)\.[a-z]{2})\b"
_DOTTED_PATTERNS = (
    r"\w[\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)*",
    rf"{_DOMAIN}(?:/[^\s<>\"]*[\w/])?",
    r"\p{Lu}\p{Ll}{0,2}\.(?:\p{Lu}\p{Ll}{0,3}\.)+",  # "Ph.D.", "B.Sc."
    rf"(?:{'|'.join(sorted(word for word in ABBREVIATIONS if word.istitle()))}|[A-HJ-Z])\.(?!\.)",
)

DOMAIN_PATTERN = regex.compile(_DOMAIN)
_GENERAL_PATTERN = compile_token_pattern(
    rf"(?=[\w+-]{{1,64}}+[.@])(?:{'|'.join(_DOTTED_PATTERNS)})",
    _NEGATION,
    r"\d+(?:st|nd|rd|th)?(?=-[a-z]{3})",  # The number of "12-inch" or "19th-century".
    # A mark that follows a symbol, such as an emoji's variation selector, does not start a word.
    rf"(?!\p{{M}}){LETTER}+(?:(?:[-‐‑_]|{AMPERSAND}|(?!{_CLITIC}|['’][tT]\b)['’]){LETTER}+)*"
    r"(?!(?<=[nN])['’][tT]\b)",
    _CLITIC,
)
# A plain word next to punctuation is the usual input, so it is matched first.
_FREQUENT_PATTERN = r"""[,;()"]|[A-Za-z]++(?![^\s,;)"])|[a-z]{2,}+(?=\.(?!\S))|\.(?!\S)"""
#: Treebank style, as the tagger was trained: "do n't", "bank 's", but "o'clock" and "x-ray".
ENGLISH_TOKEN_PATTERN = regex.compile(f"{_FREQUENT_PATTERN}|{_GENERAL_PATTERN.pattern}")

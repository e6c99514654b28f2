"""Conversion of lower-case words from the orthographies before 1901 and 1996 to the current one."""

import re
from collections.abc import Container

import simplemma

#: Each rule only proposes a spelling, which a lexicon must confirm: "Thür" changes and "Thron" does not.
_REWRITE_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("th", "t"),
        ("ey", "ei"),
        (r"(?<=[^aeiou])ir(?=(?:en|e|t|st|te[mnrs]?|end(?:e[mnrs]?)?|ung(?:en)?)$)", "ier"),
        ("c(?=[eiyä])", "z"),
        ("c(?![hk])", "k"),
        ("dt", "t"),
        ("ie(?=bs?t$|ng)", "i"),
        (r"aa|oo", lambda match: match[0][0]),
        (r"^([aou])e", lambda match: {"a": "ä", "o": "ö", "u": "ü"}[match[1]]),
        ("ß(?=lich|$)", "s"),
        ("ss", "ß"),  # Switzerland has no ß.
    )
]
# The dictionary lists some old spellings with these letters, so a common modern spelling takes precedence.
_LOAN_SPELLING_PATTERN = re.compile("th|c(?![hk])")
_OLD_SUFFIX_PATTERN = re.compile(r"(?<=...)niß")
_SHARP_S_PATTERN = re.compile(r"(?<![aeiouäöü])[aeiouäöü]ß")  # After a diphthong or "ie", ß is still correct.
_INFLECTION_SUFFIXES = ("e", "en", "es", "er")
_MIN_WORD_LENGTH = 4
_MIN_COMPONENT_LENGTH = 3
_MAX_ONSET_LENGTH = 4


def is_dictionary_word(word: str) -> bool:
    return simplemma.is_known(word, "de")


def modernize_form(word: str, common_words: Container[str]) -> str:
    """Return `word` without the spellings abolished in 1901. `common_words` are those of a modern corpus."""
    if word in common_words or len(word) < _MIN_WORD_LENGTH:
        return word
    spellings = [_OLD_SUFFIX_PATTERN.sub("nis", word)]
    for pattern, replacement in _REWRITE_RULES:
        if pattern.search(word):
            spellings += [pattern.sub(replacement, spelling) for spelling in spellings]
    if len(spellings) > 1:
        is_current = is_dictionary_word(spellings[0])
        for spelling in spellings:
            is_common = spelling in common_words
            if (is_common and _LOAN_SPELLING_PATTERN.search(word)) or (
                not is_current and (is_common or is_dictionary_word(spelling))
            ):
                return spelling
    return spellings[0]


def modernize_sharp_s(lemma: str, common_words: Container[str]) -> str:
    """Replace ß by ss after a short vowel, as the reform of 1996 did."""

    def replace_match(match: re.Match[str]) -> str:
        return f"{match[0][0]}ss" if _has_short_vowel(lemma, match.end() - 1, common_words) else match[0]

    return _SHARP_S_PATTERN.sub(replace_match, lemma) if "ß" in lemma else lemma


def _has_short_vowel(lemma: str, index: int, common_words: Container[str]) -> bool:
    """Return whether the vowel before the ß at `index` is short.

    Every orthography shows this before a suffix that begins with a vowel: "Flusses" and "Fußes". The longest
    stem whose inflected forms are in the dictionary decides, so that a compound follows its component.
    """
    remainder = lemma[index + 1 :]
    is_compound = len(remainder) >= _MIN_COMPONENT_LENGTH and is_dictionary_word(remainder)
    if remainder.startswith(tuple("aeiou")) and not is_compound:
        return False
    for start in range(max(0, index - 1 - _MAX_ONSET_LENGTH), max(1, index - 1)):
        short_forms, long_forms = (
            [lemma[start:index] + consonant + suffix for suffix in _INFLECTION_SUFFIXES]
            for consonant in ("ss", "ß")
        )
        if any(form in common_words for form in long_forms):
            return False
        short_count, long_count = (sum(map(is_dictionary_word, forms)) for forms in (short_forms, long_forms))
        if short_count or long_count:
            # The dictionary also has Swiss spellings, so equal counts are no evidence of a short vowel.
            return short_count > long_count or (
                bool(remainder) and is_dictionary_word(lemma.replace("ß", "ss"))
            )
    return True

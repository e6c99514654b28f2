"""Joining the parts of words that are hyphenated at a line end."""

import re
from functools import partial

lazy import simplemma

# Tokenisers treat it as a letter, and `normalize_form` removes it.
_WORD_JOINER = "\u2060"
_HYPHENS = "-\u2010\u00ad"
_LINE_END_HYPHEN = re.compile(
    rf"[{_HYPHENS}](?<=[^\W_].)[ \t]{{0,4}}(?:\r\n?|\n)[ \t\f]{{0,20}}(?=([^\W_]+))"
)
_LAST_WORD = re.compile(r"(?:[^\W_]+-)?[^\W_]+\Z")
_MAX_WORD_CHARS = 40
# These follow a suspended hyphen: "pre- and post-war".
_CONJUNCTIONS = frozenset(re.split(" ", "and or to und oder bis bzw sowie en of och og eller ja tai"))
# These languages write compounds without a hyphen, so an unknown compound is more probably solid.
_SOLID_COMPOUND_LANGUAGE_CODES = frozenset(("da", "de", "et", "fi", "hu", "is", "lb", "nb", "nl", "nn", "sv"))


def join_hyphenated_words(text: str, language_code: str) -> str:
    """Return `text` for tokenisation, with word joiners instead of each line break inside a word.

    The length is unchanged, so token offsets index `text`. A compound keeps its hyphen.
    """
    if "\n" not in text and "\r" not in text:
        return text
    return _LINE_END_HYPHEN.sub(partial(_replace_break, language_code=language_code), text)


def _replace_break(match: re.Match[str], language_code: str) -> str:
    text, hyphen_index, suffix = match.string, match.start(), match[1]
    if match[0][0] == "\u00ad":
        return _WORD_JOINER * len(match[0])
    prefix = _LAST_WORD.findall(text, max(hyphen_index - _MAX_WORD_CHARS, 0), hyphen_index)[0]
    is_dictionary_word = _is_in_dictionary(prefix.rpartition("-")[2] + suffix, language_code)
    if suffix in _CONJUNCTIONS and not is_dictionary_word and not text.startswith("-", match.end(1)):
        return match[0]
    is_compound = (
        f"{prefix}-{suffix}" in text
        or _has_compound_spelling(prefix, suffix)
        # The dictionary has both "well-known" and "wellknown", but also both "re-search" and "research".
        or (
            (len(prefix) > 3 or not is_dictionary_word)
            and _is_in_dictionary(f"{prefix}-{suffix}", language_code)
        )
        or (not is_dictionary_word and _is_unlisted_compound(prefix, suffix, language_code))
    )
    return (match[0][0] if is_compound else "").ljust(len(match[0]), _WORD_JOINER)


def _has_compound_spelling(prefix: str, suffix: str) -> bool:
    """Typesetters do not break a word at a digit, before a capital, or after its first letter."""
    if len(prefix) == 1 or prefix[-1].isdecimal() or suffix[0].isdecimal():
        return True
    return prefix.isupper() != suffix.isupper() or (suffix[0].isupper() and not suffix.isupper())


def _is_unlisted_compound(prefix: str, suffix: str, language_code: str) -> bool:
    parts = (prefix.rpartition("-")[2], suffix)
    is_solid = language_code in _SOLID_COMPOUND_LANGUAGE_CODES
    return not is_solid and all(_is_in_dictionary(part.lower(), language_code) for part in parts)


def _is_in_dictionary(word: str, language_code: str) -> bool:
    try:
        return simplemma.is_known(word, language_code)
    except ValueError:  # simplemma has no dictionary for the language.
        return False

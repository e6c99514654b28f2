"""Sentence segmentation."""

from array import array
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

_ABBREVIATION_LIST = """
Mr Mrs Ms Messrs Dr Drs Prof St Mt Ft Gen Col Lt Sgt Capt Maj Adm Rev Hon Gov Sen Rep Pres Jr Sr Sra Srta Mme
Mlle Hr Fr Inc Corp Ltd Co Bros Dept Univ Ave Blvd Nr Vol Fig Feb Aug Sept Oct Nov Dec vs cf ca pp al approx
viz bzw vgl ggf evtl inkl sog geb Abb Abs Bd Mio Mrd ул стр проф
"""
#: Abbreviations of all languages that usually precede a capital or a number, without their full stop.
ABBREVIATIONS = frozenset(_ABBREVIATION_LIST.split())
# These are also words, so they are abbreviations only before a number.
_NUMBER_PREFIXES = "No no Nos Art art Jan Mar Apr Jun Jul Sep Okt Dez Sec Ch Op Eq vol fig ext Tel tel"
# Function words, which are capitalised only at the start of a sentence.
_SENTENCE_OPENERS = {
    "en": "The This That These Those There It He She We They His Her Its Their In But However When If",
    "de": "Der Die Das Dies Diese Ein Eine Er Sie Es Wir Ich Im In Aber Dann Doch",
}
# The languages that write an ordinal as a number and a full stop.
_ORDINAL_LANGUAGE_CODES = "cs da de et fi hbs hu is lb lv nb nn no pl sk sl tr"
# German nouns are capitalised, so an ordinal is recognised by the determiner before it or the month after it.
_GERMAN_ORDINAL = r"""
    (?<= \b (?i: [aiu]m | beim | vom | zu[mr] | [ai]ns | d(?:e[mnrs]|ie|as) | ab | seit
               | (?:[dkms]?ein|ihr|unser|jed|dies)(?:e[mnrs]?)? )
         \s (?:\d\d?\.\s?(?:und|bis|[-–/])\s?)? \d{1,3}\. )
  | (?<= \b\d\d?\. ) \s (?:Jan|Jän|Feb|Mär|Apr|Mai\b|Jun|Jul|Aug|Sep|Okt|Nov|Dez|Jahrh|Jh)
"""
# Whether a quotation mark opens or closes depends on the language. French puts a space before it.
_CLOSERS = r"""(?: ["'“”‘’«»‹›)\]] | [ \u00a0\u202f][»›](?!\w) | \[[\w ]{1,20}\] | [¹²³⁰⁴-⁹] )*+"""
_FULL_WIDTH_END = r"""
    (?<=[。｡！？．]) (?<![\dＡ-ｚ]．) [。｡！？]*+
    # A particle after a quotation continues the sentence.
    (?: [」』）｣”]++ (?![とっのをがはにもでや、，。]|など) | (?![」』）｣”]) )
"""
# An unlisted abbreviation: a short word before a lower-case one, in a sentence that uses capitals.
_UNLISTED_ABBREVIATION = r"""
    (?=[)\]]?\s+\p{Ll}) (?<=\b\p{L}{1,5}\.)
    (?<=\p{Lu}[^.!?\n]{0,300}(?:\.[^.!?\n]{1,30}){0,3}\. | \betc\.)
"""
# Direct speech, a parenthesis or a pause inside a sentence.
_CONTINUATION = r"""
    (?<=[!?]) (?:["'“”‘’«»‹›)\]]|[ \u00a0\u202f][»›])+ \s+\p{Ll} | (?<=…|\.\.) \s+\p{Ll}
"""
_LIST_NUMBER = r"(?<=(?:^|\n)\d\d?\.)"
_TERMINATORS = ".!?…։؟।॥。｡！？．"
# In a shorter text, the pattern alone is faster than classifying its full stops first.
_MIN_CLASSIFIED_CHARS = 10_000
_CHAR_BITS = 21
# The last three characters of each abbreviation, or the only two, packed into an integer.
_ABBREVIATION_SUFFIXES = np.array(
    [
        sum(ord(char) << index * _CHAR_BITS for index, char in enumerate(word[::-1][:3]))
        for word in ABBREVIATIONS
    ]
)


def find_sentence_ends(text: str, language_code: str) -> NDArray[np.int64]:
    """Return the character offset after the final punctuation of each sentence."""
    pattern = _compile_sentence_end_pattern(language_code)
    if len(text) < _MIN_CLASSIFIED_CHARS:
        return np.fromiter((match.end() for match in pattern.finditer(text)), np.int64)
    certain_ends, undecided_offsets = _classify_terminators(text)
    ends = array("q")
    end = 0
    for offset in undecided_offsets.tolist():
        if offset >= end and (match := pattern.match(text, offset)):
            ends.append(end := match.end())
    return np.sort(np.concatenate((certain_ends, ends)))


def _classify_terminators(text: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the ends that need no pattern, and the offsets of the terminators that do.

    A full stop before a letter or digit ends no sentence. One before a space and a capital does, unless it
    follows a single letter, a digit, a character outside ASCII or the last letters of an abbreviation.
    """
    codes = np.frombuffer(f"   {text}  ".encode("utf-32-le", "surrogatepass"), np.uint32)
    offsets = np.flatnonzero(
        (codes == ord(".")) | (codes == ord("!")) | (codes == ord("?")) | (codes > 0x500)
    )
    offsets = offsets[np.isin(codes[offsets], list(map(ord, _TERMINATORS)))]
    window = codes[offsets + np.arange(-3, 3)[:, None]].astype(np.int64)
    is_capital, is_digit = (
        (window >= ord("A")) & (window <= ord("Z")),
        (window >= ord("0")) & (window <= ord("9")),
    )
    is_letter = is_capital | (window >= ord("a")) & (window <= ord("z"))
    is_full_stop = window[3] == ord(".")
    last_two = window[1] << _CHAR_BITS | window[2]
    may_be_exception = (
        (is_letter[2] & ~is_letter[1])
        | is_digit[2]
        | (window[2] > 127)
        | np.isin(last_two, _ABBREVIATION_SUFFIXES)
        | np.isin(window[0] << 2 * _CHAR_BITS | last_two, _ABBREVIATION_SUFFIXES)
    )
    is_end = is_full_stop & np.isin(window[4], (ord(" "), ord("\n"))) & is_capital[5] & ~may_be_exception
    is_inside_token = is_full_stop & (is_letter[4] | is_digit[4])
    return offsets[is_end] - 2, offsets[~is_end & ~is_inside_token] - 3


@cache
def _compile_sentence_end_pattern(language_code: str) -> regex.Pattern[str]:
    openers = "|".join(_SENTENCE_OPENERS.get(language_code, "(?!)").split())
    exceptions = [
        rf"(?<=\b(?:\L<abbreviations>|(?<!['’])\p{{L}}|Ph\.D)\.) (?!{_CLOSERS}\s+(?:{openers})\s)",
        r"(?=\s\d) (?<=\b\L<number_prefixes>\.)",
        _UNLISTED_ABBREVIATION,
        _CONTINUATION,
        _LIST_NUMBER,
    ]
    if language_code in _ORDINAL_LANGUAGE_CODES.split():
        exceptions.append(r"(?<=\d\.) \s+ (?:\p{Ll}|\d\d?\.|\d{4}\b)")
    if language_code == "de":
        exceptions.append(rf"(?!\s(?:{openers})\s) (?:{_GERMAN_ORDINAL})")
    spaced_end = rf"(?={_CLOSERS}\s) (?!{'|'.join(exceptions)}) {_CLOSERS}"
    # Most sentences end in a word that is too long for an abbreviation, and need none of the exceptions.
    frequent_end = r"(?<=[a-z]{7}\.) (?=\s[A-Z])"
    # The look-behinds follow the terminator, so that the scan skips quickly to the next candidate.
    return regex.compile(
        rf"[{_TERMINATORS}] (?: {frequent_end} | {_FULL_WIDTH_END} | {spaced_end} )",
        regex.VERBOSE,
        abbreviations=ABBREVIATIONS,
        number_prefixes=_NUMBER_PREFIXES.split(),
    )

"""The stemmer of Porter 1980, "An algorithm for suffix stripping", with its author's later amendments.

Its stems equal those of nltk's PorterStemmer in the mode MARTIN_EXTENSIONS, which takes seconds to import.
"""

import re

# In each step only the longest matching suffix is considered, even if its condition fails.
_DERIVATION_RULES = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize", "bli": "ble",
    "alli": "al", "entli": "ent", "eli": "e", "ousli": "ous", "ization": "ize", "ation": "ate", "ator": "ate",
    "alism": "al", "iveness": "ive", "fulness": "ful", "ousness": "ous", "aliti": "al", "iviti": "ive",
    "biliti": "ble", "logi": "log",
}  # fmt: skip
_REDUCTION_RULES = {
    "icate": "ic",
    "ative": "",
    "alize": "al",
    "iciti": "ic",
    "ical": "ic",
    "ful": "",
    "ness": "",
}
_DELETED_SUFFIXES = "al ance ence er ic able ible ant ement ment ent ion ou ism ate iti ous ive ize"
_DELETION_RULES = dict.fromkeys(_DELETED_SUFFIXES.split(), "")
#: The pattern that finds the suffix, the replacements, and the minimum measure of the stem, for steps 2 to 4.
_SUFFIX_STEPS = [
    (re.compile(rf"(?:{'|'.join(rules)})\Z"), rules, min_measure)
    for rules, min_measure in ((_DERIVATION_RULES, 1), (_REDUCTION_RULES, 1), (_DELETION_RULES, 2))
]


def stem_word(word: str) -> str:
    stem = word.lower()
    if len(word) <= 2:
        return stem
    if stem.endswith(("sses", "ies")):
        stem = stem[:-2]
    elif stem.endswith("s") and not stem.endswith("ss"):
        stem = stem[:-1]
    stem = _remove_verb_suffix(stem)
    if stem.endswith("y") and "v" in _classify_letters(stem[:-1]):
        stem = stem[:-1] + "i"
    for pattern, rules, min_measure in _SUFFIX_STEPS:
        if match := pattern.search(stem):
            base = stem[: match.start()]
            if _compute_measure(base) >= min_measure and (match[0] != "ion" or base.endswith(("s", "t"))):
                stem = base + rules[match[0]]
    if stem.endswith("e") and _compute_measure(stem[:-1]) > _ends_with_short_syllable(stem[:-1]):
        stem = stem[:-1]
    return stem[:-1] if stem.endswith("ll") and _compute_measure(stem[:-1]) > 1 else stem


def _remove_verb_suffix(word: str) -> str:
    if word.endswith("eed"):
        return word[:-1] if _compute_measure(word[:-3]) else word
    stem = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if stem == word or "v" not in (classes := _classify_letters(stem)):
        return word
    if stem.endswith(("at", "bl", "iz")):
        return stem + "e"
    if stem[-2:] == 2 * stem[-1] and classes[-1] == "c":
        return stem if stem[-1] in "lsz" else stem[:-1]
    return stem + "e" if _compute_measure(stem) == 1 and _ends_with_short_syllable(stem) else stem


def _classify_letters(word: str) -> str:
    """Return "v" for each vowel and "c" for each consonant. After a consonant, "y" is a vowel."""
    classes = ""
    for letter in word:
        classes += "v" if letter in "aeiou" or (letter == "y" and classes[-1:] == "c") else "c"
    return classes


def _compute_measure(stem: str) -> int:
    """Return Porter's m, the number of vowel-consonant sequences."""
    return _classify_letters(stem).count("vc")


def _ends_with_short_syllable(stem: str) -> bool:
    return _classify_letters(stem).endswith("cvc") and stem[-1] not in "wxy"

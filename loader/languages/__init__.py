"""Tokenisation, part-of-speech tagging and lemmatisation for each supported language."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

lazy import iso639

from sensegraph.errors import InputError
from sensegraph.loader.languages.base import Language
from sensegraph.loader.languages.normalization import fold_case
from sensegraph.loader.languages.stopwords import ENGLISH_STOPWORDS
lazy from sensegraph.loader.languages.english import English
lazy from sensegraph.loader.languages.french import French
lazy from sensegraph.loader.languages.german.language import German
lazy from sensegraph.loader.languages.japanese import Japanese
lazy from sensegraph.loader.languages.russian import Russian
lazy from sensegraph.loader.languages.untagged import UntaggedLanguage, has_lemmatizer

_DICTIONARY_FORM_SUFFIX = "-x-dictionary"


class Orthography(NamedTuple):
    """The methods of a `Language` that need none of its models."""

    fold_case: Callable[[str], str]
    format_headword: Callable[[str, str], str]


@cache
def get_language(code: str) -> Language:
    match code:
        case "en":
            return English()
        case "de":
            return German()
        case "fr":
            return French()
        case "ru":
            return Russian()
    base_code = code.removesuffix(_DICTIONARY_FORM_SUFFIX)
    if base_code == "ja":
        return Japanese(merges_variants=code == base_code)
    if not has_lemmatizer(base_code):
        _check_iso_code(base_code)
    return UntaggedLanguage(base_code)


def get_orthography(code: str) -> Orthography:
    """Return a language's spelling rules without loading a tagger, which would slow down a lookup."""
    match code:
        case "en":
            return Orthography(fold_case, Language.format_headword)
        case "de":
            return Orthography(fold_case, German.format_headword)
    language = get_language(code)
    return Orthography(language.fold_case, language.format_headword)


def get_stopwords(code: str) -> frozenset[str]:
    """Return a language's built-in stopwords without loading the English tagger."""
    return ENGLISH_STOPWORDS if code == "en" else get_language(code).stopwords


def get_dictionary_form_code(code: str) -> str:
    """Return the code of the analyser whose lemmas are dictionary forms, with variant spellings distinct.

    JAIST models store lemmas and tags as features, and no text to analyse again, so they use this analyser.
    """
    return code + _DICTIONARY_FORM_SUFFIX if code in ("de", "ja", "ru") else code


def _check_iso_code(code: str) -> None:
    if not iso639.is_language(code, ("pt1", "pt2b", "pt3")):
        raise InputError(
            f"Unknown language {code!r}. Set --language to an ISO 639 code, such as en, de, fr, ja, ru or zh."
        )
    # "deu" would otherwise be accepted as a language without a lemmatiser.
    language = iso639.Lang(code)
    if language.pt1 not in ("", code):
        raise InputError(f"Language {code!r} is {language.name}. Set --language to {language.pt1}.")

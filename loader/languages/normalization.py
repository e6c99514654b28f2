"""Spelling normalisation, shared by all languages."""

import unicodedata

_TYPOGRAPHY_TABLE = str.maketrans("’‘ʼ‐‑\t\n", "'''--  ", "\u00ad\u2060\ufeff")


def normalize_form(form: str) -> str:
    """Return `form` without typographic variation in accents, ligatures, widths and apostrophes."""
    if form.isascii() and form.isprintable():
        return form
    return unicodedata.normalize("NFKC", form.translate(_TYPOGRAPHY_TABLE))


def fold_case(word: str) -> str:
    """Return `word` normalised and in lower case, as lemmas are stored."""
    return normalize_form(word).lower().replace("i\u0307", "i")  # Turkish İ lowercases to i + U+0307.

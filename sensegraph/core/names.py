"""Normalisation of the words, ids and labels in all input formats."""

import unicodedata

_TYPOGRAPHY_TABLE = str.maketrans(
    {"’": "'", "‘": "'", "\xa0": " ", "\u202f": " ", "\ufeff": None, "\u200b": None}
)


def normalize_unicode(text: str) -> str:
    """Return `text` in NFC, with ASCII apostrophes and spaces and without zero-width spaces."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY_TABLE)


def normalize_name(name: str) -> str:
    """Return the canonical form of a word, id or label, by which test sets, keys and inventories match."""
    return " ".join(normalize_unicode(name).split())

"""Encoding of values for JSON Lines files."""

import json

_encode_json = json.JSONEncoder(ensure_ascii=False).encode


def format_json_value(value: object) -> str:
    """Return `value` as single-line JSON, with non-ASCII text unescaped except for line separators."""
    # JSON allows NEL, LS and PS in a string, but many line readers split at them.
    return (
        _encode_json(value)
        .replace("\x85", r"\u0085")
        .replace("\u2028", r"\u2028")
        .replace("\u2029", r"\u2029")
    )


def format_json_line(value: object) -> str:
    """Return `value` as one JSON Lines record, including the newline."""
    return format_json_value(value) + "\n"

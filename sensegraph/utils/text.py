"""Replacement of characters that are unsafe in a terminal line or invalid in XML."""

import re

_CONTROL_CHARACTER_TABLE = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029], " ")
_INVALID_XML_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def replace_control_characters(text: str) -> str:
    """Replace line breaks and control characters by spaces, which preserves offsets and disables escapes."""
    return text.translate(_CONTROL_CHARACTER_TABLE)


def replace_invalid_xml_characters(text: str) -> str:
    """Replace the characters that XML 1.0 cannot represent by spaces."""
    return _INVALID_XML_PATTERN.sub(" ", text)

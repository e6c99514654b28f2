"""The attributes of documents in markup, and their conversion to passage metadata."""

import re
from collections.abc import Mapping
lazy import html
lazy from html.entities import html5

from sensegraph.core.records import Passage

# WikiExtractor does not escape quotes in a title, so a value ends only before the next attribute or ">".
ATTRIBUTE = re.compile(
    r"""\s+([\w:.-]+)\s*=\s*(?:"((?:[^"]++|"(?!\s*/?>|\s+[\w:.-]+\s*=))*+)"|'([^']*)'|([^\s"'>]+))"""
)
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w+;)")
_DATE_NAMES = ("date", "timestamp", "published", "created_at", "year")


def unescape_entities(text: str) -> str:
    """Decode complete character references. `html.unescape` would also change "&copy=1" in a URL."""
    if "&" not in text:
        return text
    return _ENTITY.sub(lambda match: html5.get(match[1]) or _decode_numeric_reference(match[0]), text)


def _decode_numeric_reference(reference: str) -> str:
    return html.unescape(reference) if reference[1] == "#" else reference


def parse_attributes(tag: str) -> dict[str, str]:
    """Return the attributes of an opening tag, which need not be well-formed XML."""
    return {name.lower(): unescape_entities("".join(groups)) for name, *groups in ATTRIBUTE.findall(tag)}


def normalize_metadata(attributes: Mapping[str, str]) -> frozendict[str, str]:
    """Return the non-empty `attributes` with lower-case names and single spaces."""
    return frozendict(
        {
            "_".join(name.lower().split()): " ".join(words)
            for name, value in attributes.items()
            if (words := value.split())
        }
    )


def get_date(metadata: Mapping[str, str]) -> str:
    return next(filter(None, map(metadata.get, _DATE_NAMES)), "")


def build_template(source: str, attributes: Mapping[str, str], is_single_context: bool = False) -> Passage:
    """Return a passage without text that has the id, genre, date and metadata of a document."""
    metadata = normalize_metadata(attributes)
    document_id = metadata.get("id", "")
    return Passage(
        text="",
        source=source,
        id=document_id,
        is_single_context=is_single_context,
        genre=metadata.get("genre", ""),
        date=get_date(metadata),
        metadata=metadata,
        is_record=bool(document_id),
    )

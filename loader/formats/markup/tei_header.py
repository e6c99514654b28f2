"""The metadata in a <teiHeader>."""

lazy from xml.etree.ElementTree import Element

# In order of preference. The date of the source text precedes that of the electronic edition.
_PATHS = {
    "title": (".//titleStmt/title[@type='main']", ".//titleStmt/title", ".//sourceDesc//title"),
    "author": (".//titleStmt/author", ".//sourceDesc//author"),
    "date": (
        *(".//creation/date", ".//origDate", ".//correspAction[@type='sent']/date", ".//settingDesc//date"),
        *(".//sourceDesc//date", ".//publicationStmt/date"),
    ),
    "publisher": (".//sourceDesc//publisher", ".//publicationStmt/publisher"),
    "url": tuple(f".//publicationStmt//idno[@type='{name}']" for name in ("URL", "url", "URI", "uri")),
    "language": (".//langUsage/language",),
    "genre": (".//textClass//term[@type='genre']", ".//textClass/classCode", ".//textClass/catRef"),
    "keywords": (".//textClass/keywords",),
}
_VALUE_ATTRIBUTES = ("when", "when-iso", "ident")
_FALLBACK_ATTRIBUTES = ("from", "notBefore", "target")


def extract_header_metadata(header: Element) -> dict[str, str]:
    metadata = {}
    for name, paths in _PATHS.items():
        values = (_get_value(element) for path in paths for element in header.iterfind(path))
        if value := next(filter(None, values), ""):
            metadata[name] = value
    return metadata


def _get_value(element: Element) -> str:
    # The parts of a name are separate elements, which may have no whitespace between them.
    separator = " " if element.tag in ("author", "keywords") else ""
    values = (
        *map(element.get, _VALUE_ATTRIBUTES),
        separator.join(element.itertext()).strip(),
        *(element.get(name, "").lstrip("#") for name in _FALLBACK_ATTRIBUTES),
    )
    return next(filter(None, values), "")

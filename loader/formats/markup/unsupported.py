"""Text-based formats that are not read. As plain text, their markup would be counted as words."""

import re
from typing import NamedTuple

from sensegraph.errors import InputError


class UnsupportedTextFormat(NamedTuple):
    """`suffixes` are separated by spaces, and `pattern` matches at the beginning of the file."""

    name: str
    suffixes: str
    pattern: str
    hint: str

    def build_error(self, source: str) -> InputError:
        return InputError(f"{source} is {self.name}, which is not a supported format. {self.hint}")


#: The first line of an e-mail message.
MAIL_HEADER = (
    r"(?i:From|To|Cc|Date|Subject|Received|Return-Path|Delivered-To|Reply-To|Message-ID|MIME-Version|Path"
    r"|Newsgroups|Sender|Xref|(?:X|Content|ARC|DKIM|Authentication|Envelope|Received)-[\w-]+):"
)
_MAILBOX_SEPARATOR = r"From \S+ +[A-Z][a-z]{2},? .*\d:\d\d:\d\d .*\d{4}"
_MAIL_LINES = r"(?:(?:[\w-]+:|[ \t]).*\n)*?"
_LATEX_COMMAND = (
    r"\\(?:document(?:class|style)|usepackage|begin|end|chapter|(?:sub)*section|input|newcommand)\*?[\[{]"
)
_PANDOC_HINT = "Convert it to plain text, for example with `pandoc -f {} -t plain`."
_MAIL_HINT = "Export the message bodies as plain text, CSV or JSON Lines."
_EXPORT_HINT = "Export its text as plain text, CSV or JSON Lines."
_OFFICE_HINT = "Save it as DOCX, XLSX or plain text."

_FORMATS = [
    UnsupportedTextFormat(*fields)
    for fields in (
        ("RTF (Rich Text Format)", ".rtf", r"\{\\rtf", "Save it as DOCX or plain text."),
        ("a web archive (MHTML)", ".mht .mhtml", "From: <Saved by", "Save the page as HTML."),
        ("an e-mail mailbox (mbox)", ".mbox .mbx", _MAILBOX_SEPARATOR, _MAIL_HINT),
        (
            "an e-mail message (EML)",
            ".eml .emlx",
            # A memo also starts with "From:" or "To:", but has no address.
            rf"(?={MAIL_HEADER}.*\n(?:[\w-]+:|[ \t])){_MAIL_LINES}"
            r"(?i:From:.*\S@\S|MIME-Version:|Message-ID:)",
            _MAIL_HINT,
        ),
        (
            "LaTeX",
            ".tex .ltx .latex",
            rf"(?:%.*\n\s*)*+{_LATEX_COMMAND}|(?!(?s:.*)```)(?:(?>(?s:.*?)\n{_LATEX_COMMAND})){{3}}",
            _PANDOC_HINT.format("latex"),
        ),
        ("BibTeX", ".bib", r"(?i:@(?:article|book|in\w+|misc|\w+thesis))\{", _EXPORT_HINT),
        (
            "MediaWiki markup (wikitext)",
            ".wiki .mediawiki .wikitext",
            r"(?=\{\{|(?s:.*)(?:'''\w|\n==))(?:(?>(?s:.*?)\[\[[^\[\]\n]+\]\])){2}",
            _PANDOC_HINT.format("mediawiki"),
        ),
        ("a troff document", ".roff .troff", r"""\.(?:\\"|TH |Dd )""", _PANDOC_HINT.format("man")),
        ("PostScript", ".ps .eps", "%!PS", "Convert it to PDF, for example with `ps2pdf`."),
        ("a Jupyter notebook", ".ipynb", r'\{\s*"cells": \[\s*\{\s*"', "Export it as Markdown."),
        ("a web archive (WARC)", ".warc .wet", r"WARC/\d", "Extract its pages as HTML or JSON Lines."),
        ("SubStation Alpha subtitles", ".ass .ssa", r"\[Script Info\]", "Convert them to SRT."),
        ("an iCalendar or vCard file", ".ics .vcf", "BEGIN:V(?:CALENDAR|CARD)", _EXPORT_HINT),
        ("a CHAT transcript", ".cha", r"@(?:UTF8|Begin)\s+@", _EXPORT_HINT),
        ("a Praat TextGrid", ".textgrid", 'File type = "ooTextFile', _EXPORT_HINT),
        (
            "a bracketed treebank",
            ".mrg .ptb",
            r"\(\s*(?:ROOT|TOP)?\s*\([A-Z-]+\s+\(",
            "Convert it to CoNLL-U.",
        ),
    )
]
_FORMAT_BY_XML_ROOT = {
    root: UnsupportedTextFormat(name, "", "", hint)
    for roots, name, hint in (
        ("office:document office:document-content", "OpenDocument flat XML (ODF)", _OFFICE_HINT),
        ("w:worddocument w:document pkg:package workbook", "Microsoft Office XML", _OFFICE_HINT),
        ("mediawiki", "a MediaWiki XML dump", "Extract its articles with WikiExtractor."),
        ("rss feed", "an RSS or Atom feed (XML)", _EXPORT_HINT),
        ("tmx xliff", "a translation file (TMX or XLIFF XML)", "Export one language as plain text."),
        ("tt", "TTML subtitles (XML)", "Convert them to SRT."),
        ("svg", "an SVG image (XML)", "Remove it from the input."),
    )
    for root in roots.split()
}


def find_unsupported_format(suffix: str, prefix: str, xml_root: str) -> UnsupportedTextFormat | None:
    """Identify a file by its `suffix`, its first lines, or the lower-case name of its root element."""
    if xml_root in _FORMAT_BY_XML_ROOT:
        return _FORMAT_BY_XML_ROOT[xml_root]
    formats = (
        text_format
        for text_format in _FORMATS
        if suffix in text_format.suffixes.split() or (not xml_root and re.match(text_format.pattern, prefix))
    )
    return next(formats, None)

"""Converting the paragraphs of a document to passages."""

from collections.abc import Iterator

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.loader.formats.tables.metadata import extract_metadata
from sensegraph.loader.formats.text.plain_text import is_single_context_unit, join_lines
from sensegraph.loader.io.binary_formats import FileContent, check_document_size
lazy from sensegraph.loader.formats.documents.docx import read_docx
lazy from sensegraph.loader.formats.documents.pdf import read_pdf

DOCUMENT_FORMATS = ("docx", "pdf")


def read_document_passages(content: FileContent, context: ContextUnit | None) -> Iterator[Passage]:
    """Yield one passage per paragraph, or per document if `context` is "document".

    Offsets refer to the paragraphs joined by blank lines. `date` is empty, since a file's creation date is
    not that of its text.
    """
    check_document_size(content)
    properties, paragraphs = read_docx(content) if content.format == "docx" else read_pdf(content)
    template = Passage(
        "",
        str(content.path),
        is_single_context=is_single_context_unit(context),
        metadata=extract_metadata(properties),
    )
    return join_lines(((f"{paragraph}\n\n", context != "document") for paragraph in paragraphs), template)

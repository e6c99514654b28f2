"""Size limits of the readers. docs/reference/formats.md documents them."""

#: Longer text is split into several passages, at a sentence boundary or at whitespace.
MAX_PASSAGE_CHARS = 100_000

#: A longer JSON line, table row, XML instance or CoNLL-U sentence is rejected, since it is read into memory.
MAX_RECORD_CHARS = 20_000_000

#: JSON or XML with a greater nesting depth is rejected.
MAX_NESTING = 100

#: An archive, DOCX or XLSX file may expand to this multiple of its size, or to MIN_EXPANSION_LIMIT_BYTES.
MAX_EXPANSION_RATIO = 200
MIN_EXPANSION_LIMIT_BYTES = 64 << 20

#: The expanded size of a tar archive in a pipe, whose compressed size is unknown.
MAX_PIPED_ARCHIVE_BYTES = 16 << 30

#: The members of an archive, including those of nested archives.
MAX_ARCHIVE_MEMBER_COUNT = 1_000_000

#: An archive has depth 1, and an archive in it has depth 2.
MAX_ARCHIVE_DEPTH = 3

#: The expanded size of a DOCX or XLSX file, and the size of a PDF file or of a zip archive in a pipe.
MAX_DOCUMENT_BYTES = 1 << 30

#: The XML of a DOCX file is parsed in memory, where it takes about ten times its size.
MAX_DOCX_XML_BYTES = 100 << 20

#: The text of a PDF file is held in memory, to find running headers and hyphenated words.
MAX_PDF_PAGE_COUNT = 20_000
MAX_PDF_CHARS = 50_000_000

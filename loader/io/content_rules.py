"""Which files of a corpus directory or archive are skipped because of their content."""

import re
from collections.abc import Iterable

from sensegraph.loader.formats.tables.fields import FIELD_ALIASES
from sensegraph.loader.io.binary_formats import UNKNOWN_BINARY, FileContent, UnsupportedBinaryFormat
from sensegraph.loader.io.streams import get_content_suffix, peek_prefix
from sensegraph.loader.io.table_samples import sample_columns
lazy from sensegraph.loader.formats.documents.pdf import detect_unreadable_pdf

METADATA_TABLE_REASON = "a table that describes other files (pass it to load --metadata)"

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
_METADATA_TABLE_NAME = re.compile(r"(?:.*[-_. ])?(?:meta(?:[-_]?data)?|manifest)\..*", re.IGNORECASE)
_FILE_COLUMN = re.compile(r"(?:file|doc|document|text)(?:_?(?:name|path))?|name|path")
_DOCUMENT_NAME = re.compile(r".+\.(?:txt|md|xml|html?|docx|pdf|conllu|vrt|vert|srt)", re.IGNORECASE)
_CELL_SEPARATORS = str.maketrans(dict.fromkeys(';\t\r\n"/\\', ","))
_PREFILTER_BYTES = 600
_MIN_PROSE_CHARS = 20


class FileNames:
    """The names by which a table may refer to files, with or without a suffix.

    `names` is None for a tar archive, whose later members are unknown, so a document suffix must suffice.
    """

    def __init__(self, names: Iterable[str] | None) -> None:
        self._is_known = names is not None
        self._names = set(names or ())
        # The stems of tables are omitted: numbered shards would match the ids of their records.
        self._names |= {name.rpartition(".")[0] for name in self._names if not name.endswith(_TABLE_SUFFIXES)}
        self._names.discard("")

    def contains_any(self, names: Iterable[str]) -> bool:
        return (
            not self._names.isdisjoint(names) if self._is_known else any(map(_DOCUMENT_NAME.fullmatch, names))
        )


def find_format_skip_reason(content: FileContent) -> str | None:
    """Return why the format of `content` cannot be read, or None."""
    content_format = detect_unreadable_pdf(content) if content.format == "pdf" else content.format
    if content_format is UNKNOWN_BINARY:
        return "binary"
    return content_format.description if isinstance(content_format, UnsupportedBinaryFormat) else None


def peek_table_prefix(content: FileContent, encoding: str) -> str | None:
    """Return the first characters of a table, "" if it is binary, or None if `content` is not a table."""
    if content.format in ("xlsx", "parquet"):
        return ""
    if content.format or get_content_suffix(content.path) not in _TABLE_SUFFIXES:
        return None
    return peek_prefix(content.stream)[:_PREFILTER_BYTES].decode(encoding, "replace")


def is_metadata_candidate(name: str, prefix: str, file_names: FileNames) -> bool:
    """A prefilter, so that most tables of a corpus are not parsed."""
    if name.lower().endswith(".xlsx") or _METADATA_TABLE_NAME.fullmatch(name):
        return True
    return file_names.contains_any(map(str.strip, prefix.translate(_CELL_SEPARATORS).split(",")))


def is_metadata_table(content: FileContent, encoding: str, file_names: FileNames) -> bool:
    """Whether a table has no text column, and has a column that names a different file in most rows."""
    columns = sample_columns(content, encoding)
    file_columns = [name for name, values in columns.items() if _is_file_column(values, file_names)]
    if any(name.rpartition(".")[2] in FIELD_ALIASES["text"] for name in columns if name not in file_columns):
        return False
    if _METADATA_TABLE_NAME.fullmatch(content.path.name):
        return bool(file_columns) or any(map(_FILE_COLUMN.fullmatch, columns))
    if any(map(_FILE_COLUMN.fullmatch, file_columns)):
        return True
    # The ids of a corpus may equal file stems by chance, so any column of prose is treated as text.
    has_prose = any(len(value) >= _MIN_PROSE_CHARS for values in columns.values() for value in values)
    return any("." in columns[name][0] or not has_prose for name in file_columns)


def _is_file_column(values: list[str], file_names: FileNames) -> bool:
    paths = {value for value in values if file_names.contains_any(re.split(r"[/\\]", value)[-1:])}
    return len(paths) > len(values) / 2

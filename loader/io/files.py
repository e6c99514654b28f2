"""Listing input files, and opening them as streams of decoded lines."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, cast

from sensegraph.errors import InputError
from sensegraph.loader.formats.markup.html_charset import find_html_encoding
from sensegraph.loader.io.binary_formats import (
    BinaryFormat,
    FileContent,
    UnsupportedBinaryFormat,
    check_document_size,
    open_content,
)
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS, MAX_RECORD_CHARS
from sensegraph.loader.io.listing import CorpusFinder, FileFinder, FileListing
from sensegraph.loader.io.skip_rules import SkipRules
from sensegraph.loader.io.streams import PREFIX_SIZE, get_content_suffix, open_byte_stream, peek_prefix
from sensegraph.utils.files import PathLike

LINE_TERMINATORS = ("\n", "\r")

_XML_ENCODING_DECLARATION = re.compile(rb"\s*<\?xml[^>]*encoding=[\"'](?!utf-?16)([\w.-]+)", re.IGNORECASE)
_HEAD_LINE_COUNT = 60


def find_files(
    paths: Iterable[PathLike], encoding: str = "utf-8", exclude: Iterable[str] = ()
) -> FileListing:
    """List the corpus files in `paths`, expanding directories in sorted order. "-" is standard input.

    In a directory or archive, these are skipped: matches of the globs in `exclude`, by name or relative path;
    hidden, documentation and backup files; tables that describe other files; and unsupported formats. A file
    that is itself in `paths` is never skipped. An archive is one file, but its skipped members are listed.
    """
    check_encoding(encoding)
    return CorpusFinder(encoding, SkipRules(exclude)).list_files(map(Path, paths))


def find_data_files(paths: Iterable[PathLike], encoding: str = "utf-8") -> list[Path]:
    """List test sets, keys or word lists. In a directory, only hidden and binary files are skipped.

    The name rules of `find_files` do not apply, since a file may be named after its word: license.txt.
    """
    check_encoding(encoding)
    return FileFinder(encoding).list_files(map(Path, paths)).files


def check_encoding(encoding: str) -> None:
    """Raise InputError unless `encoding` is the name of a text codec."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, TypeError) as error:
        raise InputError(
            f"{encoding!r} is not a known encoding. Set --encoding to a codec name such as "
            "utf-8, cp1252, shift_jis or euc_jp."
        ) from error


class TextFile:
    """An open file that can be read once. Line terminators are preserved, and a byte-order mark is removed.

    `head` contains the first lines, from which formats and delimiters are detected. If `is_interactive`, it
    ends at the first non-blank line, so that detection does not block on input that has yet to be written.
    """

    def __init__(
        self, path: Path, stream: IO[str], *, binary_format: BinaryFormat | None, is_interactive: bool
    ) -> None:
        self.name = str(path)
        self.suffix = get_content_suffix(path)
        self.stream = stream
        self.binary_format = binary_format
        self.is_interactive = is_interactive
        self._remaining_chunks = iter(partial(stream.readline, MAX_PASSAGE_CHARS), "")
        self.head = [] if binary_format else self._read_head()

    def _read_head(self) -> list[str]:
        head: list[str] = []
        for line in self._remaining_chunks:
            head.append(line if head else line.removeprefix("\ufeff"))
            if len(head) == _HEAD_LINE_COUNT or (self.is_interactive and head[-1].strip()):
                break
        if head and "\0" in head[0][:PREFIX_SIZE]:
            raise self.build_error(
                1,
                "the decoded text contains a NUL character. "
                "For UTF-16 without a byte-order mark, pass --encoding utf-16-le.",
            )
        return [line for line in head if line]

    def read_line_chunks(self) -> Iterator[str]:
        """Yield all lines, in chunks of at most MAX_PASSAGE_CHARS. A line's last chunk has its terminator."""
        if self.binary_format:
            raise InputError(f"{self.name} is in {self.binary_format.upper()} format. Save it as plain text.")
        return chain(self.head, self._remaining_chunks)

    def read_lines(self) -> Iterator[str]:
        """Yield all lines. A line longer than MAX_RECORD_CHARS is an error."""
        chunks = self.read_line_chunks()
        for line_number, line in enumerate(chunks, 1):
            while line[-1] not in LINE_TERMINATORS and (next_chunk := next(chunks, "")):
                line += next_chunk
                self.check_record_size(line_number, len(line))
            yield line

    def check_record_size(self, line_number: int, char_count: int) -> None:
        if char_count > MAX_RECORD_CHARS:
            raise self.build_error(
                line_number,
                f"a record is longer than the limit of {MAX_RECORD_CHARS:,} characters. "
                "Split it into smaller records, one per line, or save its text as a plain text file.",
            )

    def build_error(self, line_number: int, message: str) -> InputError:
        return InputError(f"{self.name}, {'row' if self.binary_format else 'line'} {line_number}: {message}")


@contextmanager
def open_text(path: PathLike, encoding: str = "utf-8", *, is_interactive: bool = False) -> Iterator[TextFile]:
    """Open a file, or standard input for "-". An XML declaration overrides the default `encoding`."""
    path = Path(path)
    with (
        open_file_content(path, encoding) as content,
        decode_content(content, encoding, is_interactive=is_interactive) as file,
    ):
        yield file


@contextmanager
def open_file_content(path: Path, encoding: str) -> Iterator[FileContent]:
    """Open a file, or standard input for "-", as decompressed bytes of a known format."""
    _check_file_encoding(path, encoding)
    with open_byte_stream(path) as stream, open_content(stream, path, encoding) as content:
        yield content


def _check_file_encoding(path: Path, encoding: str) -> None:
    try:
        check_encoding(encoding)
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}") from error


@contextmanager
def decode_content(
    content: FileContent, encoding: str, *, is_interactive: bool = False
) -> Iterator[TextFile]:
    """Wrap a file or an archive member. Raise InputError for an archive or an unsupported format."""
    path, byte_stream, content_format = content
    if isinstance(content_format, UnsupportedBinaryFormat):
        raise content_format.build_error(path)
    if content_format == "zip" or content_format == "tar":
        raise InputError(f"{path} is a {content_format} archive, which only a corpus may be. Extract it.")
    check_document_size(content)
    declaration = _XML_ENCODING_DECLARATION.match(peek_prefix(byte_stream))
    if declaration and encoding.lower() in ("utf-8", "utf8"):
        encoding = declaration[1].decode()
        _check_file_encoding(path, encoding)
    elif encoding.lower() in ("utf-8", "utf8"):
        encoding = find_html_encoding(peek_prefix(byte_stream)) or encoding
    text_stream = io.TextIOWrapper(cast("IO[bytes]", byte_stream), encoding, newline="")
    try:
        yield TextFile(path, text_stream, binary_format=content_format, is_interactive=is_interactive)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not valid {encoding} text. Specify its encoding with --encoding, such as "
            "cp1252, utf-16, utf-16-le, shift_jis or euc_jp."
        ) from error
    finally:
        text_stream.detach()  # Standard input must stay open.

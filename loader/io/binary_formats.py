"""Recognising binary formats by their content, and checking the size of documents."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple
lazy import tarfile
lazy import zipfile

from sensegraph.errors import InputError
from sensegraph.loader.io import limits
from sensegraph.loader.io.streams import (
    build_corrupt_file_error,
    format_size,
    get_content_suffix,
    measure_size,
    open_seekable,
    peek_prefix,
)

type BinaryFormat = Literal["parquet", "xlsx", "docx", "pdf"]
type ArchiveFormat = Literal["zip", "tar"]

_PARQUET_SIGNATURE = b"PAR1\x15"
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_UTF16_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")
_ENCRYPTED_PACKAGE_NAME = "EncryptedPackage".encode("utf-16-le")
_MAX_OLE_SEARCH_BYTES = 32 << 20

_DOCUMENT_HINT = "Save it as DOCX or plain text."
_SPREADSHEET_HINT = "Save it as XLSX or CSV."
_ARCHIVE_HINT = "Extract it, or create a zip or tar archive of its files."
_IMAGE_HINT = "Convert it to text with OCR software."
_DEFAULT_HINT = "Export its text as plain text."
PASSWORD_HINT = "Save a copy without the password."


class UnsupportedBinaryFormat(NamedTuple):
    """Why a file cannot be read. `description` is a noun phrase, used in errors and load reports."""

    description: str
    hint: str = _DEFAULT_HINT

    def build_error(self, path: Path | str) -> InputError:
        return InputError(f"{path} is {self.description}, which cannot be read. {self.hint}")


UNKNOWN_BINARY = UnsupportedBinaryFormat(
    "a binary file",
    "It contains NUL bytes. Extract it or export its text. "
    "For UTF-16 without a byte-order mark, pass --encoding utf-16-le or utf-16-be.",
)

# A signature of printable characters is long enough, or has a control character, so that no text matches.
_FORMAT_BY_SIGNATURE = {
    rb"\x89PNG": UnsupportedBinaryFormat("a PNG image", _IMAGE_HINT),
    rb"\xff\xd8\xff": UnsupportedBinaryFormat("a JPEG image", _IMAGE_HINT),
    rb"GIF8[79]a.{0,8}[\0-\x08\x80-\xff]": UnsupportedBinaryFormat("a GIF image", _IMAGE_HINT),
    rb"II\*\0|MM\0\*": UnsupportedBinaryFormat("a TIFF image", _IMAGE_HINT),
    rb"BM.{4}\0{4}": UnsupportedBinaryFormat("a BMP image", _IMAGE_HINT),
    rb"RIFF.{4}WEBP": UnsupportedBinaryFormat("a WebP image", _IMAGE_HINT),
    rb"\0.{3}ftyp(?:hei[cx]|mif1|avif)": UnsupportedBinaryFormat("a HEIF image", _IMAGE_HINT),
    rb"AT&TFORM": UnsupportedBinaryFormat("a DjVu document"),
    rb"%!PS": UnsupportedBinaryFormat("a PostScript document", "Convert it to PDF."),
    rb"\xffWPC": UnsupportedBinaryFormat("a WordPerfect document", _DOCUMENT_HINT),
    rb".{59}\0BOOKMOBI": UnsupportedBinaryFormat("a MOBI e-book"),
    rb"7z\xbc\xaf\x27\x1c": UnsupportedBinaryFormat("a 7z archive", _ARCHIVE_HINT),
    rb"Rar!\x1a\x07": UnsupportedBinaryFormat("a RAR archive", _ARCHIVE_HINT),
    rb"PK\x07\x08": UnsupportedBinaryFormat("a split zip archive", _ARCHIVE_HINT),
    rb"\x04\x22\x4d\x18": UnsupportedBinaryFormat("an LZ4 file", "Decompress it."),
    rb"\x1f\x9d": UnsupportedBinaryFormat("a Unix compress (.Z) file", "Decompress it."),
    rb"SQLite format 3\0": UnsupportedBinaryFormat("an SQLite database", "Export its table as CSV."),
    rb"ARROW1\0": UnsupportedBinaryFormat("an Arrow file", "Save it as Parquet."),
    rb"RIFF.{4}WAVE|ID3[\2-\4]|OggS\0|fLaC[\0\x80]|\0.{3}ftyp": UnsupportedBinaryFormat(
        "an audio or video file"
    ),
}
_UNSUPPORTED_FORMATS = list(_FORMAT_BY_SIGNATURE.values())
_SIGNATURE_PATTERN = re.compile(b"|".join(b"(%b)" % pattern for pattern in _FORMAT_BY_SIGNATURE), re.DOTALL)

_OLE_FORMAT_BY_SUFFIX = {
    ".doc": UnsupportedBinaryFormat("a Word 97-2003 document (.doc)", _DOCUMENT_HINT),
    ".xls": UnsupportedBinaryFormat("an Excel 97-2003 workbook (.xls)", _SPREADSHEET_HINT),
    ".ppt": UnsupportedBinaryFormat("a PowerPoint 97-2003 presentation (.ppt)"),
    ".msg": UnsupportedBinaryFormat("an Outlook message (.msg)"),
}
_FORMAT_BY_MEDIA_TYPE = {
    b"opendocument.text": UnsupportedBinaryFormat("an OpenDocument text (ODT)", _DOCUMENT_HINT),
    b"opendocument.spreadsheet": UnsupportedBinaryFormat(
        "an OpenDocument spreadsheet (ODS)", _SPREADSHEET_HINT
    ),
    b"opendocument.presentation": UnsupportedBinaryFormat("an OpenDocument presentation (ODP)"),
    b"opendocument": UnsupportedBinaryFormat("an OpenDocument file"),
    b"epub": UnsupportedBinaryFormat("an EPUB e-book"),
    b"application/": UnsupportedBinaryFormat("an application's zip-based document"),
}
# The first entry whose pattern matches a member name applies.
_FORMAT_BY_MEMBER_NAME: dict[str, BinaryFormat | UnsupportedBinaryFormat] = {
    r"word/document\d*\.xml": "docx",
    r"xl/workbook\.xml": "xlsx",
    r"xl/workbook\.bin": UnsupportedBinaryFormat("an Excel binary workbook (XLSB)", _SPREADSHEET_HINT),
    r"ppt/presentation\.xml": UnsupportedBinaryFormat("a PowerPoint presentation (PPTX)"),
    r"\[Content_Types\]\.xml": UnsupportedBinaryFormat("an Open Packaging document, such as XPS or VSDX"),
    r"META-INF/container\.xml": _FORMAT_BY_MEDIA_TYPE[b"epub"],
    r"META-INF/manifest\.xml": _FORMAT_BY_MEDIA_TYPE[b"opendocument"],
    r"META-INF/MANIFEST\.MF": UnsupportedBinaryFormat("a Java archive (JAR)", _ARCHIVE_HINT),
    r"Index/Document\.iwa": UnsupportedBinaryFormat(
        "a Pages, Numbers or Keynote file", "Export it as DOCX or XLSX."
    ),
}


class FileContent(NamedTuple):
    """The decompressed bytes of a file. `format` is None for text."""

    path: Path
    stream: io.BufferedReader
    format: BinaryFormat | ArchiveFormat | UnsupportedBinaryFormat | None


@contextmanager
def open_content(stream: io.BufferedReader, path: Path, encoding: str) -> Iterator[FileContent]:
    """Identify the format of `stream`. The stream of a BinaryFormat or zip archive is seekable."""
    prefix = peek_prefix(stream)
    if prefix.startswith(_PARQUET_SIGNATURE):
        with open_seekable(stream, path, None) as seekable_stream:
            yield FileContent(path, seekable_stream, "parquet")
    elif b"\0" in prefix and _is_tar_header(prefix):  # It begins with an arbitrary file name.
        yield FileContent(path, stream, "tar")
    elif prefix.startswith(_ZIP_SIGNATURES):
        with open_seekable(stream, path, limits.MAX_DOCUMENT_BYTES) as seekable_stream:
            yield FileContent(path, seekable_stream, _detect_zip_format(seekable_stream, path))
    elif prefix.startswith(b"%PDF-") or (b"%PDF-" in prefix and get_content_suffix(path) == ".pdf"):
        with open_seekable(stream, path, limits.MAX_DOCUMENT_BYTES) as seekable_stream:
            yield FileContent(path, seekable_stream, "pdf")
    elif prefix.startswith(_OLE_SIGNATURE):
        yield FileContent(path, stream, _detect_ole_format(stream, path))
    else:
        yield FileContent(path, stream, _detect_unsupported_format(prefix, encoding))


def _is_tar_header(prefix: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(prefix[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def _detect_unsupported_format(prefix: bytes, encoding: str) -> UnsupportedBinaryFormat | None:
    if match := _SIGNATURE_PATTERN.match(prefix):
        return _UNSUPPORTED_FORMATS[(match.lastindex or 1) - 1]
    if b"\0" not in prefix or prefix.startswith(_UTF16_BYTE_ORDER_MARKS):
        return None
    return UNKNOWN_BINARY if "\0" in prefix.decode(encoding, "replace") else None


def _detect_ole_format(stream: io.BufferedReader, path: Path) -> UnsupportedBinaryFormat:
    """Office stores an encrypted DOCX or XLSX file in the container of its older formats."""
    if ole_format := _OLE_FORMAT_BY_SUFFIX.get(get_content_suffix(path)):
        return ole_format
    if _ENCRYPTED_PACKAGE_NAME in stream.read(_MAX_OLE_SEARCH_BYTES):
        return UnsupportedBinaryFormat("an encrypted Office document", PASSWORD_HINT)
    return UnsupportedBinaryFormat("an Office 97-2003 file (.doc, .xls or .ppt)", "Save it as DOCX or XLSX.")


def open_zip(stream: io.BufferedReader, path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except (NotImplementedError, ValueError) as error:
        raise build_corrupt_file_error(path, error) from error


def _detect_zip_format(
    stream: io.BufferedReader, path: Path
) -> BinaryFormat | Literal["zip"] | UnsupportedBinaryFormat:
    prefix = peek_prefix(stream)
    if prefix[30:38] == b"mimetype":  # OpenDocument and EPUB store their media type first, uncompressed.
        for media_type, unsupported_format in _FORMAT_BY_MEDIA_TYPE.items():
            if media_type in prefix[38:150]:
                return unsupported_format
    with open_zip(stream, path) as archive:
        names = "\n".join(archive.namelist())
    stream.seek(0)
    for pattern, zip_format in _FORMAT_BY_MEMBER_NAME.items():
        if re.search(f"^{pattern}$", names, re.MULTILINE):
            return zip_format
    return "zip"


def compute_expansion_limit(compressed_bytes: int) -> int:
    return max(limits.MIN_EXPANSION_LIMIT_BYTES, limits.MAX_EXPANSION_RATIO * compressed_bytes)


def check_document_size(content: FileContent) -> None:
    """Raise InputError if a PDF, DOCX or XLSX file exceeds a limit. Nothing is decompressed."""
    if content.format not in ("pdf", "docx", "xlsx"):
        return
    byte_count = measure_size(content.stream)
    _check_size(content.path, "size", byte_count, limits.MAX_DOCUMENT_BYTES)
    if content.format == "pdf":
        return
    with open_zip(content.stream, content.path) as archive:
        members = archive.infolist()
    content.stream.seek(0)
    max_bytes = min(limits.MAX_DOCUMENT_BYTES, compute_expansion_limit(byte_count))
    _check_size(content.path, "expanded size", sum(member.file_size for member in members), max_bytes)
    if content.format == "docx":
        xml_bytes = sum(member.file_size for member in members if member.filename.endswith((".xml", ".rels")))
        _check_size(content.path, "XML size", xml_bytes, limits.MAX_DOCX_XML_BYTES)


def _check_size(path: Path, quantity: str, byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise InputError(
            f"{path} is too large: its {quantity} is {format_size(byte_count)}, and the limit is "
            f"{format_size(max_bytes)}. Split it, or export it as plain text or CSV."
        )

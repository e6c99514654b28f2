"""The outer layout of a tagger file: a fixed header, and then fields as `pack_fields` serialises them."""

import hashlib
import struct
from pathlib import Path
from typing import Any

from sensegraph.errors import InputError
from sensegraph.utils.serialization import pack_fields, unpack_fields

#: Increment it if an older release would misread the fields, or would tokenise text differently.
FILE_FORMAT = 1

_MAGIC = b"sensegraph tagger\n"
# The magic bytes, the format number, and the payload's length and SHA-256. The first two never move.
_HEADER = struct.Struct(f">{len(_MAGIC)}sIQ32s")
_REMEDY = "Copy it again, or create it with `sensegraph export FILE --format tagger`."


def pack_file(fields: dict[str, Any]) -> bytes:
    payload = pack_fields(**fields)
    return _HEADER.pack(_MAGIC, FILE_FORMAT, len(payload), hashlib.sha256(payload).digest()) + payload


def read_file(path: Path) -> bytes:
    """Return the content of `path`. Any other kind of file is refused before it is read into memory."""
    try:
        with path.open("rb", buffering=0) as file:
            if file.seekable():
                _check_magic(file.read(len(_MAGIC)), path)
                file.seek(0)
            return file.read()
    except OSError as error:
        raise InputError(f"Cannot read the tagger file {path}: {error.strerror}.") from error


def get_header(content: bytes) -> bytes:
    """Return the header, which identifies the content by its checksum."""
    return content[: _HEADER.size]


def unpack_file(content: bytes, path: Path) -> dict[str, Any]:
    """Return the fields. Raise InputError if the file is truncated, damaged or of a newer format."""
    _check_magic(content[: len(_MAGIC)], path)
    if len(content) < _HEADER.size:
        raise InputError(f"The tagger file {path} is truncated: it has {len(content)} bytes. {_REMEDY}")
    _, file_format, payload_length, checksum = _HEADER.unpack_from(content)
    if file_format > FILE_FORMAT:
        raise InputError(
            f"The tagger file {path} has format {file_format}, which is newer than this release reads "
            f"({FILE_FORMAT}). Upgrade sensegraph."
        )
    payload = memoryview(content)[_HEADER.size :]
    if len(payload) < payload_length:
        raise InputError(
            f"The tagger file {path} is truncated: it has {len(content):,} of "
            f"{_HEADER.size + payload_length:,} bytes. {_REMEDY}"
        )
    if not file_format or len(payload) > payload_length or hashlib.sha256(payload).digest() != checksum:
        raise InputError(f"The tagger file {path} is damaged: it does not match its header. {_REMEDY}")
    return unpack_fields(payload, copy=False)


def _check_magic(prefix: bytes, path: Path) -> None:
    if not prefix or not _MAGIC.startswith(prefix):
        raise InputError(f"{path} is not a tagger file. {_REMEDY}")

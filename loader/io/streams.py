"""Byte streams: decompression, random access, and the conversion of I/O errors."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
lazy import lzma
lazy import tarfile
lazy import tempfile
lazy import zipfile
lazy import zlib
lazy from compression import bz2, gzip, zstd

from sensegraph.errors import InputError

STANDARD_INPUT = Path("-")
PREFIX_SIZE = 2048

_COMPRESSION_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zstd"}
_COPY_BUFFER_SIZE = 1 << 20
_MAX_IN_MEMORY_COPY_BYTES = 64 << 20


def get_content_suffix(path: Path) -> str:
    """Return the lower-case suffix of `path`, ignoring a compression suffix: ".csv" for a.CSV.gz."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _COMPRESSION_SUFFIXES else suffix


@contextmanager
def open_byte_stream(path: Path) -> Iterator[io.BufferedReader]:
    """Open a file, decompressing it if necessary. I/O and decompression errors become InputError."""
    with convert_read_errors(path), ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
        if not hasattr(stream, "peek"):
            stream = io.BufferedReader(stream)
            stack.callback(stream.detach)
        if compression_module := detect_compression_module(stream):
            stream = stack.enter_context(compression_module.open(stream))
        yield stream


@contextmanager
def convert_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        EOFError,
        OSError,
        zlib.error,
        lzma.LZMAError,
        zstd.ZstdError,
        zipfile.BadZipFile,
        tarfile.TarError,
    ) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        raise build_corrupt_file_error(path, error) from error


def build_corrupt_file_error(path: Path | str, cause: object) -> InputError:
    return InputError(f"{path} is truncated or corrupt ({cause}). Download or create it again.")


def detect_compression_module(stream: io.BufferedReader) -> Any:
    """Return the standard library module that decompresses `stream`, or None if it is not compressed."""
    prefix = stream.peek(10)
    if prefix.startswith(b"\x1f\x8b"):
        return gzip
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", prefix):
        return bz2
    if prefix.startswith(b"\xfd7zXZ\0"):
        return lzma
    if prefix.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        return zstd
    return None


def peek_prefix(stream: io.BufferedReader) -> bytes:
    """Return at most PREFIX_SIZE bytes without consuming them, or waiting for more input from a pipe."""
    return stream.peek(PREFIX_SIZE)[:PREFIX_SIZE]


@contextmanager
def open_seekable(
    stream: io.BufferedReader, path: Path, max_bytes: int | None
) -> Iterator[io.BufferedReader]:
    """Yield `stream` if it is a regular file, or else a copy. A large copy is an unnamed temporary file."""
    if (
        isinstance(getattr(stream, "raw", None), (io.FileIO, tempfile.SpooledTemporaryFile))
        and stream.seekable()
    ):
        yield stream
        return
    copy: Any
    with tempfile.SpooledTemporaryFile(_MAX_IN_MEMORY_COPY_BYTES) as copy:
        while chunk := stream.read(_COPY_BUFFER_SIZE):
            copy.write(chunk)
            if max_bytes is not None and copy.tell() > max_bytes:
                raise InputError(
                    f"{path} is larger than the limit of {format_size(max_bytes)} for a binary file that is "
                    "piped, compressed or archived. Save it as an uncompressed file, and pass its path."
                )
        copy.seek(0)
        with io.BufferedReader(copy) as reader:
            yield reader


def measure_size(stream: io.BufferedReader) -> int:
    """Return the size in bytes of a seekable stream, and rewind it."""
    byte_count = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return byte_count


def format_size(byte_count: int) -> str:
    return f"{byte_count / (1 << 20):,.0f} MiB"


class CountingReader(io.RawIOBase):
    """A forward-only view of `stream` that passes the size of each read to `on_read`."""

    def __init__(self, stream: io.BufferedIOBase, on_read: Callable[[int], None] | None = None) -> None:
        self._stream = stream
        self._on_read = on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        byte_count = self._stream.readinto(buffer)
        if self._on_read:
            self._on_read(byte_count)
        return byte_count

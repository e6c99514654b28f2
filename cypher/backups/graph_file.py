"""The backup file of one graph: JSON Lines in one Zstandard frame with a checksum.

The first line is the header. Each other line is ["nodes", rows] or ["relationships", rows], and all nodes
precede the relationships. A byte array is written as {"$base64": …}, since no stored value is a map.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from sensegraph.cypher.backups.copying import Row
from sensegraph.cypher.metadata import FORMAT
from sensegraph.errors import InputError
from sensegraph.utils.files import write_atomically

#: The layout of the file. The format of the graph in it is a property of its Corpus node.
FILE_FORMAT = 1

type Batch = tuple[Literal["nodes", "relationships"], list[Row]]

_FILE_TYPE = "sensegraph graph backup"
_HEADER_PREFIX = json.dumps({"type": _FILE_TYPE}).removesuffix("}").encode()
_COMPRESSION_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}
_CHUNK_BYTES = 1 << 20


class BackupHeader(NamedTuple):
    """`properties` are those of the Corpus node. `byte_count` is the decompressed size of the batches."""

    graph: str
    properties: dict[str, Any]
    byte_count: int


def write_backup(path: Path, properties: dict[str, Any], batches: Iterable[Batch]) -> None:
    """Atomically write the Corpus node's `properties` and `batches` to a file with mode 0o600."""
    header = {"type": _FILE_TYPE, "format": FILE_FORMAT, "corpus": properties}
    with write_atomically(path) as temporary_path:
        temporary_path.chmod(0o600)
        with zstd.open(temporary_path, "wb", options=_COMPRESSION_OPTIONS) as file:
            _write_line(file, header)
            for batch in batches:
                _write_line(file, batch)


def is_graph_backup(path: Path) -> bool:
    with suppress(zstd.ZstdError, EOFError, OSError):
        if path.is_file():
            with zstd.open(path) as file:
                return file.read(len(_HEADER_PREFIX)) == _HEADER_PREFIX
    return False


def verify_backup(path: Path) -> BackupHeader:
    """Check the formats and the checksum of the whole file, and return its header."""
    if not path.is_file():
        raise InputError(f"Cannot restore {path}: there is no such file.")
    if not is_graph_backup(path):
        raise InputError(
            f"Cannot restore {path}: it is unreadable or damaged, or is not from `sensegraph db backup "
            "--graph`. To restore a backup of all graphs, omit --graph. Nothing was changed."
        )
    with convert_read_errors(path), zstd.open(path) as file:
        header = _parse_line(file.readline())
        byte_count = sum(map(len, iter(lambda: file.read(_CHUNK_BYTES), b"")))
        _check_format(path, "file", header["format"], FILE_FORMAT)
        _check_format(path, "graph", header["corpus"]["format"], FORMAT)
        return BackupHeader(header["corpus"]["name"], header["corpus"], byte_count)


def read_batches(path: Path) -> Iterator[tuple[Batch, int]]:
    """Yield each batch with its decompressed size."""
    with zstd.open(path) as file:
        file.readline()
        for line in file:
            yield _parse_line(line), len(line)


@contextmanager
def convert_read_errors(path: Path) -> Iterator[None]:
    """Raise InputError if the file cannot be decoded, or its content lacks the expected structure."""
    try:
        yield
    except InputError:
        raise
    except (zstd.ZstdError, EOFError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"Cannot restore {path}: it is incomplete or damaged ({type(error).__name__}: {error}). "
            "Copy it again, or create a new backup. Nothing was changed."
        ) from error


@contextmanager
def convert_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write the backup to {path}: {error.strerror}. "
            "Specify a writable path with enough free disk space."
        ) from error


def _check_format(path: Path, name: str, actual_format: int, max_format: int) -> None:
    if actual_format > max_format:
        raise InputError(
            f"Cannot restore {path}: its {name} format is {actual_format}, and this release reads formats "
            f"up to {max_format}. Upgrade sensegraph. Nothing was changed."
        )


def _write_line(file: IO[bytes] | zstd.ZstdFile, value: object) -> None:
    file.write(json.dumps(value, default=_encode_bytes, check_circular=False).encode() + b"\n")


def _parse_line(line: bytes) -> Any:
    return json.loads(line, object_hook=_decode_bytes)


def _encode_bytes(value: object) -> dict[str, str]:
    if not isinstance(value, bytes):
        raise InputError(
            f"The graph has the property value {value!r}, whose type {type(value).__name__} sensegraph never "
            "stores and cannot back up. Remove the property, or convert it to a string."
        )
    return {"$base64": base64.b64encode(value).decode()}


def _decode_bytes(value: dict[str, Any]) -> Any:
    return base64.b64decode(value["$base64"]) if "$base64" in value else value

"""The data and cache directories, scratch files, and atomic writes."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
lazy import shutil
lazy import tempfile

lazy import platformdirs

from sensegraph.errors import InputError

type PathLike = str | os.PathLike[str]
type Paths = PathLike | Iterable[PathLike]

#: The name of the thread that blocks on reading from a pipe.
PIPE_READER_THREAD = "pipe reader"
_MAX_TEMPORARY_NAME_CHARS = 60  # A file name is limited to 255 bytes.


def to_path_list(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def is_pipe(path: Path) -> bool:
    """Return whether an existing `path` can be read only once. "-" is standard input."""
    return str(path) == "-" or not path.is_file()


def is_special_file(path: Path) -> bool:
    """Return whether `path` is a pipe or a device, such as /dev/null."""
    return path.exists() and not path.is_file() and not path.is_dir()


def get_home_directory() -> Path:
    """Return the data directory of the managed server."""
    return Path(os.environ.get("SENSEGRAPH_HOME") or platformdirs.user_data_dir("sensegraph")).absolute()


def get_cache_directory() -> Path:
    """Return the directory for downloads and other reproducible files."""
    return Path(os.environ.get("SENSEGRAPH_CACHE") or platformdirs.user_cache_dir("sensegraph")).absolute()


def open_scratch_file() -> IO[bytes]:
    """Open an anonymous file in the cache directory, since the system's temporary directory may be RAM."""
    get_cache_directory().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(dir=get_cache_directory())


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` only if the block succeeds.

    The temporary path has the same suffix, for libraries that infer the format from it.
    """
    output_path = Path(path)
    if is_special_file(output_path):
        yield output_path  # A pipe or a device, such as /dev/stdout, must not be replaced.
        return
    temporary_path = create_temporary_file(output_path)
    output_path = output_path.resolve()
    try:
        if output_path.exists():
            shutil.copymode(output_path, temporary_path)  # Preserve restrictive permissions.
        yield temporary_path
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())  # Otherwise a power failure could leave an empty file.
        temporary_path.replace(output_path)
    finally:
        temporary_path.unlink(missing_ok=True)


def create_temporary_file(path: Path) -> Path:
    """Create an empty hidden file beside the target of `path`. Raise InputError if `path` is not writable."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a directory. Specify a file path.")
    target = path.resolve()
    temporary_path = target.with_name(f".{os.urandom(4).hex()}.{target.name[-_MAX_TEMPORARY_NAME_CHARS:]}")
    try:
        with suppress(FileNotFoundError):
            target.stat()  # Fails for an overlong name or a symbolic link loop.
            if not os.access(target, os.W_OK):
                raise InputError(f"Cannot write {path}: it is read-only. Specify a writable output path.")
        temporary_path.touch()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Specify a writable output path.") from error
    return temporary_path

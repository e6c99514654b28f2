"""Checks that an output file is writable and is not an input."""

import os
import sys
from collections.abc import Container, Iterator
from pathlib import Path
from typing import IO

from sensegraph.errors import InputError
from sensegraph.utils.files import PathLike, Paths, create_temporary_file, is_special_file, to_path_list

#: The `ignored_suffixes` of a command that writes a key: a test set's reader skips these files.
KEY_SUFFIXES = (".key",)


def check_not_input(output: PathLike, inputs: Paths, *, ignored_suffixes: Container[str] = ()) -> None:
    """Raise InputError if `output` is not writable, is one of `inputs`, or would be read by a later run.

    Every command that writes a file calls this before any work. `ignored_suffixes` are the lower-case
    suffixes of files that the command's reader skips in an input directory, so `output` may be one of them.
    A corpus reader skips no document or archive format, but a test-set reader skips them all, PDF included.
    """
    output = Path(output)
    if is_special_file(output):
        return
    for path in to_path_list(inputs):
        if str(path) == "-":
            if _is_stream_file(sys.stdin, output):
                raise InputError(
                    f"Cannot write {output}: it is also the input (standard input), which would be "
                    "overwritten. Specify another output path."
                )
        elif path.is_dir():
            _check_outside_directory(output, path, ignored_suffixes)
        elif is_same_file(path, output):
            raise InputError(
                f"Cannot write {output}: it is also the input, which would be overwritten. "
                "Specify another output path."
            )
    create_temporary_file(output).unlink()


def check_stdout_not_input(inputs: Paths) -> None:
    """Raise InputError if standard output is redirected to a file that is read from `inputs`."""
    for path in to_path_list(inputs):
        for entry in _walk_directory(path, set()) if path.is_dir() else [path]:
            if _is_stream_file(sys.stdout, entry):
                raise InputError(
                    f"Standard output is redirected to {entry}, which is also the input. "
                    f"Redirect it to a file outside {path}."
                )


def is_same_file(first_path: Path, second_path: Path) -> bool:
    """Return whether two paths refer to one file, following links. The file need not exist yet."""
    try:
        return first_path.samefile(second_path)
    except OSError:
        return first_path.resolve() == second_path.resolve()


def _is_stream_file(stream: IO[str], path: Path) -> bool:
    try:
        return path.is_file() and os.path.samestat(os.fstat(stream.fileno()), path.stat())
    except OSError, ValueError, AttributeError:  # The stream is closed, missing or in memory.
        return False


def _check_outside_directory(output: Path, directory: Path, ignored_suffixes: Container[str]) -> None:
    def is_input_name(path: Path) -> bool:
        return not path.name.startswith(".") and path.suffix.lower() not in ignored_suffixes

    target = output.resolve()
    target_exists = target.exists()
    for entry in _walk_directory(directory, set()):
        if entry.is_dir():
            has_conflict = is_input_name(target) and is_same_file(entry, target.parent)
        else:  # A dangling symbolic link becomes an input once its target is written.
            has_conflict = (
                (target_exists or entry.is_symlink()) and is_input_name(entry) and is_same_file(entry, target)
            )
        if has_conflict:
            raise InputError(
                f"Cannot write {output}: it is in the input directory {directory}, so it would overwrite "
                "an input or be read as one by a later run. Specify a path outside that directory."
            )


def _walk_directory(directory: Path, visited_directories: set[Path]) -> Iterator[Path]:
    """Yield `directory` and its non-hidden descendants, following symbolic links as `find_files` does."""
    if (resolved_path := directory.resolve()) in visited_directories:
        return
    visited_directories.add(resolved_path)
    yield directory
    try:
        entries = [entry for entry in directory.iterdir() if not entry.name.startswith(".")]
    except OSError:  # The reader reports a directory that cannot be listed.
        return
    for entry in entries:
        yield from _walk_directory(entry, visited_directories) if entry.is_dir() else [entry]

"""Walking input directories."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sensegraph.errors import InputError
from sensegraph.loader.io import content_rules
from sensegraph.loader.io.archives import ARCHIVE_FORMATS, ArchiveReader
from sensegraph.loader.io.binary_formats import FileContent, UnsupportedBinaryFormat, open_content
from sensegraph.loader.io.skip_rules import SkipRules
from sensegraph.loader.io.streams import STANDARD_INPUT, open_byte_stream, peek_prefix


class FileListing(NamedTuple):
    """The files to read, and the skipped files with the reason for each."""

    files: list[Path]
    skipped: list[tuple[Path, str]]


class FileFinder:
    """Lists data files: in a directory, the text and Parquet files that are not hidden."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._listing = FileListing([], [])
        self._visited_paths: set[str] = set()
        self._explicit_paths: set[str] = set()

    def list_files(self, paths: Iterable[Path]) -> FileListing:
        for path in paths:
            if path == STANDARD_INPUT:
                self._listing.files.append(path)
            elif not path.exists():
                raise InputError(f"{path} does not exist. Check the path and the working directory.")
            elif path.is_dir():
                self._add_directory(path)
            else:
                self._add_explicit_file(path)
        return self._listing

    def _add_explicit_file(self, path: Path) -> None:
        self._explicit_paths.add(real_path := os.path.realpath(path))
        if self._mark_visited(real_path):
            if path.is_file():
                self._check_explicit_file(path)
            self._listing.files.append(path)

    def _add_directory(self, root: Path) -> None:
        for path, real_path in self._walk_directory(root, os.path.realpath(root), str(root), ""):
            if real_path in self._visited_paths:
                continue
            if reason := self._find_content_skip_reason(path):
                self._listing.skipped.append((path, reason))
            else:
                self._visited_paths.add(real_path)
                self._listing.files.append(path)

    def _walk_directory(
        self, directory: Path, real_directory: str, root: str, prefix: str
    ) -> Iterator[tuple[Path, str]]:
        """Yield each regular file that no name rule skips, and its path with symbolic links resolved."""
        if not self._mark_visited(real_directory):
            return
        for entry in _list_entries(directory):
            path = directory / entry.name
            is_link = entry.is_symlink()
            real_path = (
                os.path.realpath(path) if is_link else real_directory.rstrip(os.sep) + os.sep + entry.name
            )
            is_directory = path.is_dir() if is_link else entry.is_dir()
            if reason := self._find_name_skip_reason(root, prefix + entry.name, is_directory=is_directory):
                self._listing.skipped.append((path, reason))
            elif is_directory:
                yield from self._walk_directory(path, real_path, root, f"{prefix}{entry.name}/")
            elif path.is_file() if is_link else entry.is_file():
                yield path, real_path
            else:
                self._listing.skipped.append((path, "not a regular file"))

    def _mark_visited(self, real_path: str) -> bool:
        """Return whether this is the first visit, so that a symlink does not list a file twice."""
        is_new = real_path not in self._visited_paths
        self._visited_paths.add(real_path)
        return is_new

    def _check_explicit_file(self, path: Path) -> None:
        """`open_text` rejects a data file in an unsupported format."""

    def _find_name_skip_reason(self, root: str, relative_path: str, *, is_directory: bool) -> str | None:
        return "hidden" if relative_path.rpartition("/")[2].startswith(".") else None

    def _find_content_skip_reason(self, path: Path) -> str | None:
        with open_byte_stream(path) as stream:
            if peek_prefix(stream).startswith(b"PK\x03\x04"):  # Even a corrupt zip file is skipped.
                return "binary"
            with open_content(stream, path, self._encoding) as content:
                return None if content.format in (None, "parquet") else "binary"


class CorpusFinder(FileFinder):
    """Lists corpus files, including documents and archives, and reports the skipped members of archives."""

    def __init__(self, encoding: str, rules: SkipRules) -> None:
        super().__init__(encoding)
        self._rules = rules
        self._prefix_by_table: dict[Path, str] = {}

    def list_files(self, paths: Iterable[Path]) -> FileListing:
        files, skipped = super().list_files(paths)
        if metadata_tables := self._find_metadata_tables():
            files = [path for path in files if path not in metadata_tables]
            skipped += [(path, content_rules.METADATA_TABLE_REASON) for path in sorted(metadata_tables)]
        return FileListing(files, [(path, reason) for path, reason in skipped if not self._is_explicit(path)])

    def _is_explicit(self, path: Path) -> bool:
        """Whether `path` is also an explicit input path, which is never skipped."""
        return bool(self._explicit_paths) and os.path.realpath(path) in self._explicit_paths

    def _find_metadata_tables(self) -> set[Path]:
        if not self._prefix_by_table:
            return set()
        skipped_paths = (path for path, _ in self._listing.skipped)
        file_names = content_rules.FileNames(path.name for path in (*self._listing.files, *skipped_paths))
        metadata_tables = set()
        for path, prefix in self._prefix_by_table.items():
            if content_rules.is_metadata_candidate(path.name, prefix, file_names) and not self._is_explicit(
                path
            ):
                with open_byte_stream(path) as stream, open_content(stream, path, self._encoding) as content:
                    if content_rules.is_metadata_table(content, self._encoding, file_names):
                        metadata_tables.add(path)
        return metadata_tables

    def _check_explicit_file(self, path: Path) -> None:
        with open_byte_stream(path) as stream, open_content(stream, path, self._encoding) as content:
            if isinstance(content.format, UnsupportedBinaryFormat):
                raise content.format.build_error(path)
            if content.format in ARCHIVE_FORMATS:
                reader = self._scan_archive(content)
                reader.check_has_files()
                self._listing.skipped.extend(reader.skipped.items())

    def _find_name_skip_reason(self, root: str, relative_path: str, *, is_directory: bool) -> str | None:
        return self._rules.find_skip_reason(root, relative_path, is_directory=is_directory)

    def _find_content_skip_reason(self, path: Path) -> str | None:
        with open_byte_stream(path) as stream, open_content(stream, path, self._encoding) as content:
            if content.format in ARCHIVE_FORMATS:
                reader = self._scan_archive(content)
                self._listing.skipped.extend(reader.skipped.items())
                return None if reader.file_count else f"a {content.format} archive without a readable file"
            if (prefix := content_rules.peek_table_prefix(content, self._encoding)) is not None:
                self._prefix_by_table[path] = prefix
            return content_rules.find_format_skip_reason(content)

    def _scan_archive(self, archive: FileContent) -> ArchiveReader:
        reader = ArchiveReader(archive, self._encoding, self._rules)
        for _ in reader.iter_files():
            pass
        return reader


def _list_entries(directory: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"Cannot list {directory}: {error.strerror}. Check its permissions.") from error

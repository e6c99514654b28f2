"""Streaming the members of zip and tar archives, with the skipping rules of a directory."""

import io
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
lazy import tarfile
lazy import zipfile

from sensegraph.errors import InputError
from sensegraph.loader.io import content_rules, limits
from sensegraph.loader.io.binary_formats import FileContent, compute_expansion_limit, open_content, open_zip
from sensegraph.loader.io.skip_rules import SkipRules
from sensegraph.loader.io.streams import (
    CountingReader,
    build_corrupt_file_error,
    convert_read_errors,
    detect_compression_module,
    format_size,
    measure_size,
)
from sensegraph.utils.files import is_pipe

ARCHIVE_FORMATS = ("zip", "tar")

_ZIP_ENCRYPTED_FLAG = 0x41
_ZIP_UTF8_FLAG = 0x800
_NOT_REGULAR_REASON = "not a regular file"


class _Member(NamedTuple):
    """A file of an archive. `name` is its normalised relative path."""

    name: str
    open_stream: Callable[[], Any]
    skip_reason: str | None


class ArchiveReader:
    """Reads one archive and the archives in it, which share its limits.

    Zip members are read in sorted order, like a directory, and tar members in stored order. `skipped` maps
    the path of each member that has been skipped so far to the reason.
    """

    def __init__(self, archive: FileContent, encoding: str, rules: SkipRules) -> None:
        self.skipped: dict[Path, str] = {}
        self.file_count = 0
        self._archive = archive
        self._encoding = encoding
        self._rules = rules
        self._max_bytes = _compute_max_bytes(archive)
        self._member_count = self._declared_bytes = self._decompressed_bytes = 0

    def iter_files(self) -> Iterator[FileContent]:
        """Yield each readable member. Its stream is valid until the next one is requested."""
        stream = self._archive.stream
        if self._archive.format == "tar":
            stream = io.BufferedReader(CountingReader(stream, self._add_decompressed_bytes))
        for content in self._iter_archive(self._archive._replace(stream=stream), 1):
            self.file_count += 1
            yield content

    def check_has_files(self) -> None:
        """Raise InputError if every member was skipped."""
        if self.skipped and not self.file_count:
            examples = "; ".join(f"{path.name}: {reason}" for path, reason in list(self.skipped.items())[:3])
            raise InputError(
                f"{self._archive.path} contains no file that can be read ({examples}). "
                "Extract the archive, and convert its files to a supported format."
            )

    def _iter_archive(self, archive: FileContent, depth: int) -> Iterator[FileContent]:
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise InputError(
                f"{archive.path} exceeds the limit of {limits.MAX_ARCHIVE_DEPTH} nested archives. "
                f"Extract {self._archive.path} first."
            )
        if archive.format == "tar":
            members = self._iter_tar_members(archive)
            yield from self._iter_contents(archive.path, members, content_rules.FileNames(None), depth)
            return
        with open_zip(archive.stream, archive.path) as zip_file:
            zip_members = self._list_zip_members(zip_file)
            file_names = content_rules.FileNames(member.name.rpartition("/")[2] for member in zip_members)
            yield from self._iter_contents(archive.path, iter(zip_members), file_names, depth)

    def _iter_contents(
        self, archive_path: Path, members: Iterator[_Member], file_names: content_rules.FileNames, depth: int
    ) -> Iterator[FileContent]:
        for member in members:
            if self._apply_name_rules(archive_path, member.name):
                continue
            path = archive_path / member.name
            if member.skip_reason:
                self.skipped[path] = member.skip_reason
                continue
            with self._open_member(member, path, file_names) as (content, skip_reason):
                if skip_reason:
                    self.skipped[path] = skip_reason
                elif content.format in ARCHIVE_FORMATS:
                    yield from self._iter_archive(content, depth + 1)
                else:
                    yield content

    def _apply_name_rules(self, archive_path: Path, name: str) -> bool:
        """Return whether the member `name` or a directory above it is skipped, and record it in `skipped`."""
        parts = name.split("/")
        for part_count in range(1, len(parts) + 1):
            relative_path = "/".join(parts[:part_count])
            is_directory = part_count < len(parts)
            if reason := self._rules.find_skip_reason(
                str(archive_path), relative_path, is_directory=is_directory
            ):
                self.skipped[archive_path / relative_path] = reason
                return True
        return False

    @contextmanager
    def _open_member(
        self, member: _Member, path: Path, file_names: content_rules.FileNames
    ) -> Iterator[tuple[FileContent, str | None]]:
        """Yield the decompressed content of `member`, and the reason to skip it, if any."""
        with convert_read_errors(path), ExitStack() as stack:
            stream: io.BufferedReader
            stream = io.BufferedReader(CountingReader(stack.enter_context(member.open_stream())))
            if compression_module := detect_compression_module(stream):
                decompressed_stream = stack.enter_context(compression_module.open(stream))
                stream = io.BufferedReader(CountingReader(decompressed_stream, self._add_decompressed_bytes))
            content = stack.enter_context(open_content(stream, path, self._encoding))
            yield content, self._find_content_skip_reason(content, file_names)

    def _find_content_skip_reason(
        self, content: FileContent, file_names: content_rules.FileNames
    ) -> str | None:
        prefix = content_rules.peek_table_prefix(content, self._encoding)
        if (
            prefix is not None
            and content_rules.is_metadata_candidate(content.path.name, prefix, file_names)
            and content_rules.is_metadata_table(content, self._encoding, file_names)
        ):
            return content_rules.METADATA_TABLE_REASON
        return content_rules.find_format_skip_reason(content)

    def _list_zip_members(self, zip_file: zipfile.ZipFile) -> list[_Member]:
        """Of members with equal names, the last replaces the others, as on extraction."""
        members = {}
        for entry in zip_file.infolist():
            self._add_member(entry.file_size)
            name = _normalize_member_name(_decode_zip_name(entry, self._encoding))
            if name and not entry.filename.endswith(("/", "\\")):
                members[name] = _Member(name, partial(zip_file.open, entry), _find_zip_skip_reason(entry))
        return sorted(members.values(), key=lambda member: member.name.split("/"))

    def _iter_tar_members(self, archive: FileContent) -> Iterator[_Member]:
        names = set()
        with _open_tar(archive.stream) as tar_file:
            end_offset = tar_file.offset
            while entry := tar_file.next():
                end_offset = tar_file.offset
                self._add_member(entry.size)
                if entry.isdir() or not (name := _normalize_member_name(entry.name)):
                    continue
                if name in names and entry.isfile():
                    raise InputError(
                        f"{archive.path} contains several versions of {name}. Extract it to keep the last."
                    )
                names.add(name)
                skip_reason = None if entry.isfile() else _NOT_REGULAR_REASON
                yield _Member(name, partial(tar_file.extractfile, entry), skip_reason)
            if tar_file.offset == end_offset:
                raise build_corrupt_file_error(archive.path, "the end-of-archive marker is missing")

    def _add_member(self, byte_count: int) -> None:
        self._member_count += 1
        if self._member_count > limits.MAX_ARCHIVE_MEMBER_COUNT:
            raise InputError(
                f"{self._archive.path} has more than the limit of {limits.MAX_ARCHIVE_MEMBER_COUNT:,} "
                "members. Extract it, and pass the directory."
            )
        self._declared_bytes += byte_count
        self._check_expanded_size(self._declared_bytes)

    def _add_decompressed_bytes(self, byte_count: int) -> None:
        """Count bytes whose size no header declares: those of a compressed member, and tar headers."""
        self._decompressed_bytes += byte_count
        self._check_expanded_size(self._decompressed_bytes)

    def _check_expanded_size(self, byte_count: int) -> None:
        if byte_count > self._max_bytes:
            raise InputError(
                f"{self._archive.path} expands to more than {format_size(self._max_bytes)}, the limit for an "
                "archive of its size. If you trust it, extract it and pass the directory."
            )


def _compute_max_bytes(archive: FileContent) -> int:
    if not is_pipe(archive.path):
        return compute_expansion_limit(archive.path.stat().st_size)
    if archive.format == "zip":
        return compute_expansion_limit(measure_size(archive.stream))
    return limits.MAX_PIPED_ARCHIVE_BYTES


def _open_tar(stream: io.BufferedReader) -> tarfile.TarFile:
    """Open `stream` to read it to its end, so that the checksum of a compressed archive is verified."""

    class StrictTarInfo(tarfile.TarInfo):
        """By default, an invalid header is skipped or treated as the end, and members are lost silently."""

        @classmethod
        def fromtarfile(cls, tar_file: tarfile.TarFile) -> Any:
            try:
                return super().fromtarfile(tar_file)
            except tarfile.HeaderError as error:
                if type(error).__name__ in ("EOFHeaderError", "EmptyHeaderError"):
                    raise
                raise tarfile.ReadError(str(error)) from error

    options: dict[str, Any] = {"stream": True, "ignore_zeros": True, "errors": "backslashreplace"}
    return tarfile.open(fileobj=stream, mode="r|", tarinfo=StrictTarInfo, encoding="utf-8", **options)


def _normalize_member_name(name: str) -> str:
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _decode_zip_name(entry: zipfile.ZipInfo, encoding: str) -> str:
    """Many archivers write names in UTF-8 or the system's encoding without declaring it."""
    if not entry.flag_bits & _ZIP_UTF8_FLAG:
        for name_encoding in ("utf-8", encoding):
            with suppress(UnicodeError):
                return entry.filename.encode("cp437").decode(name_encoding)
    return entry.filename


def _find_zip_skip_reason(entry: zipfile.ZipInfo) -> str | None:
    if entry.flag_bits & _ZIP_ENCRYPTED_FLAG:
        return "encrypted"
    if stat.S_ISLNK(entry.external_attr >> 16):
        return _NOT_REGULAR_REASON
    methods = (
        zipfile.ZIP_STORED,
        zipfile.ZIP_DEFLATED,
        zipfile.ZIP_BZIP2,
        zipfile.ZIP_LZMA,
        zipfile.ZIP_ZSTANDARD,
    )
    if entry.compress_type not in methods:
        return f"compressed with the unsupported zip method {entry.compress_type}"
    return None

"""Format resolution and file opening for the output of `tag`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Literal, get_args

from sensegraph.errors import InputError
from sensegraph.utils.files import PathLike, write_atomically

type TaggedFormat = Literal["text", "jsonl", "conllu", "csv", "tsv"]

DELIMITERS = {"csv": ",", "tsv": "\t"}

_FORMATS = get_args(TaggedFormat.__value__)
_SUFFIX_FORMATS: dict[str, TaggedFormat] = {".conllu": "conllu", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv"}
_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstd", ".zstd": "zstd"}
# These suffixes imply other formats, so the JSON Lines default would be unreadable.
_UNSUPPORTED_SUFFIXES = """
.xlsx .xlsm .xls .ods .parquet .feather .arrow .pkl .pickle .db .sqlite .xml .tei .graphml .html .htm
.pdf .doc .docx .odt .rtf .yaml .yml .conll .vrt .vert .zip .tar .tgz .7z
"""


def resolve_format(output_path: PathLike | None, requested_format: TaggedFormat | None) -> TaggedFormat:
    """Validate `requested_format`, or infer the format from `output_path` (None for standard output)."""
    if requested_format is not None and requested_format not in _FORMATS:
        raise InputError(f"Unknown format form={requested_format!r}. Use one of: {', '.join(_FORMATS)}.")
    if output_path is None:
        return requested_format or "text"
    path = Path(output_path)
    suffix = Path(path.stem if path.suffix.lower() in _COMPRESSION_MODULES else path).suffix.lower()
    if requested_format is None and suffix in _UNSUPPORTED_SUFFIXES.split():
        raise InputError(
            f"Cannot write {path}: tag has no {suffix} format. Use the suffix .csv or .tsv (for a "
            f"spreadsheet), .jsonl or .conllu, or set --format to one of: {', '.join(_FORMATS)}."
        )
    inferred_format = _SUFFIX_FORMATS.get(suffix, "jsonl")
    # As in `export`, format csv is tab-separated in a .tsv file.
    if requested_format is None or (requested_format, inferred_format) == ("csv", "tsv"):
        return inferred_format
    return requested_format


@contextmanager
def open_output(output_path: PathLike | None, output_format: TaggedFormat) -> Iterator[IO[str]]:
    """Open `output_path` (None for standard output) for an atomic write. Its suffix selects compression."""
    if output_path is None:
        yield sys.stdout
        return
    module_name = _COMPRESSION_MODULES.get(Path(output_path).suffix.lower())
    open_file = import_module(f"compression.{module_name}").open if module_name else open
    encoding = "utf-8-sig" if output_format in DELIMITERS else "utf-8"  # Excel needs the byte-order mark.
    with (
        write_atomically(output_path) as temporary_path,
        open_file(temporary_path, "wt", encoding=encoding, newline="") as file,
    ):
        yield file

"""Streams of records with named fields, and the selection of their text field."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from sensegraph.errors import InputError
from sensegraph.loader.formats.annotated.spacy_docs import is_doc
from sensegraph.loader.formats.detect import detect_format
from sensegraph.loader.formats.tables.concordance import find_concordance_by_shape, find_named_concordance
from sensegraph.loader.formats.tables.delimited_records import read_delimited_records
from sensegraph.loader.formats.tables.fields import (
    FIELD_ALIASES,
    Record,
    format_scalar,
    normalize_column_name,
)
from sensegraph.loader.formats.tables.json_records import read_json_records
from sensegraph.loader.formats.tables.nested import extract_records, is_collection, sample_nested_strings
from sensegraph.loader.formats.tables.parquet import read_parquet_records
from sensegraph.loader.io.files import TextFile
lazy from sensegraph.loader.formats.tables.xlsx import read_xlsx_records

#: The number of records that are inspected to select the text field.
SAMPLE_SIZE = 20

_MAX_LISTED_FIELD_COUNT = 30
_PROSE = re.compile(r"[^\W\d]\S*\s+\S+\s+\S*[^\W\d]|[\u3040-\u30ff\u4e00-\u9fff]{5}|。")


class RecordStream:
    """Records that can be iterated once. `sample` contains the first ones, and `columns` their field names.

    If the text is in nested objects, those objects are the records, and `parent_path` is the path to them.
    With `keep_fields`, their passages get `input_fields`.
    """

    #: How error messages refer to the parameter that selects the text field.
    text_field_option = "text_field"

    def __init__(
        self,
        name: str,
        records: Iterator[Record],
        text_field: str | None = None,
        sample_size: int = SAMPLE_SIZE,
        keep_fields: bool = False,
    ) -> None:
        self.keep_fields = keep_fields
        self.name = name
        self.parent_path: tuple[str, ...] = ()
        self._text_field = text_field
        self._joined_columns: list[str] = []
        self._read_sample(records, sample_size)
        if path := self._find_nested_text_path():
            self.parent_path = path[:-1]
            self._text_field = path[-1]
            parents = chain(self.sample, self._remaining_records)
            children = (child for _, fields in parents for child in extract_records(fields, path[:-1]))
            self._read_sample(enumerate(children, 1), sample_size)

    def __iter__(self) -> Iterator[Record]:
        return chain(self.sample, self._remaining_records)

    def build_error(self, record_number: int, message: str) -> InputError:
        return InputError(f"{self.name}, record {record_number}: {message}")

    def find_column(self, field: str) -> str | None:
        """Return the column that contains `field`, which is a key of FIELD_ALIASES."""
        return next((name for name in FIELD_ALIASES[field] if name in self.columns), None)

    def require_column(self, field: str) -> str:
        if name := self.find_column(field):
            return name
        raise InputError(f"{self.name} has no {field!r} field. {self._describe_fields()} Add or rename one.")

    def select_text_column(self) -> str:
        """Return the column that `text_field` specifies, or else the only one with a text name or content.

        Several comma-separated names denote those columns joined with spaces.
        """
        names = self._detect_text_columns() if self._text_field is None else self._parse_text_field()
        self._joined_columns = names if len(names) > 1 else []
        return ",".join(names)

    def get_text(self, record: Record, column: str) -> str:
        """Return the text of `record`, which may be empty. Raise InputError if text would be lost."""
        record_number, fields = record
        value = fields.get(column)
        if isinstance(value, str):
            return value
        if self._joined_columns and column not in self._joined_columns:
            parts = (self.get_text(record, name) for name in self._joined_columns if name in fields)
            return " ".join(filter(None, map(str.strip, parts)))
        if isinstance(value, dict) and is_collection(value):
            value = [part for part in value.values() if part is not None]
        if isinstance(value, list) and all(isinstance(part, str) for part in value):
            return "\n\n".join(value)
        if isinstance(value, list | dict | set | bytes):
            hint = f"{self._describe_fields()} Select another with {self.text_field_option}."
            raise self.build_error(record_number, f"{column!r} does not contain text. {hint}")
        if column not in fields and any(map(_is_prose, fields.values())):
            raise self.build_error(
                record_number, f"the field {column!r} is missing. Add it, or remove the record."
            )
        return format_scalar(value)

    def _read_sample(self, records: Iterator[Record], sample_size: int) -> None:
        self._remaining_records = records
        self.sample = list(islice(records, sample_size))
        self.columns = list(dict.fromkeys(name for _, fields in self.sample for name in fields))

    def _parse_text_field(self) -> list[str]:
        text_field = self._text_field or ""
        if (single_name := normalize_column_name(text_field)) in self.columns:
            return [single_name]
        names = list(map(normalize_column_name, text_field.split(",")))
        if all(name in self.columns for name in names):
            return names
        raise self._build_selection_error(f"has no field {text_field!r}")

    def _detect_text_columns(self) -> list[str]:
        alias_columns = [name for name in FIELD_ALIASES["text"] if name in self.columns]
        prose_columns = self._filter_prose_columns(self.columns)
        prose_alias_columns = self._filter_prose_columns(alias_columns)
        rows = [fields for _, fields in self.sample]
        concordance = [] if prose_alias_columns else find_named_concordance(self.columns, rows)
        if concordance and (self._filter_prose_columns(concordance) or not (alias_columns or prose_columns)):
            return concordance
        is_headerless = all(map(str.isdecimal, self.columns))
        if is_headerless and (concordance := find_concordance_by_shape(self.columns, rows)):
            raise self._build_selection_error(
                f"appears to be a concordance, whose text is the field {','.join(concordance)}"
            )
        if "text" in alias_columns:
            return ["text"]
        for candidates in (prose_alias_columns, prose_columns):
            if len(candidates) == 1:
                return candidates
        if self.columns == ["1", "2", "3"] and (
            not prose_columns or (prose_columns[-1] == "3" and self._is_id_column("2"))
        ):
            return ["3"]
        if not prose_columns and len(alias_columns or self.columns) == 1:
            return alias_columns or self.columns
        problem = "has no unambiguous text field"
        if prose_columns:
            problem += f" (the candidates are {', '.join(prose_columns[:_MAX_LISTED_FIELD_COUNT])})"
        raise self._build_selection_error(problem)

    def _is_id_column(self, column: str) -> bool:
        values = [format_scalar(fields.get(column)) for _, fields in self.sample]
        return len(set(values)) == len(values) and not any(map(_is_prose, values))

    def _find_nested_text_path(self) -> tuple[str, ...]:
        """Return the path of the text field if it is unambiguously inside nested objects, otherwise ()."""
        text_field = normalize_column_name(self._text_field or "")
        if text_field in self.columns or (
            not text_field and (self.find_column("text") or self.find_column("lemma"))
        ):
            return ()
        strings_by_path = sample_nested_strings(fields for _, fields in self.sample)
        if text_field:
            paths = [path for path in strings_by_path if path and text_field in (".".join(path), path[-1])]
        elif len(self.sample) > 1 and self._filter_prose_columns(self.columns):
            return ()
        else:
            paths = _detect_text_paths(strings_by_path)
        min_depth = min(map(len, paths), default=0)
        shallowest_paths = [path for path in paths if len(path) == min_depth]
        if len(shallowest_paths) != 1 or (min_depth == 1 and shallowest_paths[0][0] in self.columns):
            return ()
        return shallowest_paths[0]

    def _filter_prose_columns(self, names: list[str]) -> list[str]:
        return [
            name
            for name in names
            if _is_mostly_prose([fields[name] for _, fields in self.sample if fields.get(name)])
        ]

    def _describe_fields(self) -> str:
        paths = sample_nested_strings(fields for _, fields in self.sample)
        nested_names = [".".join(path) for path in paths if len(path) > 1]
        names = self.columns[:_MAX_LISTED_FIELD_COUNT] + nested_names[:_MAX_LISTED_FIELD_COUNT]
        return f"Its fields are {', '.join(name[:80] for name in names)}."

    def _build_selection_error(self, problem: str) -> InputError:
        hint = f"Select one with {self.text_field_option}, or several separated by commas to join them."
        return InputError(f"{self.name} {problem}. {self._describe_fields()} {hint}")


class RecordTable(RecordStream):
    """The records of a JSON, Parquet, XLSX or delimited file."""

    text_field_option = "--text-field"

    def __init__(
        self,
        file: TextFile,
        text_field: str | None = None,
        keep_fields: bool = False,
        *,
        records: Iterator[Record] | None = None,
    ) -> None:
        """Pass the file's `records` if reading has already begun."""
        self.file = file
        records = records or read_file_records(file, normalize_column_name(text_field or ""), keep_fields)
        super().__init__(
            file.name, records, text_field, 1 if file.is_interactive else SAMPLE_SIZE, keep_fields
        )

    def build_error(self, record_number: int, message: str) -> InputError:
        if self.parent_path:  # Nested records are numbered consecutively, not by line.
            return super().build_error(record_number, message)
        return self.file.build_error(record_number, message)


def read_file_records(file: TextFile, key_field: str, keep_fields: bool = False) -> Iterator[Record]:
    """Read a table in any format. `key_field` has the comma-separated names of the main columns, or is ""."""
    match detect_format(file):
        case "json":
            return read_json_records(file, keep_fields)
        case "parquet":
            return read_parquet_records(file, key_field or "text", keep_fields)
        case "xlsx":
            return read_xlsx_records(file, key_field, keep_fields)
        case _:
            return read_delimited_records(file, key_field or "text", keep_fields)


def _detect_text_paths(strings_by_path: dict[tuple[str, ...], list[str]]) -> list[tuple[str, ...]]:
    """Return the candidate paths of the text. Several candidates are returned only if all have text names."""
    prose_paths = [path for path, values in strings_by_path.items() if path and _is_mostly_prose(values)]
    alias_paths = [path for path in strings_by_path if path and path[-1] in FIELD_ALIASES["text"]]
    paths = [path for path in alias_paths if path in prose_paths] or prose_paths or alias_paths
    return paths if len(paths) == 1 or set(paths) <= set(alias_paths) else []


def _is_mostly_prose(values: list[Any]) -> bool:
    return 2 * sum(map(_is_prose, values)) > len(values)


def _is_prose(value: object) -> bool:
    return _PROSE.search(value[:300]) is not None if isinstance(value, str) else is_doc(value)

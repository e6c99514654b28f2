"""Records from the worksheets of an XLSX workbook."""

import datetime
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Self, cast
lazy import io

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sensegraph.core.records import InputFields
from sensegraph.errors import InputError
from sensegraph.loader.formats.tables.delimited import Row
from sensegraph.loader.formats.tables.fields import (
    FIELD_ALIASES,
    KNOWN_COLUMN_NAMES,
    NormalizedFields,
    Record,
    assign_column_names,
    find_duplicate_column,
    normalize_column_name,
)
from sensegraph.loader.formats.tables.layout import detect_sheet_layout
from sensegraph.loader.io.files import TextFile
from sensegraph.utils.progress import logger

#: The row number and the column index of a merged range's first cell.
type _MergedRange = tuple[int, int]

_HEAD_ROW_COUNT = 60


class _SheetRowNumber(int):
    """A row number that prints with its sheet, as News!2, so that default ids and messages are unique."""

    sheet_name: str

    def __new__(cls, row_number: int, sheet_name: str = "") -> Self:
        number = super().__new__(cls, row_number)
        number.sheet_name = sheet_name
        return number

    def __str__(self) -> str:
        return f"{self.sheet_name}!{int(self)}"


class _SheetTable(NamedTuple):
    """The table of a worksheet. `header` has normalised names, and is empty if absent."""

    sheet: CalamineSheet
    header: list[str]
    columns: list[str]
    preamble_row_count: int
    original_names: list[str]


def read_xlsx_records(file: TextFile, key_field: str, keep_fields: bool = False) -> Iterator[Record]:
    """Yield the rows of each visible sheet that has a column of `key_field`, or else the text or lemma.

    If several sheets are read, the field "sheet" has the sheet's name.
    """
    key_columns = [name for name in key_field.split(",") if name and not name.isdecimal()]
    sheets, hidden_names = _load_sheets(file)
    tables = [
        table for sheet in sheets if (table := _detect_table(sheet, {*KNOWN_COLUMN_NAMES, *key_columns}))
    ]
    selected_tables = _select_tables(file, tables, key_columns)
    if hidden_names:
        logger.warning("%s: hidden sheets are not read: %s.", file.name, ", ".join(hidden_names))
    # Callers take the columns from the first records, so these have the columns of every sheet.
    empty_fields = dict.fromkeys((name for table in selected_tables for name in table.columns), "")
    for table in selected_tables:
        sheet_name = table.sheet.name
        if name := find_duplicate_column(table.header, key_field):
            raise InputError(
                f"{file.name}, sheet {sheet_name!r}: two columns are named {name!r}. Rename one."
            )
        records = _read_table_records(table, key_columns or FIELD_ALIASES["text"])
        has_several_sheets = len(selected_tables) > 1
        sheet_field = {"sheet": sheet_name} if table.header and has_several_sheets else {}
        for row_number, own_fields in records:
            fields = empty_fields | sheet_field | own_fields if has_several_sheets else own_fields
            if keep_fields:
                original_fields = dict(zip(table.original_names, own_fields.values(), strict=True))
                fields = NormalizedFields(fields, InputFields(sheet_field | original_fields))
            yield _SheetRowNumber(row_number, sheet_name) if has_several_sheets else row_number, fields


def _load_sheets(file: TextFile) -> tuple[list[CalamineSheet], list[str]]:
    """Return the visible worksheets, and the names of the hidden ones."""
    sheets = []
    hidden_names = []
    try:
        with CalamineWorkbook.from_filelike(
            cast("io.TextIOWrapper[io.BytesIO]", file.stream).buffer
        ) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.visible != SheetVisibleEnum.Visible:
                    hidden_names.append(sheet.name)
                elif sheet.typ == SheetTypeEnum.WorkSheet:
                    sheets.append(workbook.get_sheet_by_name(sheet.name, load_merged_cells=True))
    except CalamineError as error:
        hint = "Save it again without distant cells far from the table, or export it as CSV."
        raise InputError(f"Cannot read {file.name} as XLSX: {str(error).rstrip('.')}. {hint}") from error
    return sheets, hidden_names


def _detect_table(sheet: CalamineSheet, known_names: Collection[str]) -> _SheetTable | None:
    if not (head_rows := list(islice(_read_rows(sheet), _HEAD_ROW_COUNT))):
        return None
    layout = detect_sheet_layout(head_rows, known_names)
    columns = assign_column_names(layout.header or [""] * len(head_rows[0][1]))
    original_names = assign_column_names(layout.original_header or columns)
    return _SheetTable(sheet, layout.header, columns, layout.preamble_line_count, original_names)


def _select_tables(file: TextFile, tables: list[_SheetTable], key_columns: list[str]) -> list[_SheetTable]:
    """Return the tables that have a key column, or all of them if their columns are equal."""
    if all(table.columns == tables[0].columns for table in tables):
        return tables
    default_groups = [[name] for name in (*FIELD_ALIASES["text"], *FIELD_ALIASES["lemma"])]
    for names in [key_columns] if key_columns else default_groups:
        if selected_tables := [table for table in tables if not set(names).isdisjoint(table.header)]:
            if skipped_names := [table.sheet.name for table in tables if set(names).isdisjoint(table.header)]:
                message = "%s: sheets without the column %r are not read: %s."
                logger.warning(message, file.name, names[0], ", ".join(skipped_names))
            return selected_tables
    descriptions = (f"{table.sheet.name!r} has {', '.join(table.columns[:10])}" for table in tables[:10])
    raise InputError(
        f"{file.name} has sheets with different columns: {'; '.join(descriptions)}. "
        f"Name a column {(key_columns or ['text'])[0]!r} in each sheet to read"
        + ("." if key_columns else ", or select the text column of a corpus with --text-field.")
    )


def _read_table_records(table: _SheetTable, text_columns: Sequence[str]) -> Iterator[Record]:
    """A cell that is merged over several rows applies to each, unless it would duplicate the text."""
    ranges_by_row = _find_merged_ranges(table, text_columns)
    values_by_range: dict[_MergedRange, str] = {}
    for row_number, cells in _read_rows(table.sheet):
        if row_number <= table.preamble_row_count or _is_repeated_header(cells, table.header):
            continue
        for first_row_number, index in ranges_by_row.get(row_number, ()):
            cells[index] = values_by_range.setdefault((first_row_number, index), cells[index])
        yield row_number, dict(zip(table.columns, cells, strict=True))


def _find_merged_ranges(table: _SheetTable, text_columns: Sequence[str]) -> dict[int, list[_MergedRange]]:
    """Map a row number to the merged ranges that include it."""
    ranges_by_row: dict[int, list[_MergedRange]] = {}
    if not any(name in table.header for name in (*text_columns, *FIELD_ALIASES["lemma"])):
        return ranges_by_row  # Any column may be the text.
    _, first_column = table.sheet.start or (0, 0)
    last_row, _ = table.sheet.end or (0, 0)
    for (top, left), (bottom, _) in table.sheet.merged_cell_ranges:
        index = left - first_column
        if 0 <= index < len(table.columns) and table.columns[index] not in text_columns:
            for row in range(top, min(bottom, last_row) + 1):
                ranges_by_row.setdefault(row + 1, []).append((top + 1, index))
    return ranges_by_row


def _is_repeated_header(cells: list[str], header: list[str]) -> bool:
    pairs = zip(cells, header, strict=False)
    return len(header) > 1 and all(normalize_column_name(cell[:100]) == name for cell, name in pairs)


def _read_rows(sheet: CalamineSheet) -> Iterator[Row]:
    """Yield the non-empty rows. A formula has its cached value, and an error such as #N/A is empty."""
    for row_number, values in enumerate(sheet.iter_rows(), 1):
        cells = [value if isinstance(value, str) else _format_cell(value) for value in values]
        if any(map(str.strip, cells)):
            yield row_number, cells


def _format_cell(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):  # Spreadsheets display 15 significant digits.
        return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds")
    return str(value)

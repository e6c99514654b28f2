"""A glossary as an XLSX workbook. `edit import` reads its sheet Lines after an editor has corrected it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import xlsxwriter

from sensegraph.core.pos import POS_NAMES
from sensegraph.output.glossary.content import Glossary
from sensegraph.tagging.concordance import ConcordanceLine, to_table
from sensegraph.utils.text import replace_invalid_xml_characters

#: A worksheet has 1,048,576 rows, of which one is the header.
MAX_LINE_COUNT = (1 << 20) - 1

_SENSE_COLUMNS = "word label part_of_speech share name definition approved keywords examples similar"
_COLLOCATION_COLUMNS = "word label relation collocate pattern count sample_size log_dice"
_WRAP = {"text_wrap": True}
# The width and the cell format of the columns that need them, in any sheet.
_COLUMN_STYLES: dict[str, tuple[int, dict[str, Any]]] = {
    "word": (14, {"bold": True}),
    "share": (8, {"num_format": "0%"}),
    "score": (8, {"num_format": "0.00"}),
    "name": (28, _WRAP),
    "definition": (45, _WRAP),
    "keywords": (32, _WRAP),
    "examples": (80, _WRAP),
    "similar": (28, _WRAP),
    "pattern": (28, {}),
    "sense": (18, {"bg_color": "#FFF8DC", "num_format": "@"}),
    "left": (60, {"align": "right"}),
    "right": (60, {}),
}
_DEFAULT_COLUMN_STYLE: tuple[int, dict[str, Any]] = (16, {})


def write_workbook(path: Path, glossary: Glossary, lines_by_entry: Sequence[list[ConcordanceLine]]) -> None:
    """`lines_by_entry` is parallel to `glossary.entries`."""
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        _add_sheet(workbook, "Senses", _SENSE_COLUMNS.split(), _generate_sense_rows(glossary))
        columns, rows = to_table([line for lines in lines_by_entry for line in lines])
        lines_sheet = _add_sheet(workbook, "Lines", columns, rows)
        _add_label_lists(lines_sheet, columns.index("sense"), glossary, lines_by_entry)
        _add_sheet(
            workbook, "Collocations", _COLLOCATION_COLUMNS.split(), _generate_collocation_rows(glossary)
        )


def _generate_sense_rows(glossary: Glossary) -> Iterator[tuple[object, ...]]:
    for entry in glossary.entries:
        for sense in entry.senses:
            yield (
                entry.word,
                sense.label,
                "name" if sense.is_name else POS_NAMES[sense.pos],
                sense.share,
                sense.name,
                sense.definition,
                "yes" if entry.approved else "no",
                ", ".join(sense.words),
                "\n".join(" ".join(example.text.split()) for example in sense.examples),
                ", ".join(similar.label for similar in sense.similar),
            )


def _generate_collocation_rows(glossary: Glossary) -> Iterator[tuple[object, ...]]:
    return (
        (
            entry.word,
            sense.label,
            item.relation,
            item.word,
            item.pattern,
            item.count,
            sense.sample_size,
            item.log_dice,
        )
        for entry in glossary.entries
        for sense in entry.senses
        for item in sense.collocations
    )


def _add_sheet(workbook: Any, name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Any:
    sheet = workbook.add_worksheet(name)
    header_format = workbook.add_format({"bold": True, "bottom": 1})
    for column_index, column in enumerate(columns):
        width, properties = _COLUMN_STYLES.get(column, _DEFAULT_COLUMN_STYLE)
        sheet.set_column(
            column_index, column_index, width, workbook.add_format({"valign": "top"} | properties)
        )
        _write_text(sheet, 0, column_index, column, header_format)
    row_index = 0
    for row_index, row in enumerate(rows, 1):
        for column_index, value in enumerate(row):
            if not isinstance(value, str):
                sheet.write_number(row_index, column_index, value)
            elif value:
                _write_text(sheet, row_index, column_index, value)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row_index, len(columns) - 1)
    return sheet


def _write_text(sheet: Any, row_index: int, column_index: int, text: str, *formats: Any) -> None:
    """Write a string cell, which is never evaluated as a formula, a number or a link."""
    text = replace_invalid_xml_characters(text)
    if text.startswith("<r>"):  # XlsxWriter would copy such a string into the XML unescaped.
        sheet.write_rich_string(row_index, column_index, text[0], text[1], text[2:], *formats)
    else:
        sheet.write_string(row_index, column_index, text, *formats)


def _add_label_lists(
    sheet: Any, column_index: int, glossary: Glossary, lines_by_entry: Sequence[list[ConcordanceLine]]
) -> None:
    """Offer each line the labels of its word, from the sheet Senses. Other values are allowed too."""
    line_row, sense_row = 1, 2
    for entry, lines in zip(glossary.entries, lines_by_entry, strict=True):
        if lines:
            source = f"=Senses!$B${sense_row}:$B${sense_row + len(entry.senses) - 1}"
            rule = {"validate": "list", "source": source, "show_error": False}
            sheet.data_validation(line_row, column_index, line_row + len(lines) - 1, column_index, rule)
        line_row += len(lines)
        sense_row += len(entry.senses)

"""Word lists: stop words, the target words of sense induction, and multiword terms."""

import re
from collections.abc import Iterable
from pathlib import Path

from sensegraph.core.names import normalize_name, normalize_unicode
from sensegraph.core.pos import parse_pos, parse_word_name
from sensegraph.errors import InputError
from sensegraph.loader.formats.annotated.instance_xml import read_annotated_xml
from sensegraph.loader.formats.detect import RECORD_FORMATS, detect_format
from sensegraph.loader.formats.tables.fields import format_scalar, normalize_column_name
from sensegraph.loader.formats.tables.records import RecordTable
from sensegraph.loader.io.files import TextFile, find_data_files, open_text
from sensegraph.utils.files import PathLike

#: A lemma, and its part of speech or "".
type _TargetWord = tuple[str, str]

_TERM_COLUMN_NAMES = ("term", "terms", "phrase", "phrases", "lemma", "headword", "word", "words")
_HEADER_NAMES = {*_TERM_COLUMN_NAMES, "stopword", "stopwords", "target", "targets"}
_TABLE_SUFFIXES = (".csv", ".tsv")
# In a target list, a cell with more words is a list of words and not a phrase.
_MAX_PHRASE_WORD_COUNT = 6
_CELL_PATTERN = re.compile(r'[,;、\t]( *"[^"]*" *(?![^,;、\t])|[^,;、\t]*)')
_NUMBER_PATTERN = re.compile(r"[\d\s.,+%-]*")


def read_word_list(path: PathLike, encoding: str = "utf-8") -> list[str]:
    """Read the distinct words in file order. Whitespace, commas and semicolons are delimiters."""
    with open_text(path, encoding) as file:
        words = (word for row in _read_list_rows(file) for cell in row for word in _split_cell(cell))
        return list(dict.fromkeys(words))


def read_terms(paths: Iterable[PathLike], encoding: str = "utf-8") -> list[str]:
    """Read the distinct phrases of lists, or of each table's term column, without suffixes such as ".n"."""
    terms = []
    for path in paths:
        with open_text(path, encoding) as file:
            cells = [cell for cell in _read_term_cells(file) if not _NUMBER_PATTERN.fullmatch(cell)]
        if not cells:
            raise InputError(f"There are no terms in {path}. List one per line, such as: interest rate")
        terms += [parse_word_name(cell)[0] for cell in cells]
    return list(dict.fromkeys(terms))


def _read_term_cells(file: TextFile) -> list[str]:
    file_format = detect_format(file)
    if file_format in RECORD_FORMATS and file_format != "table":
        table = RecordTable(file)
        names = [name for name in _TERM_COLUMN_NAMES if name in table.columns]
        if not names and len(table.columns) != 1:
            raise _build_no_term_column_error(table.name)
        column = (names or table.columns)[0]
        return [normalize_name(format_scalar(fields.get(column))) for _, fields in table]
    rows = _read_rows(file)
    for index, row in enumerate(rows[:5]):
        header = list(map(normalize_column_name, row))
        names = [name for name in _TERM_COLUMN_NAMES if name in header]
        if names and (len(row) > 1 or file.suffix in _TABLE_SUFFIXES):
            column_index = header.index(names[0])
            return [row[column_index] for row in rows[index + 1 :] if column_index < len(row)]
    cells = [
        (index, cell)
        for row in rows
        for index, cell in enumerate(row)
        if not (_NUMBER_PATTERN.fullmatch(cell) or (index and _is_pos_cell(cell)))
    ]
    is_table = file.suffix in _TABLE_SUFFIXES or all("\t" in line for line in file.head if line.strip())
    if is_table and len(rows) > 1 and len({index for index, _ in cells}) > 1:
        raise _build_no_term_column_error(file.name)
    return [cell for _, cell in cells]


def _build_no_term_column_error(file_name: str) -> InputError:
    return InputError(
        f"{file_name} has several columns, and none is named term. Give the column of the phrases that name."
    )


def read_targets(paths: Iterable[PathLike], encoding: str = "utf-8") -> list[_TargetWord]:
    """Read the distinct target words from lists of names such as "bank.n", and from test sets.

    In a directory that contains test sets, the other files are ignored.
    """
    input_paths = [Path(path) for path in paths]
    targets = [target for path in input_paths for target in _read_path_targets(path, encoding)]
    if not targets:
        raise InputError(
            f"There are no words in {', '.join(map(str, input_paths))}. List one per line, such as bank.n."
        )
    return list(dict.fromkeys(targets))


def _read_path_targets(path: Path, encoding: str) -> list[_TargetWord]:
    list_targets: list[_TargetWord] = []
    test_set_targets: list[_TargetWord] = []
    for file_path in find_data_files([path], encoding):
        with open_text(file_path, encoding) as file:
            if (file_targets := _read_test_set_targets(file)) is not None:
                test_set_targets += file_targets
            elif not test_set_targets:
                list_targets += _read_list_targets(file)
    return test_set_targets or list_targets


def _read_test_set_targets(file: TextFile) -> list[_TargetWord] | None:
    """Read the targets of a test set or of a table with a header. Return None for a plain word list."""
    file_format = detect_format(file)
    if file_format == "xml":
        annotations = (annotation for text in read_annotated_xml(file) for annotation in text.annotations)
        return list(
            dict.fromkeys((annotation.target.lemma, annotation.target.pos) for annotation in annotations)
        )
    if file_format not in RECORD_FORMATS or (file_format == "table" and not _has_header(file)):
        return None
    table = RecordTable(file)
    if not table.sample:
        return []
    lemma_column = table.require_column("lemma")
    pos_column = table.find_column("pos") or "pos"
    distinct_pairs = dict.fromkeys(
        (normalize_name(format_scalar(fields.get(lemma_column))), format_scalar(fields.get(pos_column)))
        for _, fields in table
    )
    return [parse_word_name(word, pos) for word, pos in distinct_pairs if word]


def _has_header(file: TextFile) -> bool:
    rows = ({cell.strip(' "\r\n') for cell in re.split(r"[\t,;|]", line.lower())} for line in file.head[:10])
    return any(
        row & {"lemma", "word", "headword", "text"} and row & {"id", "pos", "sense", "lemma"} for row in rows
    )


def _read_list_targets(file: TextFile) -> list[_TargetWord]:
    targets = []
    for row in _read_list_rows(file):
        cells = [cell for cell in row if cell]
        words = [word for cell in cells for word in _split_cell(cell)]
        if len(words) == 2 and parse_pos(words[1]):
            targets.append(parse_word_name(*words))
        elif len(cells) == 2 and _is_pos_cell(cells[1]) and _is_phrase(cells[0]):
            targets.append(parse_word_name(*cells))
        elif len(words) > 1 and parse_word_name(words[0])[1] and words[1].startswith(f"{words[0]}."):
            targets.append(parse_word_name(words[0]))  # A line of a key.
        else:
            names = (name for cell in cells for name in ([cell] if _is_phrase(cell) else _split_cell(cell)))
            targets += map(parse_word_name, names)
    return targets


def _is_phrase(cell: str) -> bool:
    """Return whether `cell` is one phrase, such as "interest rate.n", and not a list like "bank.n run.v"."""
    *leading_words, _ = cell.split()
    has_suffixes = any(parse_word_name(word)[1] for word in leading_words)
    return 0 < len(leading_words) < _MAX_PHRASE_WORD_COUNT and not has_suffixes


def _is_pos_cell(cell: str) -> bool:
    return " " not in cell and bool(parse_pos(cell))


def _split_cell(cell: str) -> list[str]:
    return re.findall(r"[^\s,;、]+", cell)


def _read_rows(file: TextFile) -> list[list[str]]:
    """Return the cells of each non-blank line, without comments. A quoted cell may contain delimiters."""
    lines = (re.split(r"(?:^|\s)#(?:\s|#|$)", normalize_unicode(line))[0] for line in file.read_lines())
    return [
        [normalize_name(cell).strip(' "') for cell in _CELL_PATTERN.findall(f",{line}")]
        for line in lines
        if line.strip()
    ]


def _read_list_rows(file: TextFile) -> list[list[str]]:
    """Return the rows after the header, which only a CSV or TSV file can have."""
    rows = _read_rows(file)
    if file.suffix in _TABLE_SUFFIXES:
        for index, (first_cell, *_) in enumerate(rows[:5]):
            if first_cell.lower() in _HEADER_NAMES:
                return rows[index + 1 :]
            if first_cell and " " not in first_cell:  # Only a title can precede the header.
                break
    return rows

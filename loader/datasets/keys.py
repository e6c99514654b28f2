"""Answer keys, with one line per instance: `word instance-id label[/weight] …`."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path

from sensegraph.core.names import normalize_name, normalize_unicode
from sensegraph.core.pos import parse_word_name
from sensegraph.core.records import Key, WeightedLabels
from sensegraph.errors import InputError
from sensegraph.loader.datasets.senseval_tags import drop_proper_name_tag
from sensegraph.loader.formats.detect import detect_format
from sensegraph.loader.formats.tables.delimited import Row, read_rows
from sensegraph.loader.formats.tables.fields import FIELD_ALIASES, KNOWN_COLUMN_NAMES, normalize_column_name
from sensegraph.loader.io.files import TextFile, find_data_files, open_text
from sensegraph.utils.files import PathLike, write_atomically
lazy from sensegraph.loader.datasets.instances import read_file_senses
lazy from sensegraph.loader.formats.tables.layout import detect_layout

# Other scorers split fields at any whitespace, so whitespace inside a field is escaped.
_ESCAPED_SPACE = "␣"
_COLUMN_PATTERNS = {
    "word": re.compile(r"word|lemma|lexelt|item|target"),
    "id": re.compile(r"id|instance(_?id)?"),
    "label": re.compile(r"(label|sense|cluster|answer|gold)s?(_?id|_?\d+)?"),
    "weight": re.compile(r"(weight|score)(_?\d+)?"),
}
# A slash and a missing or malformed weight, as opposed to the end of a label such as "and/or".
_INVALID_WEIGHT = re.compile(
    r"/(n/a|na|null|none|nil|#.*|[-–—?]*|[-+−<>~]?[\d.,]+%?|[-+−]?\d*[.,]\d[^/]*)$", re.IGNORECASE
)
_NON_KEY_FORMATS = ("xml", "tei", "html", "json", "parquet", "xlsx", "docx", "pdf", "wiki", "conllu")
_FORMAT_HINT = "Each line of a key is: word instance-id label[/weight] …"


def read_key(path: PathLike, encoding: str = "utf-8") -> Key:
    """Read a key in file order. Only the first line with an id is used. A label's default weight is 1."""
    with open_text(path, encoding) as file:
        if detect_format(file) in _NON_KEY_FORMATS:
            raise InputError(f"{path} is not a key. {_FORMAT_HINT}")
        return _parse_key(file)


def read_gold(path: PathLike, encoding: str = "utf-8") -> Key:
    """Read gold senses from a key, from instances with a `sense` field, or from a directory of either.

    Senseval's tag U (unassignable) is an ordinary label. P (proper name) is dropped if there are others.
    """
    file_paths = find_data_files([path], encoding)
    if Path(path).is_dir():
        file_paths = [file_path for file_path in file_paths if ".key" in file_path.suffixes] or file_paths
    gold: Key = {}
    for file_path in file_paths:
        with open_text(file_path, encoding) as file:
            key = read_file_senses(file) if _is_test_set(file) else _parse_key(file)
        for word, labels_by_id in key.items():
            gold_labels_by_id = gold.setdefault(word, {})
            for instance_id, labels in labels_by_id.items():
                gold_labels_by_id.setdefault(instance_id, drop_proper_name_tag(labels))
    if not any(labels for labels_by_id in gold.values() for labels in labels_by_id.values()):
        raise InputError(f"{path} contains no senses. Specify a key file, or instances with a 'sense' field.")
    return gold


def write_key(path: PathLike, key: Key) -> None:
    """Write a key atomically, in the format that the official scorers read."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="\n") as output,
    ):
        for word, labels_by_id in key.items():
            for instance_id, labels in labels_by_id.items():
                fields = (word, instance_id, *_format_labels(labels))
                output.write(" ".join(re.sub(r"\s", _ESCAPED_SPACE, field) for field in fields) + "\n")


def _format_labels(labels: WeightedLabels) -> list[str]:
    if len(labels) == 1:
        label, weight = labels[0]
        if weight == 1 and "/" not in label:
            return [label]
    return [f"{label}/{float(weight)!r}" for label, weight in labels]


def _is_test_set(file: TextFile) -> bool:
    file_format = detect_format(file)
    if file_format == "table":
        header = detect_layout(file, KNOWN_COLUMN_NAMES).header
        return any(name in header for name in (*FIELD_ALIASES["text"], *FIELD_ALIASES["pos"], "lemma"))
    return file_format != "plain"


def _parse_key(file: TextFile) -> Key:
    key: Key = {}
    for line_number, fields in _read_entries(file):
        if len(fields) < 2 or not (fields[0] and fields[1]):
            raise file.build_error(
                line_number, f"{' '.join(fields)[:40]!r} lacks a word or an instance id. {_FORMAT_HINT}"
            )
        try:
            labels = _parse_labels(fields[2:])
        except ValueError as error:
            raise file.build_error(
                line_number,
                f"the weight in {error} is not a non-negative number. {_FORMAT_HINT} "
                "A label that contains a slash needs a weight, as in and/or/1.",
            ) from None
        if (labels_by_id := key.get(fields[0])) is None:
            labels_by_id = key[fields[0]] = {}
        labels_by_id.setdefault(fields[1], labels)
    return key


def _read_entries(file: TextFile) -> Iterator[Row]:
    """Yield the word, id and labels of each line. A key saved from a spreadsheet may have a header."""
    delimiter = _detect_delimiter(file.head)
    head_rows = list(_read_key_rows(file, file.head, delimiter))
    for header_line_number, header in head_rows[:10]:
        column_indices = _find_column_indices(header)
        if column_indices["word"] and column_indices["id"]:
            if not delimiter and "\t" in file.head[header_line_number - 1]:
                delimiter = "\t"
            return (
                (row[0], _reorder_cells(file, row, column_indices, len(header)))
                for row in _read_key_rows(file, file.read_lines(), delimiter)
                if row[0] > header_line_number
            )
    title_line_count = _count_title_lines(head_rows)
    all_rows = _read_key_rows(file, file.read_lines(), delimiter)
    rows = dropwhile(lambda row: row[0] <= title_line_count, all_rows)
    if not delimiter:
        return rows
    return ((line_number, [*cells[:2], *_split_fields(" ".join(cells[2:]))]) for line_number, cells in rows)


def _detect_delimiter(lines: list[str]) -> str | None:
    """Return the delimiter that most lines have before their first whitespace, or None for whitespace."""
    prefixes = [line.split(None, 1)[0] for line in lines if line.strip()]
    for delimiter in ",;|":
        if 2 * sum(delimiter in prefix for prefix in prefixes) > len(prefixes):
            return delimiter
    return None


def _find_column_indices(header: list[str]) -> dict[str, list[int]]:
    """Map each key of _COLUMN_PATTERNS to the indices of the matching columns."""
    names = [normalize_column_name(cell) for cell in header]
    return {
        field: [index for index, name in enumerate(names) if pattern.fullmatch(name)]
        for field, pattern in _COLUMN_PATTERNS.items()
    }


def _read_key_rows(file: TextFile, lines: Iterable[str], delimiter: str | None) -> Iterator[Row]:
    """Split `lines` into cells, and skip comments, which start with "!!" or "# "."""
    if delimiter:
        for line_number, cells in read_rows(file, lines, delimiter, skip_initial_space=True):
            if not cells[0].startswith(("!!", "# ")):
                yield line_number, list(map(normalize_name, cells))
        return
    for line_number, line in enumerate(lines, 1):
        if "!!" in line:
            line = re.split(r"(?:^|\s)!!", line)[0]
        fields = line.split() if line.isascii() else _split_fields(line)
        if fields and fields[0] != "#":
            yield line_number, fields


def _split_fields(text: str) -> list[str]:
    return [field.replace(_ESCAPED_SPACE, " ") for field in normalize_unicode(text).split()]


def _reorder_cells(
    file: TextFile, row: Row, column_indices: dict[str, list[int]], column_count: int
) -> list[str]:
    """Return the word, id and labels of `row`. Cells beyond `column_count` are additional labels."""
    line_number, cells = row
    cells = cells + [""] * (column_count - len(cells))
    word_index, id_index = column_indices["word"][0], column_indices["id"][0]
    weight_indices = column_indices["weight"]
    label_indices = column_indices["label"] or [
        index for index in range(column_count) if index not in (word_index, id_index, *weight_indices)
    ]
    label_cells = [cells[index] for index in label_indices]
    weight_cells = [cells[index] for index in weight_indices]
    if len(label_cells) != len(weight_cells):
        label_cells = [" ".join(label_cells)]
        weight_cells = [" ".join(weight_cells)]
    fields = [cells[word_index], cells[id_index]]
    for label_cell, weight_cell in zip(label_cells, weight_cells, strict=True):
        fields += _attach_weights(file, line_number, label_cell, weight_cell)
    return fields + _split_fields(" ".join(cells[column_count:]))


def _attach_weights(file: TextFile, line_number: int, label_cell: str, weight_cell: str) -> list[str]:
    """Return `label/weight` fields. `weight_cell` must be empty or contain one weight per label."""
    labels = _split_fields(label_cell)
    weights = weight_cell.split()
    if not labels or not weights:
        return labels
    if not all(0 <= _parse_weight(weight) < math.inf for weight in weights):
        raise file.build_error(
            line_number, f"weight {weight_cell[:40]!r} is not a non-negative number. Correct or clear it."
        )
    if len(weights) != len(labels):
        raise file.build_error(
            line_number,
            f"{len(labels)} label(s) have {len(weights)} weight(s). Specify one weight per label.",
        )
    return [f"{label}/{weight}" for label, weight in zip(labels, weights, strict=True)]


def _parse_weight(text: str) -> float:
    """Return NaN if `text` is not a number."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _count_title_lines(rows: list[Row]) -> int:
    """Return the line count of a title that a blank line separates from the entries, or 0."""
    entry_flags = [_is_unambiguous_entry(fields) for _, fields in rows]
    first_entry_index = entry_flags.index(True) if True in entry_flags[:4] else 0
    if first_entry_index == 0 or not all(entry_flags[first_entry_index:]):
        return 0
    last_title_line_number = rows[first_entry_index - 1][0]
    has_blank_line = rows[first_entry_index][0] > last_title_line_number + 1
    return last_title_line_number if has_blank_line else 0


def _is_unambiguous_entry(fields: list[str]) -> bool:
    """Whether the word has a part-of-speech suffix, or is a prefix of the instance id."""
    return len(fields) > 1 and (bool(parse_word_name(fields[0])[1]) or fields[1].startswith(fields[0]))


def _parse_labels(fields: list[str]) -> WeightedLabels:
    """Parse `label[/weight]` fields. Raise ValueError with the field whose weight is invalid."""
    labels = list(map(_parse_label, fields))
    if len(labels) > 1:
        unweighted_fields = [
            field for field, (label, _) in zip(fields, labels, strict=True) if label == field
        ]
        # If another label on the line is weighted, a slash always introduces a weight.
        if len(unweighted_fields) < len(fields):
            for field in unweighted_fields:
                if "/" in field[1:]:
                    raise ValueError(repr(field))
    return labels


@lru_cache(maxsize=1 << 14)
def _parse_label(field: str) -> tuple[str, float]:
    label, _, weight_text = field.rpartition("/")
    if not label:
        return field, 1.0
    try:
        weight = float(weight_text.replace(",", "."))
    except ValueError:
        if _INVALID_WEIGHT.search(field, 1):
            raise ValueError(repr(field)) from None
        return field, 1.0  # The slash is part of the label.
    if not 0 <= weight < math.inf:
        raise ValueError(repr(field))
    return label, weight

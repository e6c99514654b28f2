"""The field names that the record readers recognise, and the normalisation of names and values."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

from sensegraph.core.names import normalize_name
from sensegraph.core.records import InputFields

#: A line number (in Parquet and XLSX, a row number) and the record's values by normalised column name.
type Record = tuple[int, dict[str, Any]]

#: The column names of each field, in order of precedence.
FIELD_ALIASES = {
    "text": ("text", "sentence", "content", "contents", "body", "context", "本文"),
    "id": ("id", "instance_id", "instance", "doc_id", "document_id", "sent_id", "sentence_id", "_id"),
    "genre": ("genre",),
    "date": ("date", "timestamp", "published", "created_at", "year"),
    "lemma": ("lemma", "word", "headword"),
    "pos": ("pos", "part_of_speech", "partofspeech", "upos"),
    "start": ("start",),
    "end": ("end",),
    "sense": ("sense", "senses", "sense_id", "label"),
    "definition": ("definition", "gloss"),
    "examples": ("examples", "example"),
}
KNOWN_COLUMN_NAMES = frozenset(chain(*FIELD_ALIASES.values()))


class NormalizedFields(dict[str, Any]):
    """A record's values by normalised column name. `original` has them as the input does."""

    def __init__(self, fields: Mapping[str, Any], original: InputFields) -> None:
        super().__init__(fields)
        self.original = original


def select_input_fields(fields: dict[str, Any], text_columns: Collection[str]) -> InputFields:
    """Return the original columns of a record, without `text_columns`. A nested record has no originals."""
    values, dtypes = fields.original if isinstance(fields, NormalizedFields) else InputFields(fields)
    other_names = (name for name in values if normalize_column_name_cached(name) not in text_columns)
    return InputFields({name: values[name] for name in other_names}, dtypes)


def normalize_column_name(name: str) -> str:
    return normalize_name(name).lower().replace(" ", "_").replace("-", "_")


#: For names that are normalised once per record.
normalize_column_name_cached = lru_cache(maxsize=1024)(normalize_column_name)


def assign_column_names(header: Iterable[str]) -> list[str]:
    """Name an unnamed column by its position, and number the repeats of a name: note, note_2 and so on."""
    names = [name or str(position) for position, name in enumerate(header, 1)]
    distinct_names = set(names)
    name_counts: Counter[str] = Counter()
    for index, name in enumerate(names):
        name_counts[name] += 1
        while name_counts[name] > 1 and f"{name}_{name_counts[name]}" in distinct_names:
            name_counts[name] += 1
        if name_counts[name] > 1:
            names[index] = f"{name}_{name_counts[name]}"
    return names


def find_duplicate_column(header: list[str], text_field: str) -> str | None:
    """Return a repeated name that is recognised or selected, so that either column could be meant."""
    names = (name for name in header if name in KNOWN_COLUMN_NAMES or name == text_field)
    return next((name for name in names if header.count(name) > 1), None)


def format_scalar(value: object) -> str:
    """Convert a value to a string. Columns with missing values store integers as floats, and nulls as NaN."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else str(value).strip()

"""Sense inventories: a dictionary's senses, one per record or as DMLex."""

import json
import re
from contextlib import suppress
from itertools import chain
from typing import NamedTuple
lazy import ast

from sensegraph.core.names import normalize_name
from sensegraph.core.pos import parse_word_name
from sensegraph.core.records import DictionarySense
from sensegraph.errors import InputError
from sensegraph.loader.datasets.dmlex import is_dmlex, parse_dmlex
from sensegraph.loader.formats.detect import RECORD_FORMATS, detect_format
from sensegraph.loader.formats.tables.fields import FIELD_ALIASES, format_scalar
from sensegraph.loader.formats.tables.records import RecordTable, read_file_records
from sensegraph.loader.io.files import open_text
from sensegraph.utils.files import PathLike

_FORMAT_HINT = (
    "An inventory is DMLex JSON, or JSON Lines, CSV or TSV with the fields lemma, sense, definition and "
    "examples."
)
_EXAMPLE_SEPARATOR = r"[|\r\n]"
_WORD_SEPARATOR = r"[|\r\n,;]"


class InventoryFile(NamedTuple):
    """`title` is "" unless the file is DMLex and has one."""

    title: str
    senses: list[DictionarySense]


def read_inventory(path: PathLike, encoding: str = "utf-8") -> list[DictionarySense]:
    return read_inventory_file(path, encoding).senses


def read_inventory_file(path: PathLike, encoding: str = "utf-8") -> InventoryFile:
    """Read the senses in file order. Raises InputError if there are none."""
    inventory = InventoryFile("", [])
    with open_text(path, encoding) as file:
        records = read_file_records(file, "") if detect_format(file) in RECORD_FORMATS else iter(())
        if first_record := next(records, None):
            records = chain([first_record], records)
            if is_dmlex(first_record[1]):
                inventory = InventoryFile(*parse_dmlex(file.name, (fields for _, fields in records)))
            else:
                inventory = InventoryFile("", _parse_table(RecordTable(file, records=records)))
    if not inventory.senses:
        raise InputError(f"{path} lists no senses. {_FORMAT_HINT}")
    return inventory


def _parse_table(table: RecordTable) -> list[DictionarySense]:
    """A duplicate sense adds its examples, synonyms and hypernyms to the first record of that sense."""
    senses: dict[tuple[str, str, str], DictionarySense] = {}
    columns = _select_columns(table)
    for line_number, fields in table:
        word, label, pos = (
            normalize_name(format_scalar(fields.get(columns[field]))) for field in ("lemma", "sense", "pos")
        )
        if not word or not label:
            empty_field = "sense" if word else "lemma"
            raise table.file.build_error(line_number, f"the {empty_field} is empty. {_FORMAT_HINT}")
        lemma, pos = parse_word_name(word, pos)
        if (sense := senses.get((lemma, pos, label))) is None:
            definition = format_scalar(fields.get(columns["definition"]))
            sense = DictionarySense(lemma=lemma, sense=label, definition=definition, pos=pos)
        senses[lemma, pos, label] = sense._replace(
            examples=_extend_texts(sense.examples, fields.get(columns["examples"]), _EXAMPLE_SEPARATOR),
            synonyms=_extend_texts(sense.synonyms, fields.get("synonyms"), _WORD_SEPARATOR),
            hypernyms=_extend_texts(sense.hypernyms, fields.get("hypernyms"), _WORD_SEPARATOR),
        )
    return list(senses.values())


def _select_columns(table: RecordTable) -> dict[str, str]:
    """Map each field to its column. A lemma, a sense or id, and a definition or examples are required."""
    columns = {field: table.find_column(field) or field for field in FIELD_ALIASES}
    columns["lemma"] = table.require_column("lemma")
    columns["sense"] = table.find_column("sense") or table.find_column("id") or table.require_column("sense")
    if not table.find_column("examples"):
        table.require_column("definition")
    return columns


def _extend_texts(texts: tuple[str, ...], value: object, separator: str) -> tuple[str, ...]:
    """Append the new items of a list, a JSON or Python list literal, or a string divided by `separator`."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = _parse_list_literal(value)
    items = value if isinstance(value, list) else re.split(separator, format_scalar(value))
    return tuple(dict.fromkeys((*texts, *filter(None, map(format_scalar, items)))))


def _parse_list_literal(cell: str) -> object:
    """Return `cell` unchanged if it is neither JSON nor a Python literal."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(cell.strip())
    return cell

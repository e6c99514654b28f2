"""Tables of corrected concordance lines."""

from typing import NamedTuple

from sensegraph.core.names import normalize_name
from sensegraph.core.occurrences import format_occurrence_id, parse_occurrence_id
from sensegraph.errors import InputError
from sensegraph.loader.formats.tables.fields import format_scalar
from sensegraph.loader.formats.tables.records import read_file_records
from sensegraph.loader.io.files import open_text
from sensegraph.utils.files import PathLike


class Correction(NamedTuple):
    """`sense` is a label, a sense's name or "new". `location` prefixes an error message about it."""

    occurrence_id: int
    sense: str
    location: str = ""


def read_corrections(path: PathLike, encoding: str) -> list[Correction]:
    """Return the rows that have a sense. Raises InputError for an invalid id, or one with two senses."""
    corrections: dict[int, Correction] = {}
    columns: dict[str, None] = {}
    with open_text(path, encoding) as file:
        for row_number, fields in read_file_records(file, "occurrence"):
            columns |= dict.fromkeys(fields)
            sense = normalize_name(format_scalar(fields.get("sense")))
            if not sense or "occurrence" not in columns:
                continue
            try:
                occurrence_id = parse_occurrence_id(format_scalar(fields.get("occurrence")))
            except InputError as error:
                raise file.build_error(row_number, str(error)) from None
            correction = Correction(occurrence_id, sense, str(file.build_error(row_number, "")))
            if (first_sense := corrections.setdefault(occurrence_id, correction).sense) != sense:
                raise file.build_error(
                    row_number,
                    f"the occurrence {format_occurrence_id(occurrence_id)} has the sense {sense!r}, but "
                    f"{first_sense!r} in an earlier row. Delete one of the rows.",
                )
    if not corrections:
        raise InputError(
            f"{path} has no row with values in the columns occurrence and sense. Its columns are: "
            f"{', '.join(columns) or 'none'}. `sensegraph concordance` writes such a table."
        )
    return list(corrections.values())

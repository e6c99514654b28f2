"""The metadata fields that `load --field NAME=VALUE` sets for all the text that it reads."""

from collections.abc import Iterable, Iterator, Mapping

from sensegraph.core.names import normalize_name
from sensegraph.errors import InputError
from sensegraph.loader.dates import DateOrder, is_ambiguous_date, parse_date
from sensegraph.loader.formats.tables.fields import format_scalar, normalize_column_name

#: Values by field name, or one or more strings of the form "NAME=VALUE".
type FieldAssignments = Mapping[str, object] | str | Iterable[str]


def parse_fields(assignments: FieldAssignments, date_order: DateOrder | None) -> dict[str, str]:
    """Return the values by normalised field name. The field "date" is converted to ISO 8601."""
    fields: dict[str, str] = {}
    for raw_name, raw_value in _split_assignments(assignments):
        name, value = normalize_column_name(raw_name), normalize_name(raw_value)
        if not (name and value):
            raise InputError(
                f"--field has the name {raw_name!r} and the value {raw_value!r}. "
                "Specify both, as in corpus=news."
            )
        if fields.setdefault(name, value) != value:
            raise InputError(f"--field sets {name} to both {fields[name]!r} and {value!r}. Keep one value.")
    if "date" in fields:
        fields["date"] = _parse_date_field(fields["date"], date_order)
    return fields


def _split_assignments(assignments: FieldAssignments) -> Iterator[tuple[str, str]]:
    if isinstance(assignments, Mapping):
        yield from ((str(name), format_scalar(value)) for name, value in assignments.items())
        return
    for assignment in [assignments] if isinstance(assignments, str) else assignments:
        name, _, value = assignment.partition("=")
        yield name, value


def _parse_date_field(value: str, date_order: DateOrder | None) -> str:
    if date_order is None and is_ambiguous_date(value):
        raise InputError(f"--field date={value} is ambiguous. Write YYYY-MM-DD, or pass --date-order.")
    if not (date := parse_date(value, date_order)):
        raise InputError(f"--field date={value} is not a date. Write YYYY, YYYY-MM or YYYY-MM-DD.")
    return date

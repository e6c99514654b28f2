"""Checks that the packages of an optional extra are installed."""

from importlib.util import find_spec

from sensegraph.errors import InputError


def require_extra(extra: str, module_names: list[str], feature: str) -> None:
    """Raise InputError if one of `module_names`, which `feature` needs, is not installed. Imports none."""
    if missing_names := [name for name in module_names if find_spec(name) is None]:
        raise InputError(
            f"{feature} needs the extra {extra!r}, and {' and '.join(missing_names)} cannot be found. "
            f'In the sensegraph source directory, run: pip install ".[{extra}]"'
        )

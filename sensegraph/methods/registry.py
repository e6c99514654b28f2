"""The induction methods by name."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from sensegraph.errors import InputError
from sensegraph.methods.base import InductionMethod
from sensegraph.methods.contextual.method import ContextualMethod
from sensegraph.methods.links.method import LinksMethod
from sensegraph.methods.neighbourhoods.method import NeighbourhoodsMethod
from sensegraph.methods.substitutes.method import SubstitutesMethod

METHODS: dict[str, type[InductionMethod]] = {
    ContextualMethod.name: ContextualMethod,
    NeighbourhoodsMethod.name: NeighbourhoodsMethod,
    LinksMethod.name: LinksMethod,
    SubstitutesMethod.name: SubstitutesMethod,
}
_DEFAULT_METHOD = ContextualMethod.name
_PRESET_METHODS: dict[str | None, str] = {"jurgens": LinksMethod.name}


def get_method_class(name: str) -> type[InductionMethod]:
    if name not in METHODS:
        raise InputError(f"Unknown method {name!r}. Use one of: {', '.join(METHODS)}.")
    return METHODS[name]


def get_default_method_name(preset: str | None) -> str:
    """Return the method for a graph that has no senses yet."""
    return _PRESET_METHODS.get(preset, _DEFAULT_METHOD)


def list_option_names(method_name: str) -> list[str]:
    return [field.name for field in dataclasses.fields(get_method_class(method_name))]


def create_method(name: str, options: Mapping[str, Any]) -> InductionMethod:
    """Return the method `name` with those of `options` that it takes and that are not None, validated."""
    method = get_method_class(name)(
        **{key: options[key] for key in list_option_names(name) if options.get(key) is not None}
    )
    method.validate_options()
    return method

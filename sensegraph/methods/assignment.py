"""Which method and model cluster each word. Unless a method is requested, a word keeps its own."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sensegraph.core.senses import SenseOrigin
from sensegraph.core.validation import parse_word_list
from sensegraph.errors import InputError
from sensegraph.methods.base import InductionMethod
from sensegraph.methods.registry import create_method, get_default_method_name, list_option_names


@dataclass(frozen=True)
class ClusterRequest:
    """The arguments of a run. `words` are the user's queries, or empty for all words.

    `method_name` is None if each word keeps its method. `options` are the method options that were given.
    """

    method_name: str | None
    options: Mapping[str, Any]
    words: list[str]
    seed: int


class WordGroup(NamedTuple):
    """The words of one method and model. If `word_keys` is None, they are those of no other group."""

    method: InductionMethod
    word_keys: list[str] | None


def create_cluster_request(
    method_name: str | None, options: Mapping[str, Any], words: Sequence[str] | None, seed: int
) -> ClusterRequest:
    """`words` is a sequence or a comma-separated string. An option that is None or False is not given."""
    if seed < 0:
        raise InputError(f"--seed is {seed}. It must be 0 or more.")
    given_options = {key: value for key, value in options.items() if value is not None and value is not False}
    return ClusterRequest(method_name, given_options, parse_word_list(words), seed)


def summarize_origins(origins: Collection[SenseOrigin]) -> SenseOrigin | None:
    """Return the method of most words, and the model of most words that have one."""
    main_origin = _find_main_origin(origins)
    model_origin = _find_main_origin(origin for origin in origins if origin.model)
    return main_origin and SenseOrigin(main_origin.method, model_origin.model if model_origin else None)


def _find_main_origin(origins: Iterable[SenseOrigin], method_name: str | None = None) -> SenseOrigin | None:
    """Return the method of most words, or `method_name`, with the model that most of its words have."""
    counts = Counter(origins)
    method_counts: Counter[str] = Counter()
    for origin, count in counts.items():
        method_counts[origin.method] += count
    candidates = [origin for origin in counts if method_name in (None, origin.method)]
    return max(
        candidates,
        key=lambda origin: (method_counts[origin.method], origin.method, counts[origin], origin.model or ""),
        default=None,
    )


def assign_methods(
    request: ClusterRequest,
    origins: Mapping[str, SenseOrigin],
    preset: str | None,
    word_keys: Sequence[str] | None,
) -> list[WordGroup]:
    """Group `word_keys`, or all words if None, given the stored `origins`. The main group is first.

    Raises InputError for an option that is invalid, or that no method of the run takes.
    """
    main_origin = _find_main_origin(origins.values(), request.method_name) or SenseOrigin(
        request.method_name or get_default_method_name(preset)
    )

    def select_origin(stored_origin: SenseOrigin) -> SenseOrigin:
        origin = stored_origin if request.method_name in (None, stored_origin.method) else main_origin
        return origin._replace(model=None) if "model" in request.options else origin

    keys_by_origin = defaultdict(list)
    for key in sorted(origins if word_keys is None else word_keys):
        keys_by_origin[select_origin(origins.get(key, main_origin))].append(key)
    groups: dict[SenseOrigin, list[str] | None] = dict(
        sorted(keys_by_origin.items(), key=lambda item: -len(item[1]))
    )
    if word_keys is None:
        groups.pop(select_origin(main_origin), None)
        groups = {select_origin(main_origin): None} | groups
    _check_options_apply(request.options, [origin.method for origin in groups])
    return [
        WordGroup(create_method(origin.method, {"model": origin.model, **request.options}), keys)
        for origin, keys in groups.items()
    ]


def _check_options_apply(options: Iterable[str], method_names: list[str]) -> None:
    if unsupported := set(options).difference(*map(list_option_names, method_names)):
        raise InputError(
            f"--{min(unsupported).replace('_', '-')} does not apply to the method "
            f"{' or '.join(dict.fromkeys(method_names))}. Omit it, or change --method."
        )

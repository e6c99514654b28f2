"""A graph's settings: merging load options with the stored ones, and resolving the derived values."""

from collections.abc import Iterable

from sensegraph.core.pos import parse_word_name
from sensegraph.core.records import ContextUnit
from sensegraph.core.validation import check_context
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.errors import InputError
from sensegraph.loader.languages import get_language
from sensegraph.loader.terms import Term
from sensegraph.loader.vocabulary import VocabularyPolicy
lazy from sensegraph.loader.counting.cooccurrence import compute_min_edge_weight

JURGENS_TAU = 25
# At or above this `total_pair_count`, the jurgens preset stores no edge below its τ.
_LARGE_CORPUS_PAIR_COUNT = 10_000_000
_MAX_OPTION_VALUE = 10**12


def merge_options(
    metadata: GraphMetadata,
    *,
    preset: str | None = None,
    language: str | None = None,
    context: ContextUnit | None = None,
    vocabulary_size: int | None = None,
    min_edge_weight: int | None = None,
    stopwords: list[str] | None = None,
) -> None:
    """Set each option that is not None. Raises InputError for an invalid or conflicting one."""

    def merge_option[T](option: str, stored_value: T, requested_value: T | None, is_fixed: bool) -> T:
        if requested_value is None:
            return stored_value
        if requested_value != stored_value and is_fixed:
            raise _build_conflict_error(metadata.name, option, stored_value)
        return requested_value

    _check_range("--vocabulary", vocabulary_size)
    _check_range("--floor", min_edge_weight)
    # These options determine tokenisation and word keys, so even their defaults are fixed if `has_text`.
    has_text = metadata.block_count > 0
    metadata.preset = merge_option("--preset", metadata.preset, preset, has_text)
    metadata.language = merge_option("--language", metadata.language, language, has_text)
    metadata.context = merge_option("--context", metadata.context, context, has_text)
    stored_size, stored_weight = metadata.requested_vocabulary_size, metadata.requested_min_edge_weight
    metadata.requested_vocabulary_size = merge_option(
        "--vocabulary", stored_size, vocabulary_size, bool(stored_size)
    )
    metadata.requested_min_edge_weight = merge_option(
        "--floor", stored_weight, min_edge_weight, bool(stored_weight)
    )
    metadata.stopwords = merge_option("--stopwords", metadata.stopwords, stopwords, bool(metadata.stopwords))
    _check_settings(metadata)


def set_requested_tau(metadata: GraphMetadata, tau: int | None) -> None:
    """Unlike the options of a load, τ may change at any time. None selects the default."""
    _check_range("--tau", tau)
    metadata.requested_tau = tau
    _check_settings(metadata)


def _check_range(option: str, value: int | None) -> None:
    if value is not None and not (type(value) is not bool and 0 < value < _MAX_OPTION_VALUE):
        raise InputError(f"{option} is {value}. It must be 1 or more, and below {_MAX_OPTION_VALUE:,}.")


def _build_conflict_error(graph: str, option: str, stored_value: object) -> InputError:
    if isinstance(stored_value, list):
        description = "with another list of stop words"
    else:
        description = f"with {option} {stored_value}" if stored_value else f"without {option}"
    return InputError(
        f"Graph {graph!r} was loaded {description}, which conflicts with this load. "
        f"Omit {option}, or load into another --graph."
    )


def _check_settings(metadata: GraphMetadata) -> None:
    if metadata.preset not in (None, "jurgens"):
        raise InputError(f"Unknown preset {metadata.preset!r}. The only preset is jurgens.")
    tau, min_edge_weight = metadata.requested_tau, metadata.requested_min_edge_weight
    if tau and min_edge_weight and min_edge_weight > tau:
        raise InputError(
            f"τ is {tau}, but with --floor {min_edge_weight} rarer pairs have no edge. "
            f"Use a τ of {min_edge_weight} or more, or load into another --graph with a lower --floor."
        )
    check_context(metadata.context)
    get_language(metadata.language)


def format_target_names(metadata: GraphMetadata, targets: Iterable[tuple[str, str]]) -> set[str]:
    """Return (lemma, part of speech) pairs as they are stored: "bank.n", or "bank." without one."""
    language = get_language(metadata.language)
    return {f"{language.normalize_lemma(lemma)}.{pos}" for lemma, pos in targets}


def parse_target_name(name: str) -> tuple[str, str]:
    return (name[:-1], "") if name.endswith(".") else parse_word_name(name)


def normalize_stopwords(words: Iterable[str], language_code: str) -> list[str]:
    return sorted(set(map(get_language(language_code).normalize_lemma, words)))


def add_targets(metadata: GraphMetadata, targets: Iterable[tuple[str, str]]) -> None:
    metadata.targets = sorted({*metadata.targets, *format_target_names(metadata, targets)})


def create_vocabulary_policy(metadata: GraphMetadata) -> VocabularyPolicy:
    return VocabularyPolicy(
        get_language(metadata.language),
        metadata.is_jurgens_preset,
        metadata.requested_vocabulary_size,
        frozenset(metadata.stopwords),
        frozenset(map(parse_target_name, [*metadata.targets, *metadata.source_targets]))
        | {(Term.from_json(term).lemma, "") for term in metadata.terms},
        metadata.replaces_builtin_stopwords,
    )


def resolve_tau(metadata: GraphMetadata) -> int:
    """Return the requested τ, else the paper's under its preset, else the minimum edge weight."""
    if metadata.requested_tau:
        return metadata.requested_tau
    if metadata.is_jurgens_preset:
        return max(JURGENS_TAU, metadata.requested_min_edge_weight or 1)
    return metadata.requested_min_edge_weight or compute_min_edge_weight(metadata.total_pair_count)


def resolve_min_edge_weight(metadata: GraphMetadata) -> int:
    """Return the requested minimum, else an automatic one that drops no edge that τ keeps."""
    if metadata.requested_min_edge_weight:
        return metadata.requested_min_edge_weight
    automatic_weight = compute_min_edge_weight(metadata.total_pair_count)
    # The paper's method reads nothing below its τ. A small corpus needs those edges to suggest a lower τ.
    if metadata.is_jurgens_preset and metadata.total_pair_count >= _LARGE_CORPUS_PAIR_COUNT:
        automatic_weight = max(JURGENS_TAU, automatic_weight)
    return min(automatic_weight, resolve_tau(metadata))

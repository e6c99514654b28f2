"""The text that reports which senses a run changed."""

from collections.abc import Iterator, Sequence

from sensegraph.core.labels import RetiredLabel, SenseChanges

_MAX_LISTED_SENSE_COUNT = 3
_OPTIONAL_KINDS = ("returned", "replaced")


def format_changes(changes: SenseChanges) -> Iterator[str]:
    """Yield a line with the counts and one with the first senses of each kind, or nothing if all are 0."""
    senses_by_kind: dict[str, Sequence[str | RetiredLabel]] = vars(changes)
    if not any(senses_by_kind.values()):
        return
    counts = (
        f"{len(senses):,} {kind}"
        for kind, senses in senses_by_kind.items()
        if senses or kind not in _OPTIONAL_KINDS
    )
    yield f"Senses: {', '.join(counts)}."
    for kind, senses in senses_by_kind.items():
        if senses:
            yield f"  {kind}: {format_label_list(senses)}"


def format_label_list(labels: Sequence[str | RetiredLabel]) -> str:
    """Return the first few of `labels`, each retired one with its successors."""
    text = "; ".join(map(_format_label, labels[:_MAX_LISTED_SENSE_COUNT]))
    return f"{text}; …" if len(labels) > _MAX_LISTED_SENSE_COUNT else text


def _format_label(label: str | RetiredLabel) -> str:
    return label if isinstance(label, str) else f"{label.label} → {', '.join(label.successors) or 'none'}"

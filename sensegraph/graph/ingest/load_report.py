"""The report of a load, and its log messages."""

from dataclasses import dataclass, field

from sensegraph.loader.languages.base import MAX_TOKEN_CHARS
from sensegraph.loader.tokenizer import MAX_CONTEXT_TOKENS
from sensegraph.utils.progress import logger


@dataclass
class LoadReport:
    """The fields up to `floor` are totals of the whole graph, and the others describe this load.

    `already_loaded` names the sources that add nothing, `continued` those that were already partly
    stored, `replaced` those with contexts deleted from their older version, and `empty_sources` those
    without text.
    `removed_contexts` were in edited or deleted passages, and `duplicate_contexts` count in another source.
    `text_fields` maps each table to the field that was read as its text.
    """

    contexts: int = 0
    tokens: int = 0
    words: int = 0
    increments: int = 0
    edges: int = 0
    floor: int = 1
    seconds: float = 0
    changed: bool = False
    new_contexts: int = 0
    removed_contexts: int = 0
    duplicate_contexts: int = 0
    split_contexts: int = 0
    skipped_tokens: int = 0
    already_loaded: list[str] = field(default_factory=list)
    continued: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    skipped_files: dict[str, str] = field(default_factory=dict)
    empty_sources: list[str] = field(default_factory=list)
    text_fields: dict[str, str] = field(default_factory=dict)


def log_load_report(report: LoadReport, graph: str) -> None:
    for path, reason in report.skipped_files.items():
        logger.warning("Skipped %s: %s.", path, reason)
    for name in report.empty_sources:
        logger.warning("Found no text in %s.", name)
    for text_field in dict.fromkeys(report.text_fields.values()):
        names = [name for name, used_field in report.text_fields.items() if used_field == text_field]
        logger.info("Read the text from the field %r of %s.", text_field, _summarize_names(names))
    if names := report.already_loaded:
        logger.warning("Already loaded, so not counted again: the content of %s.", _summarize_names(names))
    if names := report.continued:
        logger.warning(
            "Partly loaded before, so only the new contexts were counted: %s.", _summarize_names(names)
        )
    if count := report.duplicate_contexts:
        logger.warning("Contexts that repeat those of another source, and so count once: %s.", f"{count:,}")
    if names := report.replaced:
        logger.warning(
            "Replaced the older version of %s. Contexts in its edited or deleted passages: %s.",
            _summarize_names(names),
            f"{report.removed_contexts:,}",
        )
    if count := report.split_contexts:
        logger.warning("Contexts split for having over %d tokens: %d.", MAX_CONTEXT_TOKENS, count)
    if count := report.skipped_tokens:
        logger.warning("Tokens skipped for having over %d characters: %d.", MAX_TOKEN_CHARS, count)
    if not report.changed:
        logger.warning("Nothing changed in graph %r.", graph)


def _summarize_names(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"

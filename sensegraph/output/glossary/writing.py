"""Export of a glossary in any of its formats."""

from collections.abc import Sequence
from pathlib import Path

from sensegraph.core.entries import Entry
from sensegraph.core.records import Level
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_approved_labels, read_with_retry
from sensegraph.cypher.store import Store
from sensegraph.errors import InputError
from sensegraph.graph.lookup import find_word
from sensegraph.output.glossary.content import Glossary, read_glossary
lazy from sensegraph.output.glossary.dmlex import write_dmlex
lazy from sensegraph.output.glossary.page import write_page
lazy from sensegraph.output.glossary.workbook import MAX_LINE_COUNT, write_workbook
lazy from sensegraph.tagging.concordance import ConcordanceLine, ConcordanceOptions, read_word_lines


def write_glossary(
    store: Store, path: Path, output_format: str, queries: Sequence[str], level: Level, line_limit: int
) -> int:
    """Write the entries of `queries`, or of the approved words, and return their sense count."""
    queries = queries or read_approved_labels(store)
    if not queries:
        raise InputError(
            f"Format {output_format} is a glossary, and graph {store.graph!r} has no approved word. "
            "List its words with --words, such as bank,mouse, or run `sensegraph edit approve`."
        )
    glossary = read_glossary(store, queries, level)
    if output_format == "dmlex":
        write_dmlex(path, glossary)
    elif output_format == "html":
        write_page(path, glossary)
    else:
        _check_line_count(glossary, line_limit)
        write_workbook(path, glossary, [_read_lines(store, entry, line_limit) for entry in glossary.entries])
    return sum(len(entry.senses) for entry in glossary.entries)


def _check_line_count(glossary: Glossary, line_limit: int) -> None:
    line_count = sum(min(entry.count, line_limit) for entry in glossary.entries)
    if line_count > MAX_LINE_COUNT:
        raise InputError(
            f"--lines is {line_limit}, which gives {line_count:,} lines, and a worksheet holds "
            f"{MAX_LINE_COUNT:,}. Lower --lines, or export fewer words."
        )


def _read_lines(store: Store, entry: Entry, line_limit: int) -> list[ConcordanceLine]:
    labels = [sense.label for sense in entry.senses]

    def read_lines(metadata: GraphMetadata) -> list[ConcordanceLine]:
        word = find_word(store, metadata, labels[0], ["vectors", "occurrences"])
        return read_word_lines(
            store, metadata, word, entry.level, labels, ConcordanceOptions(limit=line_limit)
        )

    return read_with_retry(store, read_lines) if labels else []

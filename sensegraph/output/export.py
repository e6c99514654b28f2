"""Export of senses as a table, a GraphML graph, a diagram or a glossary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from sensegraph.core.records import Level
from sensegraph.cypher.metadata import GraphMetadata, require_counts
from sensegraph.cypher.repositories.senses import read_with_retry
from sensegraph.cypher.store import Store
from sensegraph.errors import InputError
from sensegraph.output.json_lines import format_json_line
from sensegraph.utils.spreadsheet import write_csv
lazy from sensegraph.graph.networks import append_cooccurrences, read_full_network, read_word_network
lazy from sensegraph.output.diagram.svg import DEFAULT_DIAGRAM_WIDTH, draw_word_diagram
lazy from sensegraph.output.graphml import write_graphml
lazy from sensegraph.output.tables import InventoryRow, read_inventory_rows
lazy from sensegraph.tagging.concordance import read_concordance_lines, to_table

type ExportFormat = Literal["csv", "jsonl", "graphml", "svg", "png", "dmlex", "xlsx", "html", "tagger"]
type ExportContent = Literal["inventory", "concordance", "graph", "picture", "glossary", "tagger"]

_FORMATS = get_args(ExportFormat.__value__)
GLOSSARY_FORMATS = ("dmlex", "xlsx", "html")
_SUFFIX_FORMATS = {"tsv": "csv", "json": "dmlex", "htm": "html"}
_IMAGE_FORMATS = ("svg", "png")


@dataclass
class ExportReport:
    """The result of `export`. `rows` counts a table's rows, a glossary's senses or a tagger's words."""

    file: str
    format: str
    content: ExportContent
    rows: int | None = None


def resolve_export_format(path: Path, requested_format: str | None, query: str | None) -> str:
    """Return `requested_format`, or infer the format from the suffix of `path`. Images require `query`."""
    suffix = path.suffix.lower().removeprefix(".")
    output_format = requested_format or _SUFFIX_FORMATS.get(suffix, suffix)
    if output_format not in _FORMATS:
        cause = (
            f"Unknown format form={requested_format!r}"
            if requested_format
            else f"Cannot infer the format from the suffix of {path}"
        )
        raise InputError(f"{cause}. Specify one of these as the suffix or --format: {', '.join(_FORMATS)}.")
    if output_format in _IMAGE_FORMATS and query is None:
        raise InputError(f"Format {output_format} is the diagram of one word. Specify it with --word.")
    if output_format == "tagger" and query is not None:
        raise InputError(f"--word is {query!r}, but the format tagger contains all words. Omit --word.")
    return output_format


def write_export(
    store: Store, path: Path, output_format: str, query: str | None, level: Level
) -> tuple[ExportContent, int | None]:
    """Export the word that `query` names, or all words. Return the content type, and a table's row count."""
    if output_format == "graphml":
        _write_network(store, path, query, level)
        return "graph", None
    if query is None:
        inventory_rows = read_inventory_rows(store, level)
        _write_table(path, output_format, InventoryRow._fields, inventory_rows)
        return "inventory", len(inventory_rows)
    if output_format in _IMAGE_FORMATS:
        diagram = draw_word_diagram(store, query, level, DEFAULT_DIAGRAM_WIDTH)
        path.write_bytes(diagram.png() if output_format == "png" else diagram.svg.encode())
        return "picture", None
    concordance_lines = read_concordance_lines(store, query, level)
    _write_table(path, output_format, *to_table(concordance_lines))
    return "concordance", len(concordance_lines)


def _write_network(store: Store, path: Path, query: str | None, level: Level) -> None:
    def read_and_write_network(metadata: GraphMetadata) -> None:
        elements = (
            read_full_network(store, level)
            if query is None
            else read_word_network(store, metadata, query, level)
        )
        # A graph without senses has only CO_OCCURS edges, which are symmetric.
        is_directed = bool(metadata.generation)
        write_graphml(path, append_cooccurrences(store, metadata, elements), directed=is_directed)

    metadata = require_counts(store)
    if metadata.generation or query is not None:
        read_with_retry(store, read_and_write_network)
    else:
        read_and_write_network(metadata)


def _write_table(
    path: Path, output_format: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    if output_format == "csv":
        write_csv(path, header, map(_join_list_cells, rows))
        return
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(format_json_line(dict(zip(header, row, strict=True))) for row in rows)


def _join_list_cells(row: Sequence[object]) -> list[object]:
    return [", ".join(cell) if isinstance(cell, list) else cell for cell in row]

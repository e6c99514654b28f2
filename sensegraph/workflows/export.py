"""The public function `export`."""

from collections.abc import Sequence
from pathlib import Path

lazy import neo4j

from sensegraph.core.records import Level
from sensegraph.core.validation import parse_word_list
from sensegraph.cypher.store import open_store
from sensegraph.errors import InputError
from sensegraph.output.export import (
    GLOSSARY_FORMATS,
    ExportFormat,
    ExportReport,
    resolve_export_format,
    write_export,
)
from sensegraph.utils.files import PathLike, write_atomically
lazy from sensegraph.output.glossary.writing import write_glossary
lazy from sensegraph.tagger_file.writing import write_tagger_file


def export(
    path: PathLike,
    *,
    word: str | None = None,
    words: Sequence[str] | None = None,
    form: ExportFormat | None = None,
    lines: int = 200,
    level: Level = "coarse",
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> ExportReport:
    """Write the senses as a table, a graph, a diagram, a glossary or a tagger, replacing `path` atomically.

    csv and jsonl contain the sense inventory, or the full concordance of `word`. graphml contains the whole
    graph, or the subgraph of `word`. svg and png contain the diagram of `word`. dmlex (in a .json file), xlsx
    and html contain the entries of `words`, or else of the approved words. tagger contains both levels of all
    senses, for `load_tagger`.

    Args:
        path: the output file.
        word: export only this word, such as "bank" or "book.v". Required for svg and png.
        words: the words of a glossary, as a sequence or a comma-separated string.
        form: the output format; by default, the suffix of `path`. csv is tab-separated in a .tsv file.
        lines: the maximum number of concordance lines of each word in xlsx.
        level: "coarse" or "fine" senses.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    output_format = resolve_export_format(Path(path), form, word)
    queries = parse_word_list(words)
    if queries and output_format not in GLOSSARY_FORMATS:
        raise InputError(
            f"--words does not apply to the format {output_format}. Use --word for one word, or one of the "
            f"formats {', '.join(GLOSSARY_FORMATS)}."
        )
    if lines < 1:
        raise InputError(f"--lines is {lines}. It must be 1 or more.")
    # The temporary file is created first, so that an unwritable path fails before the graph is read.
    with write_atomically(path) as temporary_path, open_store(graph, driver) as store:
        if output_format == "tagger":
            return ExportReport(str(path), output_format, "tagger", write_tagger_file(store, temporary_path))
        if output_format in GLOSSARY_FORMATS:
            queries += [] if word is None else [word]
            sense_count = write_glossary(store, temporary_path, output_format, queries, level, lines)
            return ExportReport(str(path), output_format, "glossary", sense_count)
        content, row_count = write_export(store, temporary_path, output_format, word, level)
    return ExportReport(str(path), output_format, content, row_count)

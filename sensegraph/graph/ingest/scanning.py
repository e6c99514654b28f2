"""Listing and scanning the input of a load, so that an invalid file is found before anything is stored."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.engines.base import Engine
from sensegraph.errors import InputError
from sensegraph.graph.ingest.load_report import LoadReport
from sensegraph.graph.ingest.load_request import LoadRequest
from sensegraph.loader.ingest.scanning import PassageReader, Source, scan_files, scan_stream, spool_files
from sensegraph.loader.io.files import find_files
from sensegraph.loader.io.streams import STANDARD_INPUT
from sensegraph.loader.languages.detection import SourceSample, check_source_languages
from sensegraph.loader.passages import create_passages, read_passages
from sensegraph.utils.files import is_pipe, to_path_list
from sensegraph.utils.progress import track_progress

_MIN_PARALLEL_SCAN_BYTES = 10_000_000
_MAX_SCAN_TASK_COUNT = 1000
# A worker returns this much of the passages that it scans. Larger files are parsed again for tokenising.
_MAX_RETAINED_BYTES_PER_TASK = 32 << 20


def scan_input(
    engine: Engine, metadata: GraphMetadata, request: LoadRequest, report: LoadReport
) -> list[Source]:
    """Return the files, and the streams that have text. An empty file may replace a stored version."""
    paths = to_path_list(request.paths)
    files = _list_corpus_files(paths, request, report)
    reader = functools.partial(
        read_passages,
        context=metadata.context,
        text_field=request.text_field,
        encoding=request.encoding,
        exclude=request.exclude,
    )
    with track_progress("Checking the input"):
        sources = _scan_regular_files(engine, [path for path in files if not is_pipe(path)], reader)
        for path in filter(is_pipe, files):
            name = "standard input" if path == STANDARD_INPUT else str(path)
            sources.append(scan_stream(name, str(path), reader(path)))
        if request.texts is not None:
            passages = create_passages(request.texts, "strings", metadata.context, request.text_field)
            sources.append(scan_stream("strings", "strings", passages))
    report.empty_sources = [source.name for source in sources if not source.summary.char_count]
    report.text_fields = {
        source.name: source.summary.text_field for source in sources if source.summary.text_field
    }
    text_sources = [source for source in sources if source.summary.char_count]
    if not text_sources and (paths or request.texts is not None or not metadata.block_count):
        raise _build_no_text_error(paths, report)
    samples = [
        SourceSample(source.original_name, source.summary.sample_texts, source.summary.char_count)
        for source in text_sources
    ]
    check_source_languages(samples, metadata.language)
    return [source for source in sources if source.is_file or source.summary.char_count]


def _list_corpus_files(paths: Sequence[Path], request: LoadRequest, report: LoadReport) -> list[Path]:
    """A file that is the value of an option is skipped, unless it is also in `paths`."""
    files, skipped_files = find_files(paths, request.encoding, request.exclude)
    option_paths = {
        "--metadata": request.metadata_file,
        "--stopwords": request.stopwords,
        "--terms": request.terms,
    }
    options_by_path = {
        path.resolve(): option for option, value in option_paths.items() for path in to_path_list(value or ())
    }
    names = {path.name for path in options_by_path}
    option_files = [
        path
        for path in files
        if path.name in names and path.resolve() in options_by_path and path not in paths
    ]
    report.skipped_files = {str(path): reason for path, reason in skipped_files}
    for path in [*option_files, *(path for path, _ in skipped_files if path.resolve() in options_by_path)]:
        report.skipped_files[str(path)] = f"the file of {options_by_path[path.resolve()]}"
    return [path for path in files if path not in option_files]


def _build_no_text_error(paths: Sequence[Path], report: LoadReport) -> InputError:
    location = ", ".join(map(str, paths)) or "the input"
    if text_fields := sorted(set(report.text_fields.values())):
        location += f" (the text field {', '.join(map(repr, text_fields))} is empty)"
    elif report.skipped_files:
        path, reason = next(iter(report.skipped_files.items()))
        location += f" (skipped files: {len(report.skipped_files):,}, such as {path}: {reason})"
    return InputError(f"There is no text in {location}. Specify files or directories that contain text.")


def _scan_regular_files(engine: Engine, files: list[Path], reader: PassageReader) -> list[Source]:
    if engine.is_remote:
        files = [path.absolute() for path in files]  # An executor has another working directory.
    max_retained_bytes = 0 if engine.is_remote else _MAX_RETAINED_BYTES_PER_TASK
    scan_group = functools.partial(scan_files, reader=reader, max_retained_bytes=max_retained_bytes)
    if not engine.is_remote and sum(path.stat().st_size for path in files) < _MIN_PARALLEL_SCAN_BYTES:
        return spool_files(scan_group(files))
    groups = itertools.batched(files, len(files) // _MAX_SCAN_TASK_COUNT + 1, strict=False)
    return spool_files(itertools.chain.from_iterable(engine.map(scan_group, groups, max_serial_items=1)))

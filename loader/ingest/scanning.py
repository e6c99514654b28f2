"""The first pass over a load's input. It validates and summarises each source before anything is stored."""

import functools
import hashlib
import json
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, cast

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import batch_passages
from sensegraph.loader.dates import DateOrder, find_date_order, is_ambiguous_date
from sensegraph.loader.ingest.spooling import PassageSpool, serialize_batch
from sensegraph.loader.storage.passage_table import hash_passage, normalize_content
lazy from sensegraph.loader.pretokenized import list_given_annotations

type PassageReader = Callable[[Path], Iterable[Passage]]
type PassageFactory = Callable[[], Iterable[Passage]]

_SAMPLE_PASSAGES_PER_BATCH = 8
_SAMPLE_PASSAGE_CHARS = 300
_MAX_SAMPLE_SIZE = 64


@dataclass
class SourceSummary:
    """The result of scanning a source.

    `digest` covers everything that is stored. `content_digest` covers the text without whitespace, and is
    "" if ids or dates distinguish the passages. `content_size` is the byte count of that text.
    `member_names` are the passages' distinct `source` values.
    `date_order` is the order of day and month that the dates imply, and `ambiguous_date` one that needs it.
    `given_annotations` are those that pretokenized passages have.
    """

    digest: str = ""
    content_digest: str = ""
    content_size: int = 0
    char_count: int = 0
    targets: set[tuple[str, str]] = field(default_factory=set)
    member_names: set[str] = field(default_factory=set)
    date_order: DateOrder | None = None
    ambiguous_date: str | None = None
    sample_texts: list[str] = field(default_factory=list)
    text_field: str | None = None
    given_annotations: set[str] = field(default_factory=set)


class Source(NamedTuple):
    """A file or stream. Each call of `read_passages` iterates from the start.

    `name` is the stored name, and `original_name` the one that the passages have when they are read.
    """

    name: str
    original_name: str
    is_file: bool
    read_passages: PassageFactory
    summary: SourceSummary

    def get_stored_name(self, member_name: str) -> str:
        """Map a passage's `source`, such as "texts.zip/a.txt", to its stored name."""
        return self.name + member_name.removeprefix(self.original_name)


class ScannedFile(NamedTuple):
    """`serialized_batches` has all the passages of the file, or none."""

    source: Source
    serialized_batches: list[bytes]


class _BatchBuffer:
    """Serialises batches, and discards all of them once they exceed `max_bytes`."""

    def __init__(self, max_bytes: int) -> None:
        self._free_bytes = max_bytes
        self.serialized_batches: list[bytes] = []

    def add_batch(self, batch: list[Passage]) -> None:
        if self._free_bytes > 0:
            self.serialized_batches.append(serialize_batch(batch))
            self._free_bytes -= len(self.serialized_batches[-1])
        if self._free_bytes <= 0:
            self.serialized_batches.clear()


class _TextFieldRecorder:
    """Iterates over passages, and records the text field that their generator returns."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self._passages = passages
        self.text_field: str | None = None

    def __iter__(self) -> Iterator[Passage]:
        self.text_field = yield from cast("Generator[Passage, None, str | None]", self._passages)


def get_source_name(path: Path) -> str:
    """Return the name under which the file `path` is stored."""
    return str(path.resolve()).encode(errors="backslashreplace").decode()  # A path need not be UTF-8.


def scan_files(
    files: Sequence[Path], reader: PassageReader, max_retained_bytes: int = 0
) -> list[ScannedFile]:
    """Scan `files`, and retain the passages of those that fit into `max_retained_bytes` together."""
    scanned_files = []
    for path in files:
        buffer = _BatchBuffer(max_retained_bytes)
        summary = _summarize_passages(reader(path), str(path), buffer.add_batch)
        source = Source(get_source_name(path), str(path), True, functools.partial(reader, path), summary)
        scanned_files.append(ScannedFile(source, buffer.serialized_batches))
        max_retained_bytes -= sum(map(len, buffer.serialized_batches))
    return scanned_files


def spool_files(scanned_files: Iterable[ScannedFile]) -> list[Source]:
    """Return the sources. Those with retained passages read them from a spool, and not from their file."""
    spool = PassageSpool()
    return [
        source._replace(read_passages=spool.add_batches(batches)) if batches else source
        for source, batches in scanned_files
    ]


def scan_stream(name: str, original_name: str, passages: Iterable[Passage]) -> Source:
    """Scan a stream. It can be read only once, so it is spooled."""
    recorder = _TextFieldRecorder(passages)
    read_passages = PassageSpool().add_batches(map(serialize_batch, batch_passages(recorder)))
    summary = replace(_summarize_passages(read_passages(), original_name), text_field=recorder.text_field)
    return Source(name, original_name, False, read_passages, summary)


def hash_partial_prefixes(source: Source, content_sizes: Iterable[int]) -> Iterator[str]:
    """Yield the `content_digest` of each prefix that has one of `content_sizes` and ends inside a passage."""
    remaining_sizes = sorted(set(content_sizes), reverse=True)
    hasher, start = hashlib.sha256(), 0
    for passage in source.read_passages():
        if not remaining_sizes:
            return
        content = normalize_content(passage.text)
        end = start + len(content)
        while remaining_sizes and remaining_sizes[-1] <= end:
            if (size := remaining_sizes.pop()) < end:
                prefix_hasher = hasher.copy()
                prefix_hasher.update(content[: size - start])
                yield prefix_hasher.hexdigest()
        hasher.update(content)
        start = end


def _summarize_passages(
    passages: Iterable[Passage],
    original_name: str,
    on_batch: Callable[[list[Passage]], None] = lambda _: None,
) -> SourceSummary:
    summary = SourceSummary()
    hasher, content_hasher = hashlib.sha256(), hashlib.sha256()
    is_plain_text = True
    recorder = _TextFieldRecorder(passages)
    for batch in batch_passages(recorder):
        text = "\n".join([passage.text for passage in batch])
        hasher.update(
            f"{text}\0{_serialize_passage_fields(batch, original_name)}".encode(errors="surrogatepass")
        )
        if is_plain_text := is_plain_text and not any(passage.is_record or passage.date for passage in batch):
            content_hasher.update(content := normalize_content(text))
            summary.content_size += len(content)
        summary.char_count += len(text)
        _summarize_batch(summary, batch)
        on_batch(batch)
    summary.digest = hasher.hexdigest()
    summary.content_digest = (
        content_hasher.hexdigest() if is_plain_text and len(summary.member_names) == 1 else ""
    )
    summary.text_field = recorder.text_field
    return summary


def _serialize_passage_fields(batch: list[Passage], original_name: str) -> str:
    """Serialise the stored fields of `batch` except its text. It does not depend on the working directory."""
    rows = [
        (
            passage.source.removeprefix(original_name),
            passage.id,
            passage.offset,
            passage.genre,
            passage.date,
            passage.metadata,
        )
        for passage in batch
    ]
    annotations = [hash_passage(passage) for passage in batch if passage.target or passage.tokens]
    return json.dumps([rows, annotations])


def _summarize_batch(summary: SourceSummary, batch: list[Passage]) -> None:
    summary.member_names.update({passage.source for passage in batch})
    summary.targets.update(
        {(passage.target.lemma, passage.target.pos) for passage in batch if passage.target}
    )
    if batch[0].tokens is not None:
        summary.given_annotations |= list_given_annotations(batch)
    if summary.date_order is None:
        dates = dict.fromkeys([passage.date for passage in batch if passage.date])
        summary.date_order = find_date_order(dates)
        summary.ambiguous_date = summary.ambiguous_date or next(filter(is_ambiguous_date, dates), None)
    if len(summary.sample_texts) < _MAX_SAMPLE_SIZE:
        step = len(batch) // _SAMPLE_PASSAGES_PER_BATCH + 1
        summary.sample_texts += [_build_sample_text(passage) for passage in batch[::step]]


def _build_sample_text(passage: Passage) -> str:
    """Pretokenized input is joined with spaces, since it would otherwise be rejected as unsegmented."""
    if passage.tokens is None:
        return passage.text[:_SAMPLE_PASSAGE_CHARS]
    return " ".join(passage.text[token.start : token.end] for token in passage.tokens)[:_SAMPLE_PASSAGE_CHARS]

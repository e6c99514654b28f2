"""The difference between a source and its stored version."""

import functools
import hashlib
import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import Origin
from sensegraph.loader.dates import DateOrder, parse_date
from sensegraph.loader.ingest.scanning import Source
from sensegraph.loader.storage.passage_table import hash_passage

#: The fields that `--metadata` specified, by stored file name.
type FileMetadata = Mapping[str, Mapping[str, str]]
#: The key in FileMetadata of the fields that `--field` specified for every file of a source. It is stored.
ALL_FILES = ""


class PassageAddress(NamedTuple):
    block_id: int
    passage_index: int


class StoredPassage(NamedTuple):
    address: PassageAddress
    exact_hash: int
    origin: Origin


#: The new origin of each changed passage, or None to remove it.
type PassageEdits = dict[PassageAddress, Origin | None]


@dataclass
class SourceDelta:
    """A source to store. `retained_hashes` counts the passages that its stored version already has."""

    source: Source
    source_id: int
    file_metadata: FileMetadata
    date_order: DateOrder | None
    retained_hashes: Counter[int] = field(default_factory=Counter)

    @property
    def digest(self) -> str:
        """Equal digests mean that loading the source again would change nothing."""
        description = json.dumps(
            [self.source.summary.digest, self.file_metadata, self.date_order], sort_keys=True
        )
        return hashlib.sha256(description.encode()).hexdigest()

    def read_passages(self) -> Iterator[Passage]:
        """Yield all passages as they are stored: with full source names, ISO dates and file metadata."""
        get_stored_name = functools.cache(self.source.get_stored_name)
        common_fields = self.file_metadata.get(ALL_FILES)
        for passage in self.source.read_passages():
            name = get_stored_name(passage.source)
            date = passage.date and parse_date(passage.date, self.date_order)
            passage = passage._replace(source=name, source_id=self.source_id, date=date)
            if common_fields:
                passage = add_file_metadata(passage, common_fields)
            yield (
                add_file_metadata(passage, self.file_metadata[name])
                if name in self.file_metadata
                else passage
            )

    def read_new_passages(self) -> Iterator[Passage]:
        remaining_counts = self.retained_hashes.copy()
        for passage in self.read_passages():
            if remaining_counts and remaining_counts[exact_hash := hash_passage(passage)]:
                remaining_counts[exact_hash] -= 1
            else:
                yield passage

    def compare_with_stored(self, stored_passages: Iterable[StoredPassage]) -> PassageEdits:
        """Return the edits of the stored version. An unchanged passage keeps its occurrence ids."""
        unmatched_by_hash: defaultdict[int, deque[StoredPassage]] = defaultdict(deque)
        for stored_passage in stored_passages:
            unmatched_by_hash[stored_passage.exact_hash].append(stored_passage)
        edits: PassageEdits = {}
        for passage in self.read_passages():
            if candidates := unmatched_by_hash.get(hash_passage(passage)):
                stored_passage = candidates.popleft()
                self.retained_hashes[stored_passage.exact_hash] += 1
                if (origin := Origin.from_passage(passage)) != stored_passage.origin:
                    edits[stored_passage.address] = origin
        return edits | {
            stored_passage.address: None
            for candidates in unmatched_by_hash.values()
            for stored_passage in candidates
        }


def add_file_metadata[T: (Passage, Origin)](passage: T, fields: Mapping[str, str]) -> T:
    """Add the `fields` of a passage's file. They take precedence over the passage's own."""
    return passage._replace(
        genre=fields.get("genre", passage.genre),
        date=fields.get("date", passage.date),
        metadata={**passage.metadata, **fields},
    )

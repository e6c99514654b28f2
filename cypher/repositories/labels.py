"""The history of a word's labels: the retired ones, their successors, and the senses that they labelled."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.labels import LabelHistory, RetiredLabel, SenseChanges
from sensegraph.core.senses import Community, Sense, Word
from sensegraph.cypher.repositories.senses import OCCURRENCE_DTYPE, parse_successors
from sensegraph.cypher.store import Store
lazy from sensegraph.utils.serialization import pack_fields, unpack_fields


class FormerLabelOwner(NamedTuple):
    """A word that has left the vocabulary. `is_retired` describes the label by which it was found."""

    key: str
    name: str
    is_legacy: bool
    is_retired: bool


def read_snapshots(store: Store, keys: Iterable[str]) -> dict[str, list[list[Sense]]]:
    """Return `LabelHistory.snapshots` for those of the words that have any."""
    rows = store.read_records("labels.read_snapshots", keys=list(keys))
    return {key: _parse_snapshots(key, data) for key, data in rows}


def read_former_words(store: Store) -> Iterator[tuple[Word, list[list[Sense]]]]:
    """Yield each word that has left the vocabulary and still has senses, with its snapshots."""
    for key, retired, successors, data, rows in store.read_records("labels.read_former_words"):
        senses = [
            _parse_sense(key, row[:-1], np.frombuffer(row[-1] or b"", OCCURRENCE_DTYPE)) for row in rows
        ]
        word = Word(key, key, 0, None, None, parse_successors(retired, successors), senses)
        yield word, _parse_snapshots(key, data) if data else []


def find_word_with_label(store: Store, label: str) -> str | None:
    """Return the key of the word that has the current or retired `label`. This scans all words."""
    return next((row["key"] for row in store.read_records("labels.find_word", label=label)), None)


def find_former_word_with_label(store: Store, label: str) -> FormerLabelOwner | None:
    rows = store.read_records("labels.find_former_word", label=label)
    return next(itertools.starmap(FormerLabelOwner, rows), None)


def read_pending_changes(store: Store, generation: int) -> SenseChanges:
    """Return what publishing `generation` will change, with the most frequent words first."""
    changes = SenseChanges()
    for old_labels, new_labels, old_retired, *history in store.read_records(
        "labels.read_pending_changes", generation=generation
    ):
        successors = parse_successors(*history)
        ended = [RetiredLabel(label, successors[label]) for label in old_labels if label in successors]
        source_counts = Counter(itertools.chain(old_labels, *(retired.successors for retired in ended)))
        changes.new += [
            label for label in new_labels if not source_counts[label] and label not in old_retired
        ]
        changes.returned += filter(set(old_retired).__contains__, new_labels)
        for retired in ended:
            match retired.successors:
                case []:
                    changes.gone.append(retired.label)
                case [successor]:
                    (changes.merged if source_counts[successor] > 1 else changes.replaced).append(retired)
                case _:
                    changes.split.append(retired)
    return changes


def build_history_properties(history: LabelHistory) -> dict[str, Any]:
    """Return the properties of a word that become its history when the pending generation is published."""
    return {
        "draft_retired": list(history.successors),
        "draft_successors": list(map(" ".join, history.successors.values())),
        "draft_snapshots": _serialize_snapshots(history.snapshots) if history.snapshots else None,
    }


def _serialize_snapshots(snapshots: list[list[Sense]]) -> bytes:
    senses = list(itertools.chain(*snapshots))
    ids = np.concatenate([np.sort(sense.occurrences) for sense in senses]).astype(OCCURRENCE_DTYPE)
    return pack_fields(
        senses=[
            [sense.label, sense.pos, sense.level, sense.share, sense.is_encoded, sense.community.keywords]
            for sense in senses
        ],
        sense_counts=list(map(len, snapshots)),
        sample_sizes=[len(sense.occurrences) for sense in senses],
        id_deltas=np.diff(ids, prepend=0),
    )


def _parse_snapshots(key: str, data: bytes) -> list[list[Sense]]:
    fields = unpack_fields(data)
    samples = np.split(fields["id_deltas"].cumsum(), np.cumsum(fields["sample_sizes"])[:-1])
    senses = (_parse_sense(key, row, ids) for row, ids in zip(fields["senses"], samples, strict=True))
    return [list(itertools.islice(senses, sense_count)) for sense_count in fields["sense_counts"]]


def _parse_sense(key: str, row: list[Any], occurrence_ids: NDArray[np.int64]) -> Sense:
    label, pos, level, share, is_encoded, keywords = row
    return Sense(
        key, pos, level, share, Community(keywords), occurrence_ids, label=label, is_encoded=is_encoded
    )

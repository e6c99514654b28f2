"""Stable sense labels: a label stays with its sense, and is never given to another."""

import itertools
import string
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sensegraph.analysis.senses.alignment import (
    Alignment,
    ContextComparer,
    align_by_members,
    align_by_occurrences,
    get_keywords,
)
from sensegraph.core.labels import LabelHistory, LabelParts, format_label_prefix, parse_label
from sensegraph.core.records import Level
from sensegraph.core.senses import Sense, Word

# For each part of speech and level. The label of a sense in an older snapshot stays retired.
_MAX_SNAPSHOT_COUNT = 8

type _Category = tuple[str, Level | None]


class MatchingEvidence(NamedTuple):
    """`members` has the word keys of the stored link communities, by community id."""

    members: Mapping[int, list[str]] = frozendict()
    compare_contexts: ContextComparer | None = None


class LabelFactory:
    """Creates labels of one word that are not among `used_labels`."""

    def __init__(self, word_name: str, used_labels: Iterable[str]) -> None:
        self._prefix = format_label_prefix(word_name)
        self._used_labels = set(used_labels)
        self._max_numbers: Counter[str] = Counter()
        for parts in filter(None, map(parse_label, self._used_labels)):
            self._max_numbers[parts.pos] = max(self._max_numbers[parts.pos], parts.number)

    def create_coarse_label(self, pos: str) -> str:
        self._max_numbers[pos] += 1
        return str(LabelParts(self._prefix, pos, self._max_numbers[pos]))

    def create_fine_label(self, parent_label: str) -> str:
        candidates = (parent_label + letters for letters in _generate_letters())
        label = next(label for label in candidates if label not in self._used_labels)
        self._used_labels.add(label)
        return label


def assign_labels(
    word: Word,
    new_senses: Sequence[Sense],
    snapshots: Sequence[list[Sense]],
    evidence: MatchingEvidence,
    inherit_labels: bool = True,
) -> LabelHistory | None:
    """Label `new_senses`, which replace `word.senses`. Returns the word's history, or None if unchanged.

    A sense that already has a label keeps it, even a retired one. Any other inherits the label of the current
    or retired sense that it continues, unless `inherit_labels` is false, or else gets an unused label.
    """
    new_categories = _group_by_category(new_senses)
    old_categories = _group_by_category(word.senses)
    successors: dict[Sense, list[Sense]] = {}
    for category, old_senses in old_categories.items():
        if category in new_categories:
            alignment = _align_senses(old_senses, new_categories[category], evidence)
            if inherit_labels:
                _inherit_labels(alignment, {sense.label for sense in old_senses}, new_senses)
            successors |= alignment.successors
        else:
            successors |= _trace_to_other_categories(old_senses, new_senses)
    if inherit_labels:
        _restore_labels(snapshots, word.retired_labels, new_categories, evidence)
    _create_labels(word, new_senses)
    return _update_history(word, {sense.label for sense in new_senses}, successors, snapshots)


def _group_by_category(senses: Iterable[Sense]) -> dict[_Category, list[Sense]]:
    categories = defaultdict(list)
    for sense in senses:
        categories[sense.pos, sense.level].append(sense)
    return dict(categories)


def _align_senses(old_senses: list[Sense], new_senses: list[Sense], evidence: MatchingEvidence) -> Alignment:
    if new_senses[0].level:
        return align_by_occurrences(old_senses, new_senses, evidence.compare_contexts)
    # A sense without a level is a link community, which is defined by its members and not by occurrences.
    stored_members = {sense: evidence.members[sense.community.id] for sense in old_senses}
    return align_by_members(
        old_senses, new_senses, lambda sense: stored_members.get(sense, sense.community.members)
    )


def _trace_to_other_categories(
    old_senses: list[Sense], new_senses: Sequence[Sense]
) -> dict[Sense, list[Sense]]:
    """Return the successors of senses whose level no longer exists, as after a change to or from `links`."""
    pos, level = old_senses[0].pos, old_senses[0].level
    candidates = [
        sense
        for sense in new_senses
        if (sense.level is None or (level is None and sense.level == "coarse"))
        or (sense.level == level and "" in (pos, sense.pos))
    ]
    return align_by_occurrences(old_senses, candidates).successors if candidates else {}


def _inherit_labels(alignment: Alignment, labels: Collection[str], new_senses: Sequence[Sense]) -> None:
    """Pass on those of `labels` that no sense of `new_senses` has yet."""
    assigned_labels = {sense.label for sense in new_senses}
    for old_sense, new_sense in alignment.matches.items():
        if not new_sense.label and old_sense.label in labels and old_sense.label not in assigned_labels:
            new_sense.label = old_sense.label


def _restore_labels(
    snapshots: Sequence[list[Sense]],
    retired_labels: Collection[str],
    new_categories: Mapping[_Category, list[Sense]],
    evidence: MatchingEvidence,
) -> None:
    """Give each sense that returns its retired label. A snapshot has keywords, but no members."""
    for snapshot in snapshots:
        new_senses = new_categories.get((snapshot[0].pos, snapshot[0].level), [])
        if all(sense.label for sense in new_senses):
            continue
        if snapshot[0].level:
            alignment = align_by_occurrences(snapshot, new_senses, evidence.compare_contexts)
        else:
            alignment = align_by_members(snapshot, new_senses, get_keywords)
        _inherit_labels(alignment, retired_labels, new_senses)


def _create_labels(word: Word, new_senses: Sequence[Sense]) -> None:
    """Number coarse senses within their part of speech, and add a letter to its parent's for a fine one."""
    unlabelled_senses = [sense for sense in new_senses if not sense.label]
    if not unlabelled_senses:
        return
    used_labels = {*word.retired_labels, *(sense.label for sense in (*word.senses, *new_senses))}
    factory = LabelFactory(word.name, used_labels)
    for sense in sorted(
        unlabelled_senses, key=lambda sense: (bool(sense.parent), sense.is_name, -sense.share)
    ):
        sense.label = (
            factory.create_fine_label(sense.parent.label)
            if sense.parent
            else factory.create_coarse_label(sense.pos)
        )


def _generate_letters() -> Iterator[str]:
    """Yield a to z, and then aa, ab and so on."""
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_lowercase, repeat=length))


def _update_history(
    word: Word,
    current_labels: set[str],
    successors: Mapping[Sense, list[Sense]],
    snapshots: Sequence[list[Sense]],
) -> LabelHistory | None:
    ended_senses = [sense for sense in word.senses if sense.label not in current_labels]
    if not ended_senses and current_labels.isdisjoint(word.retired_labels):
        return None
    newly_retired = {
        sense.label: [successor.label for successor in successors.get(sense, [])] for sense in ended_senses
    }
    # A successor that is now retired is replaced by its own, so that successors are always current.
    retired = {
        label: list(dict.fromkeys(new for old in old_successors for new in newly_retired.get(old, [old])))
        for label, old_successors in word.retired_labels.items()
        if label not in current_labels
    } | newly_retired
    candidates = [*_group_by_category(word.senses).values(), *snapshots]
    return LabelHistory(retired, list(_select_snapshots(candidates, set(retired))))


def _select_snapshots(snapshots: Iterable[list[Sense]], retired_labels: set[str]) -> Iterator[list[Sense]]:
    """Yield the newest snapshot that has each of `retired_labels`, which are removed from that set."""
    counts: Counter[_Category] = Counter()
    for snapshot in snapshots:
        category = snapshot[0].pos, snapshot[0].level
        labels = {sense.label for sense in snapshot}
        if labels & retired_labels and counts[category] < _MAX_SNAPSHOT_COUNT:
            counts[category] += 1
            retired_labels -= labels
            yield snapshot

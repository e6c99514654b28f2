"""Selecting the examples of senses: typical occurrences in good sentences that differ from each other."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sensegraph.core.collocations import Usages
from sensegraph.core.entries import Example
from sensegraph.core.senses import Sense
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.entries.usages import find_usage_rows
from sensegraph.graph.occurrences import read_examples

# The least typical occurrence of a sense keeps exp(-_TYPICALITY_WEIGHT) of its sentence's score.
_TYPICALITY_WEIGHT = 1.2
_COLLOCATION_BONUS = 1.25
_MAX_WORD_OVERLAP = 0.5
# Each round reads the replacements of the examples that resembled an earlier one.
_MAX_ROUND_COUNT = 3
_WORD_PATTERN = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d]+")


def select_examples(
    store: Store, metadata: GraphMetadata, senses: Sequence[Sense], usages: Usages, example_count: int
) -> list[list[Example]]:
    """Return `example_count` examples of each sense that has so many occurrences, best first."""
    rankings = [rank_occurrences(sense, usages) for sense in senses]
    selections: list[list[Example]] = [[] for _ in senses]
    duplicates: list[list[Example]] = [[] for _ in senses]
    for _ in range(_MAX_ROUND_COUNT):
        candidate_ids = [
            ranking[len(selected) + len(rejected) : len(rejected) + example_count]
            for ranking, selected, rejected in zip(rankings, selections, duplicates, strict=True)
        ]
        examples = read_examples(
            store, metadata, (key for ids in candidate_ids for key in ids), as_sentences=True
        )
        for ids, selected, rejected in zip(candidate_ids, selections, duplicates, strict=True):
            for example in map(examples.__getitem__, ids):
                is_duplicate = any(_compute_overlap(example, other) > _MAX_WORD_OVERLAP for other in selected)
                (rejected if is_duplicate else selected).append(example)
    return [
        _drop_repeated_texts(selected + rejected)[:example_count]
        for selected, rejected in zip(selections, duplicates, strict=True)
    ]


def rank_occurrences(sense: Sense, usages: Usages) -> list[int]:
    """Return the ids of the sense's occurrences, best example first. Those without a usage come last."""
    rows = find_usage_rows(usages, sense)
    slots = usages.slots[rows]
    counts = np.bincount(slots.ravel() + 1, minlength=1)
    counts[0] = 0
    has_collocation = (counts[slots + 1] > 1).any(axis=1)
    typicality = np.exp(-_TYPICALITY_WEIGHT * np.arange(len(rows)) / max(len(rows), 1))
    scores = usages.scores[rows] * typicality * np.where(has_collocation, _COLLOCATION_BONUS, 1)
    ranked_ids = usages.ids[rows[np.argsort(-scores, kind="stable")]]
    return [*ranked_ids.tolist(), *sense.occurrences[~np.isin(sense.occurrences, ranked_ids)].tolist()]


def _compute_overlap(first: Example, second: Example) -> float:
    """Return the Jaccard similarity of the examples' words."""
    first_words, second_words = _collect_words(first.text), _collect_words(second.text)
    return len(first_words & second_words) / max(len(first_words | second_words), 1)


@lru_cache(maxsize=1024)
def _collect_words(text: str) -> frozenset[str]:
    return frozenset(_WORD_PATTERN.findall(text.casefold()))


def _drop_repeated_texts(examples: list[Example]) -> list[Example]:
    examples_by_text: dict[str, Example] = {}
    for example in examples:
        examples_by_text.setdefault(example.text, example)
    return list(examples_by_text.values())

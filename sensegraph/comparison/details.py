"""The evidence for a named word: its senses' earliest and latest examples, and each group's collocations."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.change.proportions import compute_keyness
from sensegraph.comparison.groups import Grouping
from sensegraph.comparison.results import DatedExample, WordComparison
from sensegraph.comparison.samples import WordSample
from sensegraph.core.collocations import Usages
from sensegraph.core.entries import Collocation
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.entries.collocations import find_collocations
from sensegraph.entries.usages import read_word_usages
from sensegraph.graph.occurrences import read_examples

# G² at p = 0.05, with one degree of freedom.
_MIN_KEYNESS = 3.84
_MAX_COLLOCATION_COUNT = 8
# A frequent word belongs to hundreds of link communities.
_MAX_ILLUSTRATED_SENSE_COUNT = 25


def add_examples(
    store: Store, metadata: GraphMetadata, grouping: Grouping, sample: WordSample, result: WordComparison
) -> None:
    """Set `earliest` and `latest` of each sense that has a dated occurrence."""
    ids = sample.rows["id"]
    dates = np.array([grouping.dates[run] for run in grouping.documents.find_runs(ids).tolist()], str)
    order = np.argsort(dates, kind="stable")
    order = order[dates[order] != ""]
    extreme_rows = {
        index: rows[[0, -1]].tolist()
        for index in range(min(len(result.senses), _MAX_ILLUSTRATED_SENSE_COUNT))
        if len(rows := order[sample.rows["sense"][order] == index])
    }
    example_ids = (ids[row] for rows in extreme_rows.values() for row in rows)
    examples = read_examples(store, metadata, example_ids, as_sentences=True)
    for index, rows in extreme_rows.items():
        sense = result.senses[index]
        sense.earliest, sense.latest = (
            DatedExample(**vars(examples[int(ids[row])]), date=str(dates[row])) for row in rows
        )


def find_group_collocations(
    store: Store, metadata: GraphMetadata, grouping: Grouping, sample: WordSample
) -> dict[str, list[Collocation]]:
    """Return the collocations that each group has in significantly more documents than the others do."""
    if not len(sample.rows):
        return {}
    whole_sense = replace(sample.word.senses[0], occurrences=sample.rows["id"])
    usages = read_word_usages(store, metadata, [whole_sense])
    usages = usages.select_rows(np.isin(usages.ids, sample.rows["id"]))
    if not usages.collocates:
        return {}
    order = np.argsort(sample.rows["id"])
    rows = sample.rows[order[sample.rows["id"][order].searchsorted(usages.ids)]]
    is_key = _build_key_mask(usages, rows["group"], rows["document"], len(grouping.groups))
    key_usages = usages._replace(
        slots=np.where(is_key[rows["group"][:, None], usages.slots], usages.slots, -1)
    )
    group_senses = {
        group.name: replace(whole_sense, occurrences=usages.ids[mask], share=float(mask.mean()))
        for index, group in enumerate(grouping.groups)
        if (mask := rows["group"] == index).any()
    }
    collocations = find_collocations(store, metadata, sample.word, list(group_senses.values()), key_usages)
    return {
        name: sorted(items, key=lambda item: -item.count)[:_MAX_COLLOCATION_COUNT]
        for name, items in zip(group_senses, collocations, strict=True)
    }


def _build_key_mask(
    usages: Usages, group_ids: NDArray[np.int64], document_ids: NDArray[np.int64], group_count: int
) -> NDArray[np.bool]:
    """Return which collocates mark each group. A group of several documents counts one once in each."""
    document_counts = np.array([len(set(document_ids[group_ids == group])) for group in range(group_count)])
    unit_ids = np.where(document_counts[group_ids] > 1, document_ids, -1 - np.arange(len(group_ids)))
    rows, columns = np.nonzero(usages.slots >= 0)
    triples = np.unique([group_ids[rows], usages.slots[rows, columns], unit_ids[rows]], axis=1)
    counts = np.zeros((group_count, len(usages.collocates)), np.int64)
    np.add.at(counts, (triples[0], triples[1]), 1)
    totals = np.bincount(triples[0], minlength=group_count)
    return (compute_keyness(counts, totals) >= _MIN_KEYNESS) & (counts > 1)

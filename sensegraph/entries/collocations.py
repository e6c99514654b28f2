"""The collocations of senses, counted on their sampled occurrences and ranked by logDice."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.collocations import Collocate, Relation, Usages
from sensegraph.core.entries import Collocation
from sensegraph.core.senses import Sense, Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import read_oov_counts
from sensegraph.cypher.repositories.words import read_word_counts
from sensegraph.cypher.store import Store
from sensegraph.entries.usages import find_usage_rows
from sensegraph.loader.languages import get_orthography, get_stopwords
from sensegraph.loader.vocabulary import get_key_function

_MIN_COUNT = 2
_MAX_COUNT_PER_RELATION = 6
# Almost any verb is followed by "in" or "by" a few times, so a particle must reach one of these.
_MIN_PARTICLE_LOG_DICE, _MIN_PARTICLE_PROPORTION = 6.5, 0.2
_RELATION_RANKS = {relation: rank for rank, relation in enumerate(get_args(Relation.__value__))}
# These adverbs qualify a clause, and not the word next to them.
_ENGLISH_CLAUSE_ADVERB_TEXT = """
not never also too so as only just even then now still already yet again here there thus however therefore
always often sometimes later once ever perhaps instead about first when where how
"""
_ENGLISH_CLAUSE_ADVERBS = frozenset(_ENGLISH_CLAUSE_ADVERB_TEXT.split())

#: A collocate's display name and its count in the corpus.
type _Frequency = tuple[str, int]


def find_collocations(
    store: Store, metadata: GraphMetadata, word: Word, senses: Sequence[Sense], usages: Usages
) -> list[list[Collocation]]:
    """Return the collocations of each sense, by relation and then by descending logDice."""
    stopwords = {
        *metadata.stopwords,
        *(() if metadata.replaces_builtin_stopwords else get_stopwords(metadata.language)),
    }
    if metadata.language == "en":
        stopwords |= _ENGLISH_CLAUSE_ADVERBS
    row_sets = [find_usage_rows(usages, sense) for sense in senses]
    counters = [_count_collocates(usages, rows, stopwords) for rows in row_sets]
    frequencies = _read_frequencies(store, metadata, set(itertools.chain(*counters)))
    return [
        _rank_collocations(counter, len(rows), sense.share * word.count, frequencies, metadata.language)
        for sense, rows, counter in zip(senses, row_sets, counters, strict=True)
    ]


def compute_log_dice(count: int, sample_size: int, sense_count: float, collocate_count: int) -> float:
    """Return 14 + log2 of the Dice coefficient, for a pair with `count` occurrences in the sense's sample.

    The first occurrence is what selected the pair, so only the others are scaled up to the corpus.
    """
    sense_count = max(sense_count, sample_size)
    collocate_count = max(collocate_count, count)
    pair_count = min(1 + (count - 1) * sense_count / sample_size, collocate_count)
    return 14 + math.log2(2 * pair_count / (sense_count + collocate_count))


def _count_collocates(
    usages: Usages, rows: NDArray[np.int64], stopwords: Collection[str]
) -> dict[Collocate, int]:
    """Collocates that differ only in capitalisation count as the most frequent one."""
    slots = usages.slots[rows]
    counts: Counter[Collocate] = Counter()
    representatives: dict[Collocate, Collocate] = {}
    for collocate_id, count in Counter(slots[slots >= 0].tolist()).most_common():
        collocate = usages.collocates[collocate_id]
        if _is_particle(collocate) or collocate.lemma not in stopwords:
            key = collocate._replace(form=collocate.form.lower() or collocate.lemma)
            counts[representatives.setdefault(key, collocate)] += count
    return {collocate: count for collocate, count in counts.items() if count >= _MIN_COUNT}


def _is_particle(collocate: Collocate) -> bool:
    """Whether the collocate is itself the preposition, as in "depend on"."""
    return collocate.relation == "preposition" and not collocate.link


def _read_frequencies(
    store: Store, metadata: GraphMetadata, collocates: set[Collocate]
) -> dict[Collocate, _Frequency]:
    """A particle is counted outside the vocabulary, although "down" or "back" is also a word of it."""
    to_key = get_key_function(metadata.is_jurgens_preset)
    words = read_word_counts(store, {to_key(collocate.lemma) for collocate in collocates})
    frequencies = {
        collocate: words[key]
        for collocate in collocates
        if (key := to_key(collocate.lemma)) in words and not _is_particle(collocate)
    }
    others = collocates - frequencies.keys()
    counts = read_oov_counts(store, {collocate.lemma for collocate in others})
    return frequencies | {collocate: (collocate.lemma, counts[collocate.lemma]) for collocate in others}


def _rank_collocations(
    counts: Mapping[Collocate, int],
    sample_size: int,
    sense_count: float,
    frequencies: Mapping[Collocate, _Frequency],
    language_code: str,
) -> list[Collocation]:
    collocations = []
    for collocate, count in counts.items():
        name, collocate_count = frequencies[collocate]
        name = collocate.form or get_orthography(language_code).format_headword(name, _get_pos(collocate))
        parts = (name, collocate.link, "~") if collocate.is_before else ("~", collocate.link, name)
        log_dice = round(compute_log_dice(count, sample_size, sense_count, collocate_count), 2)
        if (
            _is_particle(collocate)
            and log_dice < _MIN_PARTICLE_LOG_DICE
            and count < _MIN_PARTICLE_PROPORTION * sample_size
        ):
            continue
        collocations.append(
            Collocation(collocate.relation, name, " ".join(filter(None, parts)), count, log_dice)
        )
    collocations.sort(key=lambda item: (_RELATION_RANKS[item.relation], -item.log_dice, item.pattern))
    return [
        collocation
        for _, group in itertools.groupby(collocations, lambda item: item.relation)
        for collocation in itertools.islice(group, _MAX_COUNT_PER_RELATION)
    ]


def _get_pos(collocate: Collocate) -> str:
    """Return "n" for a relation whose collocate is a noun, which German capitalises, and otherwise "v"."""
    return "n" if collocate.relation in ("compound", "modifies", "noun") else "v"

"""Selecting more occurrences from the groups in which the stored samples of words are too small."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.comparison.groups import Grouping
from sensegraph.comparison.samples import WordSample
from sensegraph.core.occurrences import pack_occurrence_ids, unpack_occurrence_ids
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import find_blocks_with_word
from sensegraph.cypher.store import Store
from sensegraph.graph.blocks import read_corpus_tokens
from sensegraph.loader.tokens import WORD_POS, TokenSequence, TokenType
from sensegraph.loader.vocabulary import get_key_function
from sensegraph.utils.ragged import group_indices

#: `word` indexes the samples, `pos` is that of a lexeme of the word, and `priority` is a random number that
#: the tokens of a context share, so that one pass of the encoder serves several words.
CANDIDATE_DTYPE = np.dtype(
    [
        ("id", np.int64),
        ("word", np.int64),
        ("group", np.int64),
        ("pos", "U1"),
        ("is_name", np.bool),
        ("priority", np.float64),
    ]
)

# Blocks are read in random order, at first this many of each group, so that a sample spans its group.
_INITIAL_BLOCK_COUNT = 12
_OVERSAMPLING_FACTOR = 2

type Candidates = NDArray[np.void]


def select_occurrences(
    store: Store,
    metadata: GraphMetadata,
    grouping: Grouping,
    samples: Sequence[WordSample],
    quotas: NDArray[np.int64],
    max_context_count: int,
) -> Candidates:
    """Return up to `quotas[word, group]` random occurrences that `samples` lack, by ascending id.

    They are in at most `max_context_count` contexts, which the groups share equally.
    """
    finder = _CandidateFinder(metadata, grouping, samples, quotas)
    unread_ids = _list_group_blocks(store, metadata, grouping, samples, quotas)
    context_limit = max_context_count // len(unread_ids)
    candidates = np.zeros(0, CANDIDATE_DTYPE)
    block_count = _INITIAL_BLOCK_COUNT
    while block_ids := sorted({block_id for ids in unread_ids.values() for block_id in ids[:block_count]}):
        block_tokens = zip(block_ids, read_corpus_tokens(store, metadata, block_ids), strict=True)
        candidates = np.concatenate([candidates, *(finder.find_candidates(*item) for item in block_tokens)])
        read_ids = set(block_ids)
        unread_ids = {
            group: [block_id for block_id in ids if block_id not in read_ids]
            for group, ids in unread_ids.items()
            if not _has_enough(candidates[candidates["group"] == group], quotas[:, group], context_limit)
        }
        block_count *= 2
    selection = np.concatenate([candidates[:0], *_apply_limits(candidates, quotas, context_limit)])
    return selection[np.argsort(selection["id"])]


class _CandidateFinder:
    def __init__(
        self,
        metadata: GraphMetadata,
        grouping: Grouping,
        samples: Sequence[WordSample],
        quotas: NDArray[np.int64],
    ) -> None:
        self._grouping = grouping
        self._to_key = get_key_function(metadata.is_jurgens_preset)
        # The extra last column serves the group -1.
        self._is_needed = np.pad(quotas > 0, ((0, 0), (0, 1)))
        self._word_indices = {sample.word.key: index for index, sample in enumerate(samples)}
        self._pos_sets = [{sense.pos for sense in sample.senses} for sample in samples]
        words = (sample.word for sample in samples)
        stored_ids = [sense.occurrences for word in words for sense in (*word.senses, *word.hidden_senses)]
        self._stored_ids = np.append(np.sort(np.concatenate(stored_ids)), np.iinfo(np.int64).max)

    def find_candidates(self, block_id: int, tokens: TokenSequence) -> Candidates:
        types = np.zeros(len(tokens.type_lines), CANDIDATE_DTYPE)
        types["word"] = [self._word_indices.get(self._to_key(lemma), -1) for lemma in tokens.lemmas]
        for type_id in np.flatnonzero(types["word"] >= 0).tolist():
            token_type = TokenType.from_line(tokens.type_lines[type_id])
            pos_set = self._pos_sets[types["word"][type_id]]
            types["is_name"][type_id] = token_type.is_name
            if token_type.pos in pos_set:
                types["pos"][type_id] = token_type.pos
            elif "" not in pos_set or token_type.pos not in WORD_POS:
                types["word"][type_id] = -1
        token_indices = np.flatnonzero(types["word"][tokens.type_ids] >= 0)
        candidates = types[tokens.type_ids[token_indices]]
        candidates["id"] = ids = pack_occurrence_ids(block_id, tokens.positions[token_indices])
        candidates["group"] = self._grouping.find_groups(ids)
        priorities = np.random.default_rng(block_id).random(tokens.context_count)
        candidates["priority"] = priorities[tokens.get_context_indices(token_indices)]
        is_stored = self._stored_ids[self._stored_ids.searchsorted(ids)] == ids
        return candidates[self._is_needed[candidates["word"], candidates["group"]] & ~is_stored]


def _list_group_blocks(
    store: Store,
    metadata: GraphMetadata,
    grouping: Grouping,
    samples: Sequence[WordSample],
    quotas: NDArray[np.int64],
) -> dict[int, list[int]]:
    """Return the shuffled ids of the blocks that may have candidates, for each group with a quota."""
    run_blocks = unpack_occurrence_ids(grouping.documents.starts)[0]
    block_ids = np.random.default_rng(0).permutation(metadata.block_count)
    if len(samples) == 1:
        block_ids = block_ids[np.isin(block_ids, find_blocks_with_word(store, samples[0].word.key))]
    return {
        group: block_ids[np.isin(block_ids, run_blocks[grouping.group_ids == group])].tolist()
        for group in np.flatnonzero(quotas.any(axis=0)).tolist()
    }


def _has_enough(candidates: Candidates, quotas: NDArray[np.int64], context_limit: int) -> bool:
    counts = np.bincount(candidates["word"], minlength=len(quotas))
    context_count = len(np.unique(candidates["priority"]))
    return context_count >= _OVERSAMPLING_FACTOR * context_limit or bool(
        (counts >= _OVERSAMPLING_FACTOR * quotas).all()
    )


def _apply_limits(
    candidates: Candidates, quotas: NDArray[np.int64], context_limit: int
) -> Iterator[Candidates]:
    """Yield the selection of each group: the candidates of lowest priority."""
    for group, indices in group_indices(candidates["group"]):
        rows = np.sort(candidates[indices], order=("word", "priority", "id"))
        ranks = np.arange(len(rows)) - rows["word"].searchsorted(rows["word"])
        rows = rows[ranks < quotas[rows["word"], group]]
        yield rows[np.isin(rows["priority"], np.unique(rows["priority"])[:context_limit])]

"""Finding multiword terms in tokens, and replacing each occurrence by one token."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.blocks import Block
from sensegraph.loader.languages.normalization import fold_case
from sensegraph.loader.terms import Term, build_term_type
from sensegraph.loader.tokens import TokenSequence, TokenType
from sensegraph.utils.cache import BoundedCache
from sensegraph.utils.ragged import gather_ranges
lazy from sensegraph.loader.tokenizer import TokenizedBatch


class TermMatches(NamedTuple):
    """Match m is the term `term_ids[m]`, from the token `starts[m]` up to `ends[m]`. Shapes are (n,)."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    term_ids: NDArray[np.int64]

    def select_rows(self, rows: NDArray[np.int64] | NDArray[np.bool]) -> TermMatches:
        return TermMatches(self.starts[rows], self.ends[rows], self.term_ids[rows])


class TermMatcher:
    """A trie of the terms' patterns, which all tokens traverse at once, one level in each step.

    The leftmost match has precedence, then the longest, then the term that is listed in its base form.
    """

    def __init__(self, terms: Iterable[Term], language_code: str) -> None:
        self.terms = sorted(terms, key=lambda term: (sum(map(len, term.pattern)), term.lemma))
        self._language_code = language_code
        self.lemmas = [term.lemma for term in self.terms]
        self._key_ids: dict[str, int] = {"": 0}  # Id 0 represents every string that is in no pattern.
        self._build_trie()
        self._type_key_cache = BoundedCache(self._encode_type_keys)
        self._type_line_cache = BoundedCache(self._build_type_line)

    def merge_tokens(self, tokens: TokenSequence) -> TokenSequence:
        return self._merge_matches(tokens)[0] if self.terms else tokens

    def merge_block(self, block: Block) -> Block:
        return self._merge_block(block)[0] if self.terms else block

    def merge_batch(self, batch: TokenizedBatch) -> TokenizedBatch:
        """The CoNLL-U row of a term is the concatenation of its words' rows."""
        if not self.terms:
            return batch
        block, offsets = self._merge_block(batch.block)
        row_ranges = itertools.pairwise(offsets.tolist()) if batch.conllu_rows else ()
        return batch._replace(
            block=block,
            target_indices=offsets.searchsorted(batch.target_indices, "right") - 1,
            conllu_rows=[sum(batch.conllu_rows[start:end], ()) for start, end in row_ranges],
        )

    def find_matches(self, tokens: TokenSequence) -> TermMatches:
        """Return the matches that do not overlap, in text order."""
        matches = TermMatches(*map(np.concatenate, zip(*self._traverse_trie(tokens), strict=True)))
        if len(tokens.target_indices):
            matches = matches.select_rows(self._build_target_mask(tokens, matches))
        matches = matches.select_rows(np.lexsort((matches.term_ids, -matches.ends, matches.starts)))
        return matches.select_rows(_select_leftmost(matches.starts, matches.ends))

    def _build_trie(self) -> None:
        """Edge e has the code `node * key_count + key id`, and leads to the child nodes in its row."""
        nodes: dict[tuple[int, tuple[str, ...]], int] = {}
        term_ids_by_node: dict[int, int] = {}
        for term_id, term in enumerate(self.terms):
            for pattern in term.list_patterns():
                node = 0
                for keys in pattern:
                    node = nodes.setdefault((node, keys), len(nodes) + 1)
                term_ids_by_node.setdefault(node, term_id)
        edges = [
            (parent, self._key_ids.setdefault(key, len(self._key_ids)), child)
            for (parent, keys), child in nodes.items()
            for key in keys
        ]
        parents, key_ids, self._children = np.array(sorted(edges), np.int64).reshape(-1, 3).T
        self._edge_codes, offsets = np.unique(parents * len(self._key_ids) + key_ids, return_index=True)
        self._child_offsets = np.append(offsets, len(edges))
        self._is_initial_key = np.bincount(key_ids[parents == 0], minlength=len(self._key_ids)) > 0
        self._node_to_term = np.full(len(nodes) + 1, -1)
        self._node_to_term[list(term_ids_by_node)] = list(term_ids_by_node.values())

    def _encode_type_keys(self, type_line: str) -> int:
        """Return `form key id * key_count + lemma key id`. A key that equals the other is encoded once."""
        form, lemma, _ = type_line.split("\t", 2)
        form_id, lemma_id = self._key_ids.get(fold_case(form), 0), self._key_ids.get(lemma, 0)
        return form_id * len(self._key_ids) + (lemma_id if lemma_id != form_id else 0)

    def _traverse_trie(self, tokens: TokenSequence) -> Iterator[TermMatches]:
        """Yield all matches of each length, overlapping ones included."""
        key_count, node_count = len(self._key_ids), len(self._node_to_term)
        codes = map(self._type_key_cache.__getitem__, tokens.type_lines)
        type_keys = np.stack(np.divmod(np.fromiter(codes, np.int64, len(tokens.type_lines)), key_count))
        is_context_end = np.zeros(len(tokens.type_ids) + 1, bool)
        is_context_end[tokens.context_offsets] = True
        starts = np.flatnonzero(self._is_initial_key[type_keys].any(axis=0)[tokens.type_ids])
        nodes = np.zeros_like(starts)
        for length in itertools.count(1):
            key_ids = type_keys[:, tokens.type_ids[starts + length - 1]]
            rows = key_ids.nonzero()[1]
            child_rows, nodes = self._follow_edges(nodes[rows] * key_count + key_ids[key_ids > 0])
            # A token's form and lemma may lead to the same node.
            states = np.unique_counts(starts[rows[child_rows]] * node_count + nodes).values
            starts, nodes = np.divmod(states, node_count)
            term_ids = self._node_to_term[nodes]
            yield TermMatches(starts, starts + length, term_ids).select_rows(term_ids >= 0)
            can_continue = ~is_context_end[starts + length]
            starts, nodes = starts[can_continue], nodes[can_continue]
            if not len(starts):
                return

    def _follow_edges(self, edge_codes: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the index in `edge_codes` and the child node of each edge that exists."""
        edge_ids = self._edge_codes.searchsorted(edge_codes).clip(max=len(self._edge_codes) - 1)
        rows = np.flatnonzero(self._edge_codes[edge_ids] == edge_codes)
        child_indices, offsets = gather_ranges(self._child_offsets, edge_ids[rows])
        return rows.repeat(np.diff(offsets)), self._children[child_indices]

    def _build_target_mask(self, tokens: TokenSequence, matches: TermMatches) -> NDArray[np.bool]:
        """Mask out the matches that contain a test-set target other than the term, such as its head."""
        first_rows, end_rows = tokens.target_indices.searchsorted([matches.starts, matches.ends])
        mask: NDArray[np.bool] = first_rows == end_rows
        for row in np.flatnonzero(~mask).tolist():
            lemma = tokens.get_token_type(tokens.target_indices[first_rows[row]]).lemma
            mask[row] = lemma.replace("_", " ") == self.lemmas[matches.term_ids[row]]
        return mask

    def _merge_block(self, block: Block) -> tuple[Block, NDArray[np.int64]]:
        tokens, offsets = self._merge_matches(block.tokens)
        starts, ends = block.starts[offsets[:-1]], block.ends[offsets[1:] - 1]
        return replace(block, tokens=tokens, starts=starts, ends=ends), offsets

    def _merge_matches(self, tokens: TokenSequence) -> tuple[TokenSequence, NDArray[np.int64]]:
        """Return the new tokens. New token t replaces the old ones from `offsets[t]` to `offsets[t + 1]`."""
        matches = self.find_matches(tokens)
        depth_changes = np.zeros(len(tokens.type_ids) + 1, np.int8)
        depth_changes[matches.starts + 1] += 1
        depth_changes[matches.ends] -= 1
        offsets = np.flatnonzero(depth_changes.cumsum(dtype=np.int8) == 0)
        term_lines, term_type_ids = self._build_term_types(tokens, matches)
        type_ids = tokens.type_ids.copy()
        type_ids[matches.starts] = len(tokens.type_lines) + term_type_ids
        merged_tokens = TokenSequence(
            type_lines=tokens.type_lines + term_lines,
            type_ids=type_ids[offsets[:-1]],
            context_offsets=offsets.searchsorted(tokens.context_offsets),
            target_indices=offsets.searchsorted(tokens.target_indices, "right") - 1,
            positions=tokens.positions[offsets[:-1]],
        )
        return merged_tokens, offsets

    def _build_term_types(
        self, tokens: TokenSequence, matches: TermMatches
    ) -> tuple[list[str], NDArray[np.int64]]:
        """Return the distinct type lines of `matches`, and each match's index in them."""
        run_ids = matches.term_ids
        first_rows = np.zeros(0, np.int64)
        for index in range((matches.ends - matches.starts).max(initial=0)):
            token_indices = np.minimum(matches.starts + index, matches.ends - 1)
            type_ids = np.where(matches.starts + index < matches.ends, tokens.type_ids[token_indices] + 1, 0)
            _, first_rows, run_ids, _ = np.unique_all(run_ids * (len(tokens.type_lines) + 1) + type_ids)
        line_ids: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        get_line = tokens.type_lines.__getitem__
        run_to_line = [
            line_ids[
                self._type_line_cache[term_id, tuple(map(get_line, tokens.type_ids[start:end].tolist()))]
            ]
            for start, end, term_id in np.column_stack(matches)[first_rows].tolist()
        ]
        return list(line_ids), np.array(run_to_line, np.int64)[run_ids]

    def _build_type_line(self, key: tuple[int, tuple[str, ...]]) -> str:
        term_id, type_lines = key
        run = list(map(TokenType.from_line, type_lines))
        return build_term_type(self.terms[term_id], run, self._language_code).to_line()


def _select_leftmost(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.bool]:
    """Return the mask of the ranges that a greedy scan selects. `starts` is ascending.

    All groups of overlapping ranges are scanned simultaneously.
    """
    is_selected = np.ones(len(starts) + 1, bool)  # The last item is a sentinel.
    is_selected[1:-1] = starts[1:] >= np.maximum.accumulate(ends)[:-1]
    successors = starts.searchsorted(ends)
    rows = np.flatnonzero(is_selected[:-1])
    while len(rows):
        rows = successors[rows][~is_selected[successors[rows]]]
        is_selected[rows] = True
    return is_selected[:-1]

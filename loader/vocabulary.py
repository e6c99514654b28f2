"""Vocabulary selection: which token types are words of the graph, and their keys and display names."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.languages.base import Language
from sensegraph.loader.strings.table import StringTable
from sensegraph.loader.tokens import (
    CONTENT_POS,
    NOUN,
    UNTAGGED,
    WORD_POS,
    TokenSequence,
    TokenType,
    TypeColumn,
)
from sensegraph.utils.cache import BoundedCache
lazy from sensegraph.loader.languages.english.stemmer import stem_word

#: A word with fewer occurrences has too few collocates to be a context feature.
MIN_WORD_COUNT = 3
_JURGENS_VOCABULARY_SIZE = 5000
# Above _BASE_TOKEN_COUNT, the default size grows with the square root of the token count.
_BASE_VOCABULARY_SIZE = 20_000
_BASE_TOKEN_COUNT = 50_000_000


@dataclass(frozen=True)
class Vocabulary:
    """Word ids follow the sort order of `keys`, so they do not depend on the load order."""

    keys: list[str]
    names: list[str]
    counts: NDArray[np.int64]  # Per word: its token count.
    type_to_word: NDArray[np.int32]  # Per token type: its word id, or -1.


@dataclass(frozen=True)
class VocabularyPolicy:
    """The vocabulary rules of one graph. `targets` holds (lemma, POS or "") pairs that are always words."""

    language: Language
    is_jurgens_preset: bool = False
    size: int | None = None
    stopwords: Collection[str] = ()
    targets: frozenset[tuple[str, str]] = frozenset()
    replaces_builtin_stopwords: bool = False

    @property
    def to_key(self) -> Callable[[str], str]:
        return get_key_function(self.is_jurgens_preset)

    def get_lemma_key(self, lemma: str) -> str:
        """Return the word key of a lemma as a user or a file spells it."""
        return self.to_key(self.language.normalize_lemma(lemma))

    def is_stopword(self, lemma: str) -> bool:
        is_letter = len(lemma) == 1 and lemma < "\u3400"  # One ideograph or Hangul syllable is a word.
        if is_letter or lemma in self.stopwords:
            return True
        return not self.replaces_builtin_stopwords and lemma in self.language.stopwords

    def get_type_keys(self, tokens: TokenSequence) -> list[str | None]:
        """Return the word key of each token type, or None if the type is not eligible."""
        to_key, content_pos, target_lemmas = self.to_key, self._content_pos, self._target_lemmas
        return [
            to_key(lemma)
            if (pos in content_pos and not self.is_stopword(lemma))
            or (lemma in target_lemmas and self._is_target_pos(lemma, pos))
            else None
            for lemma, pos in zip(tokens.lemmas, tokens.pos_codes, strict=True)
        ]

    def build_eligible_mask(self, tokens: TokenSequence) -> NDArray[np.bool]:
        """Return a mask of the token types that are in the vocabulary if they are frequent enough."""
        return np.logical_or(*self._build_eligibility_masks(tokens))

    def build_vocabulary(self, tokens: TokenSequence) -> Vocabulary:
        """Select the vocabulary of a complete corpus."""
        content_mask, target_mask = self._build_eligibility_masks(tokens)
        word_mask = tokens.build_pos_mask(WORD_POS)
        if self.is_jurgens_preset:
            units, counted_mask = _lower_values(tokens.encode_type_field("form")), word_mask
            default_size = _JURGENS_VOCABULARY_SIZE
        else:
            units, counted_mask = tokens.lemma_column, content_mask
            growth_factor = max(1, tokens.type_counts[word_mask].sum() / _BASE_TOKEN_COUNT) ** 0.5
            default_size = int(_BASE_VOCABULARY_SIZE * growth_factor)
        min_count = 1 if self.size or self.is_jurgens_preset else MIN_WORD_COUNT
        unit_counts = units.sum_counts(tokens.type_counts * counted_mask, min_count)
        frequent_units = set(select_most_frequent(unit_counts, self.size or default_size))
        selected_mask = (content_mask & units.build_mask(frequent_units.__contains__)) | target_mask
        return self._assign_word_ids(tokens, np.flatnonzero(selected_mask & (tokens.type_counts > 0)))

    def _build_eligibility_masks(self, tokens: TokenSequence) -> tuple[NDArray[np.bool], NDArray[np.bool]]:
        """Return two masks over token types: content words (subject to a frequency limit), and targets."""
        lemmas = tokens.lemma_column
        stopword_mask = lemmas.build_mask(self.is_stopword)
        target_mask = lemmas.build_mask(self._target_lemmas.__contains__)
        lexemes = zip(lemmas.value_ids[target_mask].tolist(), tokens.pos[target_mask].tolist(), strict=True)
        target_mask[target_mask.nonzero()] = [
            self._is_target_pos(lemmas.values[i], pos) for i, pos in lexemes
        ]
        return tokens.build_pos_mask(self._content_pos) & ~stopword_mask, target_mask

    @property
    def _content_pos(self) -> Collection[str]:
        return (NOUN, UNTAGGED) if self.is_jurgens_preset else CONTENT_POS

    @cached_property
    def _target_lemmas(self) -> frozenset[str]:
        return frozenset(lemma for lemma, _ in self.targets)

    def _is_target_pos(self, lemma: str, pos: str) -> bool:
        """Return whether one of `_target_lemmas` is a target in the part of speech `pos`."""
        if pos not in WORD_POS:
            return False
        return (
            not self.is_jurgens_preset or pos == UNTAGGED or bool({(lemma, pos), (lemma, "")} & self.targets)
        )

    def _assign_word_ids(self, tokens: TokenSequence, type_ids: NDArray[np.int64]) -> Vocabulary:
        to_key = self.to_key
        spelling_counts: defaultdict[str, dict[tuple[str, str], int]] = defaultdict(dict)
        type_keys = []
        for type_id, token_count in zip(
            type_ids.tolist(), tokens.type_counts[type_ids].tolist(), strict=True
        ):
            token_type = TokenType.from_line(tokens.type_lines[type_id])
            key = to_key(token_type.lemma)
            type_keys.append(key)
            counts, spelling = spelling_counts[key], (token_type.lemma, self.language.spell_lemma(token_type))
            counts[spelling] = counts.get(spelling, 0) + token_count
        keys = sorted(spelling_counts)
        key_to_id = {key: word_id for word_id, key in enumerate(keys)}
        type_to_word = np.full(len(tokens.type_lines), -1, np.int32)
        type_to_word[type_ids] = [key_to_id[key] for key in type_keys]
        min_proportion = self.language.min_display_proportion
        return Vocabulary(
            keys=keys,
            names=[_select_display_name(spelling_counts[key], min_proportion) for key in keys],
            counts=np.array([sum(spelling_counts[key].values()) for key in keys], np.int64),
            type_to_word=type_to_word,
        )


def get_key_function(is_jurgens_preset: bool) -> Callable[[str], str]:
    """Return the function from lemma to word key. Stemming lemmas gives "swore" the key of "swear"."""
    return _get_stem_cache().__getitem__ if is_jurgens_preset else str


def sum_counts_by_unit(
    units: Iterable[str], tokens: TokenSequence, type_mask: NDArray[np.bool]
) -> dict[str, int]:
    """Sum the token counts of the types in `type_mask` by `units`, which has one string per token type."""
    unit_counts: defaultdict[str, int] = defaultdict(int)
    for unit, token_count in zip(units, (tokens.type_counts * type_mask).tolist(), strict=True):
        if token_count:
            unit_counts[unit] += token_count
    return unit_counts


def select_most_frequent(unit_counts: Mapping[str, int], max_size: int, min_count: int = 1) -> list[str]:
    """Return up to `max_size` units with at least `min_count`, by descending count and then by code point."""
    if len(unit_counts) > max_size > 0:  # Partitioning is much faster than sorting all units.
        counts = np.fromiter(unit_counts.values(), np.int64, len(unit_counts))
        min_count = max(min_count, int(np.partition(counts, -max_size)[-max_size]))
    ranking = sorted((-count, unit) for unit, count in unit_counts.items() if count >= min_count)
    return [unit for _, unit in ranking[:max_size]]


def select_frequent_lemmas(
    tokens: TokenSequence, type_mask: NDArray[np.bool], max_size: int, min_count: int = 1
) -> tuple[list[str], NDArray[np.int32]]:
    """Return the most frequent lemmas of the types in `type_mask`, and each type's index in them or -1."""
    lemmas = select_most_frequent(sum_counts_by_unit(tokens.lemmas, tokens, type_mask), max_size, min_count)
    lemma_to_id = {lemma: lemma_id for lemma_id, lemma in enumerate(lemmas)}
    type_to_lemma = np.array([lemma_to_id.get(lemma, -1) for lemma in tokens.lemmas], np.int32)
    return lemmas, np.where(type_mask, type_to_lemma, -1)


def _lower_values(column: TypeColumn) -> TypeColumn:
    table = StringTable()
    return TypeColumn(table.strings, table.add_strings(list(map(str.lower, column.values)))[column.value_ids])


def _select_display_name(spelling_counts: dict[tuple[str, str], int], min_proportion: float) -> str:
    """Return the most frequent lemma in its usual spelling, from counts of (lemma, spelling) pairs."""
    lemma_counts: defaultdict[str, int] = defaultdict(int)
    for (lemma, _), token_count in spelling_counts.items():
        lemma_counts[lemma] += token_count
    lemma = max(sorted(lemma_counts), key=lemma_counts.__getitem__)
    if spelling_counts.get((lemma, lemma), 0) > (1 - min_proportion) * lemma_counts[lemma]:
        return lemma
    spellings = sorted(spelling for spelling in spelling_counts if spelling[0] == lemma)
    return max(spellings, key=spelling_counts.__getitem__)[1]


@cache
def _get_stem_cache() -> BoundedCache[str, str]:
    return BoundedCache(stem_word)

"""Ranking the phrases of a corpus as candidate terms.

Part-of-speech patterns (Justeson and Katz 1995) select the phrases. The score is the Poisson-Stirling
approximation of log-likelihood, with a correction for nested phrases like that of the C-value.
"""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.terms import get_word_separator
from sensegraph.loader.tokens import ADJECTIVE, FUNCTION, NOUN, UNTAGGED, WORD_POS, TokenSequence, TokenType
from sensegraph.loader.vocabulary import MIN_WORD_COUNT, VocabularyPolicy

#: The lemma ids or the type ids of consecutive tokens.
type _Ngram = tuple[int, ...]

_MAX_TERM_LENGTH = 4
# One more token is counted, which shows that a phrase is only a fragment of a longer name.
_LENGTHS = range(2, _MAX_TERM_LENGTH + 2)
_CHUNK_TOKEN_COUNT = 1_000_000
_MAX_COUNTER_SIZE = 2_000_000
_MAX_CANDIDATE_COUNT = 100_000
# An English phrase is shown inflected, like "human rights", only if its base form is rarer than this.
_MIN_BASE_FORM_PROPORTION = 0.15
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

# Token classes: other, noun, adjective, preposition, determiner, and nominal suffix.
_CLASSES = "-NAPDS"
_PREMODIFIED_PATTERN = r"[AN][ANS]*[NS]|[AN]*N[NS]*PD?[AN]*NS*"
_PATTERNS = {
    "en": _PREMODIFIED_PATTERN,
    "de": r"A+N+|NN+|A*N(?:P|D|PD)A*N",
    "ja": _PREMODIFIED_PATTERN,
    "ru": r"[AN]+N|A*NPA*N",
}
_DEFAULT_PATTERN = rf"{_PREMODIFIED_PATTERN}|NA+|NPNA"
# Penn, Universal Dependencies, STTS, OpenCorpora and Sudachi tags.
_TAG_CLASSES = {
    **dict.fromkeys(("IN", "ADP", "APPR", "APPRART", "PREP"), "P"),
    **dict.fromkeys(("DT", "DET", "ART"), "D"),
    "接頭辞": "A",
    "接尾辞-名詞的": "S",
}
_JAPANESE_GENITIVE_PARTICLE = "の"


@dataclass
class TermCandidate:
    """`term` is the usual written form, and `count` the number of occurrences in all forms."""

    term: str
    count: int
    score: float


def rank_term_candidates(tokens: TokenSequence, policy: VocabularyPolicy, limit: int) -> list[TermCandidate]:
    """Return up to `limit` candidates by descending score. It takes two passes over `tokens`."""
    token_types = list(map(TokenType.from_line, tokens.type_lines))
    type_classes = np.array([_CLASSES.index(_classify_type(item, policy)) for item in token_types], np.int32)
    lemma_ids = {lemma: lemma_id for lemma_id, lemma in enumerate(sorted(set(tokens.lemmas)))}
    type_to_lemma = np.array([lemma_ids[lemma] for lemma in tokens.lemmas], np.int64)
    pattern = _PATTERNS.get(policy.language.code, _DEFAULT_PATTERN)
    hashes = _find_frequent_hashes(_iter_ngrams(tokens, type_classes, pattern), type_to_lemma)
    spellings = _count_spellings(_iter_ngrams(tokens, type_classes, pattern), type_to_lemma, hashes)
    counts = {ngram: spelling_counts.total() for ngram, spelling_counts in spellings.items()}
    lemma_counts = np.bincount(type_to_lemma, tokens.type_counts)
    scores = _compute_scores(counts, np.log(lemma_counts.clip(min=1)).tolist(), len(tokens.type_ids))
    return [
        TermCandidate(
            _select_spelling(spellings[ngram], token_types, policy.language.code),
            counts[ngram],
            round(scores[ngram], 2),
        )
        for ngram in sorted(scores, key=lambda ngram: (-scores[ngram], ngram))[:limit]
    ]


def _classify_type(token_type: TokenType, policy: VocabularyPolicy) -> str:
    """Without a tagger, every stop word may be a preposition, and every other word a noun."""
    if token_type.pos not in WORD_POS:
        return "-"
    if token_type.pos == FUNCTION:
        is_genitive = token_type.form == _JAPANESE_GENITIVE_PARTICLE
        return "P" if is_genitive else _TAG_CLASSES.get(token_type.tag, "-")
    if policy.is_stopword(token_type.lemma):
        return "P" if token_type.pos == UNTAGGED else "-"
    return {NOUN: "N", UNTAGGED: "N", ADJECTIVE: "A"}.get(token_type.pos, "-")


@cache
def _build_pattern_table(pattern: str, length: int) -> NDArray[np.bool]:
    """Return whether each class sequence matches, indexed by its value in base `len(_CLASSES)`."""
    sequences = map("".join, itertools.product(_CLASSES, repeat=length))
    return np.array([bool(re.fullmatch(pattern, sequence)) for sequence in sequences])


def _iter_ngrams(
    tokens: TokenSequence, type_classes: NDArray[np.int32], pattern: str
) -> Iterator[NDArray[np.int32]]:
    """Yield the type ids of the runs that match `pattern`, in arrays of shape (run_count, length)."""
    offsets = tokens.context_offsets
    chunk_starts = offsets[offsets.searchsorted(np.arange(0, offsets[-1], _CHUNK_TOKEN_COUNT))]
    for start, end in itertools.pairwise([*chunk_starts.tolist(), int(offsets[-1])]):
        type_ids = tokens.type_ids[start:end]
        codes = classes = type_classes[type_ids]
        continuing_classes = classes.copy()  # No run continues into another context.
        continuing_classes[offsets[offsets.searchsorted(start) : offsets.searchsorted(end)] - start] = 0
        for length in _LENGTHS:
            codes = codes[:-1] * len(_CLASSES) + continuing_classes[length - 1 :]
            run_starts = np.flatnonzero(_build_pattern_table(pattern, length)[codes])
            yield type_ids[run_starts[:, None] + np.arange(length)]


def _hash_rows(rows: NDArray[np.integer]) -> NDArray[np.uint64]:
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T.astype(np.uint64):
        hashes = (hashes + column + 1) * _HASH_MULTIPLIER
        hashes ^= hashes >> 29
    return hashes


def _find_frequent_hashes(
    ngram_batches: Iterator[NDArray[np.int32]], type_to_lemma: NDArray[np.int64]
) -> NDArray[np.uint64]:
    """Return the hashes of the most frequent lemma sequences, counted with a Misra-Gries summary."""
    hashes, counts = np.zeros(0, np.uint64), np.zeros(0, np.int64)
    total_decrement = 0
    for ngrams in ngram_batches:
        weights = np.append(counts, np.ones(len(ngrams), np.int64))
        hashes, indices = np.unique_inverse(np.append(hashes, _hash_rows(type_to_lemma[ngrams])))
        counts = np.bincount(indices, weights).astype(np.int64)
        if len(hashes) > _MAX_COUNTER_SIZE:
            decrement = int(np.partition(counts, -_MAX_COUNTER_SIZE)[-_MAX_COUNTER_SIZE])
            hashes, counts = hashes[counts > decrement], counts[counts > decrement] - decrement
            total_decrement += decrement
    rows = np.argsort(-counts, kind="stable")[:_MAX_CANDIDATE_COUNT]
    return hashes[rows[counts[rows] + total_decrement >= MIN_WORD_COUNT]]


def _count_spellings(
    ngram_batches: Iterator[NDArray[np.int32]], type_to_lemma: NDArray[np.int64], hashes: NDArray[np.uint64]
) -> dict[_Ngram, Counter[_Ngram]]:
    """Return the exact count of each type sequence, for each lemma sequence that has one of `hashes`."""
    spellings: defaultdict[_Ngram, Counter[_Ngram]] = defaultdict(Counter)
    for ngrams in ngram_batches:
        candidates = ngrams[np.isin(_hash_rows(type_to_lemma[ngrams]), hashes)]
        _, rows, _, counts = np.unique_all(_hash_rows(candidates))
        for lemma_ids, type_ids, count in zip(
            type_to_lemma[candidates[rows]].tolist(), candidates[rows].tolist(), counts.tolist(), strict=True
        ):
            spellings[tuple(lemma_ids)][tuple(type_ids)] += count
    return spellings


def _compute_scores(
    counts: dict[_Ngram, int], log_lemma_counts: list[float], token_count: int
) -> dict[_Ngram, float]:
    """Occurrences inside a phrase's most frequent longer candidate do not count towards its score."""
    nested_counts: Counter[_Ngram] = Counter()
    for ngram, count in counts.items():
        for start, end in itertools.combinations(range(len(ngram) + 1), 2):
            if 1 < end - start < len(ngram):
                nested_counts[ngram[start:end]] = max(nested_counts[ngram[start:end]], count)
    scores = {}
    for ngram, count in counts.items():
        non_nested_count = count - nested_counts[ngram]
        if len(ngram) <= _MAX_TERM_LENGTH and count >= MIN_WORD_COUNT and non_nested_count > 1:
            bigram_count = len(ngram) - 1
            log_expected = sum(map(log_lemma_counts.__getitem__, ngram)) - bigram_count * math.log(
                token_count
            )
            # The ratio is taken per pair of adjacent words, so that length alone does not raise the score.
            scores[ngram] = non_nested_count * ((math.log(count) - log_expected) / bigram_count - 1)
    return {ngram: score for ngram, score in scores.items() if score > 0}


def _select_spelling(type_counts: Counter[_Ngram], token_types: list[TokenType], language_code: str) -> str:
    """Return the most frequent spelling, preferring those in which the head is not inflected."""
    all_counts: Counter[str] = Counter()
    base_form_counts: Counter[str] = Counter()
    for type_ids, count in type_counts.items():
        run = [token_types[type_id] for type_id in type_ids]
        spelling = get_word_separator(language_code).join(token_type.form for token_type in run)
        all_counts[spelling] += count
        if (head := _find_head(run, language_code)).form.lower() == head.lemma:
            base_form_counts[spelling] += count
    min_proportion = _MIN_BASE_FORM_PROPORTION if language_code == "en" else 0
    is_base_form_frequent = base_form_counts.total() > min_proportion * all_counts.total()
    spelling_counts = base_form_counts if is_base_form_frequent else all_counts
    return max(spelling_counts, key=lambda spelling: (spelling_counts[spelling], spelling))


def _find_head(run: list[TokenType], language_code: str) -> TokenType:
    """English compounds end in their head. Elsewhere, the nouns after the first are usually attributes."""
    if language_code == "en":
        return next((left for left, right in itertools.pairwise(run) if right.pos == FUNCTION), run[-1])
    return next((token_type for token_type in run if token_type.pos == NOUN), run[0])

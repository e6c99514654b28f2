"""Tokenisation of languages that separate words by spaces."""

from array import array
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from sensegraph.loader.strings.table import StringTable
from sensegraph.utils.ragged import compute_lengths, compute_offsets, gather_ranges

_MAX_CACHED_TOKEN_COUNT = 3_000_000

LETTER = r"[\p{L}\p{M}\p{N}\u00ad\u200c\u200d\u2060]"
#: An ampersand that can join letters, as in "R&D", and does not begin an entity such as "&nbsp;".
AMPERSAND = r"&(?![A-Za-z][a-z]{1,7};)"
_SHARED_PATTERNS = (
    r"(?=\p{Extended_Pictographic}|\p{Regional_Indicator}|[\d#*]\ufe0f?\u20e3)\X",  # A whole emoji.
    r"(?:https?://|www\.)[^\s<>\"]*[\w/]",
    r"(?:\p{L}\.){2,40}",
    r"\d+(?:[.,:]\d+)+",
)
_SYMBOL_PATTERNS = (r"-[LR][RSC]B-", r"``", r"''", r"--+", r"\.\.+", r"/[.?]", r"[^\s\u200b\ufeff]")
_SENTENCE_OPENERS = frozenset((*"\"'“”„‘’‚«»‹›:([–—", "``", "--"))

#: A spelling, and whether it is capitalised at a position where any word would be.
type CasedSpelling = tuple[str, bool]


def compile_token_pattern(*word_patterns: str) -> regex.Pattern[str]:
    return regex.compile("|".join((*_SHARED_PATTERNS, *word_patterns, *_SYMBOL_PATTERNS)))


#: An elided article or pronoun is a separate token: "l' eau", "dell' arte".
ELISION_TOKEN_PATTERN = compile_token_pattern(
    rf"{LETTER}+(?:(?:[-‐‑_·]|{AMPERSAND}){LETTER}+)*(?:['’](?=\p{{L}}))?"
)
DEFAULT_TOKEN_PATTERN = compile_token_pattern(rf"{LETTER}+(?:(?:[-‐‑_'’ʼ]|{AMPERSAND}){LETTER}+)*")


class CasedTokens(NamedTuple):
    """Token t is `text[starts[t]:ends[t]]`, with the spelling `spellings[spelling_ids[t]]`."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    spelling_ids: NDArray[np.int64]
    spellings: list[CasedSpelling]
    sentence_offsets: NDArray[np.int64]  # Each sentence's first token index, followed by the token count.


class CachingTokenizer:
    """Finds the matches of a token pattern, and assigns an id to each distinct spelling.

    The text is split at spaces, and the pattern runs once per distinct chunk ("bank,"), which is many times
    as fast as running it over the text.
    After an exception in `split_text` its arrays may be inconsistent, so it must be replaced.
    """

    def __init__(self, pattern: regex.Pattern[str]) -> None:
        self._pattern = pattern
        self._chunks = StringTable()
        self._spelling_table = StringTable()
        self._chunk_lengths = array("i")
        self._chunk_offsets = array("i", [0])  # Of each chunk's tokens in the next two arrays.
        self._token_spans = array("i")  # Flattened rows of (start in chunk, end in chunk).
        self._spelling_ids = array("i")
        self.spellings = self._spelling_table.strings

    @property
    def is_full(self) -> bool:
        """Whether the caller must replace this tokenizer to bound its memory use."""
        return len(self._spelling_ids) > _MAX_CACHED_TOKEN_COUNT

    def split_text(self, text: str) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int32]]:
        """Return each token's start offset, end offset and index in `spellings`."""
        chunk_ids = self._chunks.add_words(text)
        if new_chunks := self._chunks.strings[len(self._chunk_lengths) :]:
            self._add_chunks(new_chunks)
        rows, token_offsets = gather_ranges(np.frombuffer(self._chunk_offsets, np.int32), chunk_ids)
        starts, ends = np.frombuffer(self._token_spans, np.int32).reshape(-1, 2).take(rows, axis=0).T
        lengths = np.frombuffer(self._chunk_lengths, np.int32).take(chunk_ids) + 1  # With the separator.
        chunk_starts = compute_offsets(lengths)[:-1].repeat(compute_lengths(token_offsets))
        return (
            starts + chunk_starts,
            ends + chunk_starts,
            np.frombuffer(self._spelling_ids, np.int32).take(rows),
        )

    def _add_chunks(self, chunks: list[str]) -> None:
        spellings = []
        boundaries: list[int] = []
        for chunk in chunks:
            if chunk.isalpha():
                spellings.append(chunk)
                boundaries += 0, len(chunk)
            else:
                for start, end in self._find_spans(chunk):
                    spellings.append(chunk[start:end])
                    boundaries += start, end
            self._chunk_offsets.append(len(self._spelling_ids) + len(spellings))
        self._token_spans.fromlist(boundaries)
        self._spelling_ids.frombytes(self._spelling_table.add_strings(spellings).tobytes())
        self._chunk_lengths.extend(map(len, chunks))

    def _find_spans(self, chunk: str) -> list[tuple[int, int]]:
        return [match.span() for match in self._pattern.finditer(chunk)]


def split_cased_text(
    tokenizer: CachingTokenizer, text: str, sentence_starts: NDArray[np.int64]
) -> CasedTokens:
    """Split `text`, and distinguish the capitals that begin a sentence or a quotation from the others."""
    starts, ends, global_ids = tokenizer.split_text(text)
    distinct_ids, local_ids = np.unique(global_ids, return_inverse=True)
    spellings = list(map(tokenizer.spellings.__getitem__, distinct_ids.tolist()))
    sentence_offsets = np.union1d(np.searchsorted(starts, sentence_starts), [len(starts)])
    initial_mask = np.roll(
        np.array([spelling in _SENTENCE_OPENERS for spelling in spellings], bool)[local_ids], 1
    )
    initial_mask[sentence_offsets[:-1]] = True
    initial_mask &= np.array([spelling[0].isupper() for spelling in spellings], bool)[local_ids]
    pair_ids, spelling_ids = np.unique(2 * local_ids + initial_mask, return_inverse=True)
    cased_spellings = [(spellings[pair_id // 2], pair_id % 2 == 1) for pair_id in pair_ids.tolist()]
    return CasedTokens(starts, ends, spelling_ids, cased_spellings, sentence_offsets)

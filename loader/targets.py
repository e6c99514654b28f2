"""Locating an instance's target among the tokens, and reporting targets that do not match their lemma."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
lazy from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import Passage, Target
from sensegraph.loader.languages.base import MAX_TOKEN_CHARS, Language, TokenizerOutput
from sensegraph.loader.languages.normalization import fold_case
from sensegraph.loader.tokens import CONTENT_POS, NOUN, UNTAGGED, TokenType
from sensegraph.utils.progress import logger

# The match ranks of a token against a lemma, from worst to best.
_NO_MATCH, _MARKED, _SUBSTRING, _POSSIBLE_LEMMA, _SAME_LEMMA, _EXACT = range(6)
_MIN_SIMILARITY = 0.5
_HIGH_SIMILARITY = 0.8
_MAX_REPORTED_INSTANCES = 10
# For this many instances of a word, one search of the whole batch is faster than one of each span.
_MIN_BULK_INSTANCE_COUNT = 50
_KANA_PATTERN = re.compile(r"[ぁ-ヿ]+")
_KANJI_PATTERN = re.compile(r"[一-鿿]")


class _Match(NamedTuple):
    token_index: int  # -1 if no token matches.
    rank: int


def assign_targets(
    output: TokenizerOutput, passages: Sequence[Passage], passage_starts: Sequence[int], language: Language
) -> NDArray[np.int64]:
    """Return the token index of each passage's target, or -1.

    The token's lemma and part of speech in `output` are overwritten with those of the instance.
    """
    target_indices = np.full(len(passages), -1)
    warning_messages = []
    for index, target, match in _match_targets(output, passages, passage_starts, language):
        if match.rank < _POSSIBLE_LEMMA:
            passage = passages[index]
            match, message = _verify_match(output, passage, target, passage_starts[index], match, language)
            if message:
                warning_messages.append(f"{passage.source}: instance {passage.id!r}: {message}")
        if _NO_MATCH < match.rank < _EXACT:
            _override_token_type(output, match.token_index, target, language)
        target_indices[index] = match.token_index
    for message in warning_messages[:_MAX_REPORTED_INSTANCES]:
        logger.warning("%s", message)
    if len(warning_messages) > _MAX_REPORTED_INSTANCES:
        omitted_count = len(warning_messages) - _MAX_REPORTED_INSTANCES
        logger.warning("%d more instances do not match their lemma.", omitted_count)
    return target_indices


def _match_targets(
    output: TokenizerOutput, passages: Sequence[Passage], passage_starts: Sequence[int], language: Language
) -> Iterator[tuple[int, Target, _Match]]:
    """Yield the index, the target and the `_match_target` result of each passage that has a target."""
    indices_by_word: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    targets = {index: passage.target for index, passage in enumerate(passages) if passage.target}
    for index, target in targets.items():
        indices_by_word[target.lemma, target.pos].append(index)
    matches: dict[int, _Match] = {}
    for (lemma, pos), indices in indices_by_word.items():
        if len(indices) >= _MIN_BULK_INSTANCE_COUNT:
            spans = np.array([(targets[index].start, targets[index].end) for index in indices])
            spans += np.array(passage_starts)[indices, None]
            for row, match in _match_lemma_in_spans(output, language.normalize_lemma(lemma), pos, spans):
                matches[indices[row]] = match
    for index, target in targets.items():
        yield (
            index,
            target,
            matches.get(index) or _match_target(output, target, passage_starts[index], language),
        )


def _match_lemma_in_spans(
    output: TokenizerOutput, lemma: str, pos: str, spans: NDArray[np.int64]
) -> Iterator[tuple[int, _Match]]:
    """Yield the row and the match of each of the (n, 2) character `spans` in which a token has `lemma`.

    The matches of the higher rank come last.
    """
    start_indices, end_indices = (
        output.ends.searchsorted(spans[:, 0], "right"),
        output.starts.searchsorted(spans[:, 1]),
    )
    lemma_substring = f"\t{lemma}\t"
    lines = {type_id: line for type_id, line in enumerate(output.type_lines) if lemma_substring in line}
    for rank, type_ids in (
        (_SAME_LEMMA, [type_id for type_id, line in lines.items() if line.split("\t")[1] == lemma]),
        (_EXACT, [type_id for type_id, line in lines.items() if f"{lemma_substring}{pos}\t" in line]),
    ):
        type_mask = np.zeros(len(output.type_lines), bool)
        type_mask[type_ids] = True
        candidates = np.append(np.flatnonzero(type_mask[output.type_ids]), len(output.type_ids))
        token_indices = candidates[candidates.searchsorted(start_indices)]
        for row in np.flatnonzero(token_indices < end_indices).tolist():
            yield row, _Match(int(token_indices[row]), rank)


def _match_target(output: TokenizerOutput, target: Target, offset: int, language: Language) -> _Match:
    """Return the first token of the highest rank in the target's span. `offset` is the passage's start."""
    start_index = int(output.ends.searchsorted(offset + target.start, "right"))
    end_index = int(output.starts.searchsorted(offset + target.end))
    lemma = language.normalize_lemma(target.lemma)
    type_ids = output.type_ids[start_index:end_index].tolist()
    exact_substring = f"\t{lemma}\t{target.pos}\t"
    for token_index, type_id in enumerate(type_ids, start_index):
        if exact_substring in output.type_lines[type_id]:
            return _Match(token_index, _EXACT)
    best_match = _Match(-1, _NO_MATCH)
    for token_index, type_id in enumerate(type_ids, start_index):
        form, token_lemma, _ = output.type_lines[type_id].split("\t", 2)
        if token_lemma == lemma:
            rank = _SAME_LEMMA
        elif language.fold_case(form[:1]) == lemma[:1] and lemma in language.list_lemmas(form):
            rank = _POSSIBLE_LEMMA
        elif lemma in language.fold_case(form):
            rank = _SUBSTRING
        else:
            rank = _MARKED if target.has_exact_span else _NO_MATCH
        if rank > best_match.rank:
            best_match = _Match(token_index, rank)
    return best_match


def _verify_match(
    output: TokenizerOutput, passage: Passage, target: Target, offset: int, match: _Match, language: Language
) -> tuple[_Match, str]:
    """Check a low-ranked `match`. Return the match to use, and a warning message or ""."""
    span = passage.text[target.start : target.end]
    lemma = target.lemma
    if match.token_index < 0 and _contains_lemma(span, lemma):
        return match, ""
    if match.token_index < 0 and not target.has_exact_span:
        return match, f"lemma {lemma!r} does not occur in its text. Correct it, or specify start and end."
    if not target.has_exact_span:
        form = _get_token_type(output, match.token_index).form
        if language.fold_case(lemma) in re.split(r"\W", language.fold_case(form)):
            return match, ""
        return match, f"lemma {lemma!r} occurs only inside {form!r}, which is used. Specify start and end."
    return _verify_marked_match(output, passage, target, offset, match, language)


def _verify_marked_match(
    output: TokenizerOutput, passage: Passage, target: Target, offset: int, match: _Match, language: Language
) -> tuple[_Match, str]:
    span = passage.text[target.start : target.end]
    lemma = target.lemma
    token_type = _get_token_type(output, match.token_index) if match.token_index >= 0 else None
    if token_type and _is_known_form(span, token_type, lemma, language):
        return match, ""
    passage_target = target._replace(start=0, end=len(passage.text), has_exact_span=False)
    passage_match = _match_target(output, passage_target, offset, language)
    occurs_elsewhere = passage_match.rank >= _POSSIBLE_LEMMA
    is_similar = token_type is not None and _is_similar(span, token_type, lemma)
    if is_similar and not occurs_elsewhere:
        return match, ""
    message = f"start {target.start} and end {target.end} mark {span[:40]!r}, not a known form of {lemma!r}"
    if occurs_elsewhere and not is_similar:
        match = passage_match
        message += f"; the occurrence at {output.starts[passage_match.token_index] - offset} is used instead"
    return match, f"{message}. Offsets count characters from 0."


def may_contain_target(text: str, target: Target) -> bool:
    """Return whether an instance that has no target token is still usable through its context.

    It is if the lemma spans several tokens, or if the file marks the target's sentence, as SemEval-2010
    does: the form is then one that the lemmatiser lacks, such as a dialect spelling.
    """
    is_sentence_marked = not target.has_exact_span and any(
        map(str.isalnum, text[: target.start] + text[target.end :])
    )
    return is_sentence_marked or _contains_lemma(text, target.lemma)


def _contains_lemma(text: str, lemma: str) -> bool:
    """Return whether `text` contains `lemma` or its parenthesised reading. A phrase may be inflected."""
    text = fold_case(text)
    return any(
        all(word[: max(len(word) - 2, 2)] in text for word in words) if len(words) > 1 else words[0] in text
        for spelling in re.split(r"[()]", fold_case(lemma))
        if (words := re.findall(r"[^\s_-]+", spelling))
    )


def _is_known_form(span: str, token_type: TokenType, lemma: str, language: Language) -> bool:
    if _contains_lemma(span, lemma) or language.normalize_lemma(lemma) in language.list_lemmas(
        token_type.form
    ):
        return True
    # Any Japanese word may be spelled in kana. A single kana that is not a content word is a particle.
    is_kana_spelling = bool(_KANA_PATTERN.fullmatch(token_type.form) and _KANJI_PATTERN.search(lemma))
    return is_kana_spelling and (token_type.pos in CONTENT_POS or len(span) > 1)


def _is_similar(span: str, token_type: TokenType, lemma: str) -> bool:
    """Return whether `span` may be a spelling variant, a typo or an unlisted inflection of `lemma`."""
    lemma = fold_case(lemma)
    for spelling in (fold_case(span[:MAX_TOKEN_CHARS]), token_type.lemma):
        similarity = SequenceMatcher(None, spelling, lemma).ratio()
        may_differ_at_start = similarity >= _HIGH_SIMILARITY or _KANJI_PATTERN.match(lemma)
        if spelling[:2] == lemma[:2] or (
            similarity >= _MIN_SIMILARITY and (spelling[:1] == lemma[:1] or may_differ_at_start)
        ):
            return True
    return False


def _get_token_type(output: TokenizerOutput, token_index: int) -> TokenType:
    return TokenType.from_line(output.type_lines[output.type_ids[token_index]])


def _override_token_type(
    output: TokenizerOutput, token_index: int, target: Target, language: Language
) -> None:
    token_type = _get_token_type(output, token_index)
    if token_type.pos == UNTAGGED:
        pos = UNTAGGED
    else:
        pos = target.pos or (token_type.pos if token_type.pos in CONTENT_POS else NOUN)
    output.type_ids[token_index] = len(output.type_lines)
    lemma = language.normalize_lemma(target.lemma)
    output.type_lines.append(token_type._replace(lemma=lemma, pos=pos).to_line())

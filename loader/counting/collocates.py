"""The collocates of occurrences, found by patterns of position and part of speech, without a parser."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.collocations import Collocate, Relation
from sensegraph.loader.counting.token_classes import TokenClass, build_class_mask
from sensegraph.loader.tokens import TokenType

#: The number of collocates that an occurrence can have. It is stored format.
SLOT_COUNT = 4

_MAX_SKIP_COUNT = 4
_MAX_VERB_DISTANCE = 3
_GRADED_TAGS = ("JJR", "JJS", "RBR", "RBS")
_VERBS = (TokenClass.VERB, TokenClass.PARTICIPLE, TokenClass.GERUND)
_PREMODIFIERS = (TokenClass.DETERMINER, TokenClass.ADJECTIVE, TokenClass.NUMBER)
_VERB_GROUP = (TokenClass.AUXILIARY, TokenClass.BE, TokenClass.ADVERB)
_PUNCTUATION = (TokenClass.PADDING, TokenClass.TERMINATOR, TokenClass.COMMA, TokenClass.SYMBOL)

type _Offsets = NDArray[np.int64] | int


class _Match(NamedTuple):
    """The rows in `mask` have a collocate at `offsets` from the target, and a link word at `link_offsets`.

    `is_before` is the collocate's side in the citation form: a passive is cited as an active.
    """

    relation: Relation
    is_before: bool
    mask: NDArray[np.bool]
    offsets: _Offsets
    link_offsets: _Offsets | None = None


class _Windows:
    """The token classes around n targets. An offset is relative to the target, and is scalar or (n,)."""

    def __init__(self, classes: NDArray[np.uint8]) -> None:
        self._classes = classes
        self._target_indices = np.arange(len(classes)) * classes.shape[1] + classes.shape[1] // 2

    def get_flat_indices(self, offsets: _Offsets) -> NDArray[np.int64]:
        return self._target_indices + offsets

    def has_class(self, offsets: _Offsets, *classes: TokenClass) -> NDArray[np.bool]:
        return build_class_mask(self._classes.take(self.get_flat_indices(offsets)), *classes)

    def skip_classes(self, offsets: _Offsets, step: int, *classes: TokenClass) -> NDArray[np.int64]:
        """Return the first offsets from `offsets` on, in steps of `step`, with none of `classes`."""
        result = np.zeros(len(self._classes), np.int64) + offsets
        for _ in range(_MAX_SKIP_COUNT):
            result += step * self.has_class(result, *classes)
        return result

    def find_head_noun(self, offsets: _Offsets) -> tuple[NDArray[np.bool], NDArray[np.int64]]:
        """Return whether a noun phrase starts at `offsets`, and the offset of its last noun."""
        noun_offsets = self.skip_classes(offsets, 1, *_PREMODIFIERS)
        end_offsets = self.skip_classes(noun_offsets, 1, TokenClass.NOUN)
        is_head = (end_offsets > noun_offsets) & ~self.has_class(end_offsets, TokenClass.POSSESSIVE)
        return is_head, end_offsets - 1


def find_collocates(
    type_ids: NDArray[np.int32], classes: NDArray[np.uint8], type_lines: list[str], is_english: bool
) -> tuple[list[Collocate], NDArray[np.int32]]:
    """Return the distinct collocates, and each window's (n, SLOT_COUNT) indices in them, padded with -1.

    `type_ids` and `classes` are windows with a radius of at least 12, and the target in the middle.
    """
    windows = _Windows(classes)
    collocate_to_id: dict[Collocate, int] = {}
    columns = []
    for match in _match_english(windows) if is_english else _match_any_language(windows):
        word_ids = type_ids.take(windows.get_flat_indices(match.offsets))[match.mask].astype(np.int64)
        link_ids = np.full(len(word_ids), -1)
        if match.link_offsets is not None:
            link_ids[:] = type_ids.take(windows.get_flat_indices(match.link_offsets))[match.mask]
        codes, inverse = np.unique(word_ids << 32 | link_ids + 1, return_inverse=True)
        ids = [
            collocate_to_id.setdefault(_decode_collocate(match, code, type_lines), len(collocate_to_id))
            for code in codes.tolist()
        ]
        column = np.full(len(classes), -1, np.int32)
        column[match.mask] = np.array(ids, np.int32)[inverse]
        columns.append(column)
    slots = np.column_stack(columns)
    first_matches = np.argsort(slots < 0, axis=1, kind="stable")[:, :SLOT_COUNT]
    return list(collocate_to_id), np.take_along_axis(slots, first_matches, axis=1)


def _decode_collocate(match: _Match, code: int, type_lines: list[str]) -> Collocate:
    type_id, link_code = divmod(code, 1 << 32)
    link = TokenType.from_line(type_lines[link_code - 1]).lemma if link_code else ""
    word = TokenType.from_line(type_lines[type_id])
    form = word.form.lower() if word.tag in _GRADED_TAGS else word.form if word.is_name else ""
    return Collocate(match.relation, word.lemma, link, match.is_before, form)


def _match_adjacent_words(windows: _Windows) -> Iterator[_Match]:
    has_class = windows.has_class
    is_noun, is_adjective = has_class(0, TokenClass.NOUN), has_class(0, TokenClass.ADJECTIVE)
    is_verb = has_class(0, *_VERBS)
    yield _Match("modifier", True, is_noun & has_class(-1, TokenClass.ADJECTIVE), -1)
    yield _Match("modifier", True, (is_verb | is_adjective) & has_class(-1, TokenClass.ADVERB), -1)
    yield _Match("modifier", False, is_verb & has_class(1, TokenClass.ADVERB), 1)
    yield _Match("compound", True, is_noun & has_class(-1, TokenClass.NOUN), -1)
    yield _Match("compound", False, is_noun & has_class(1, TokenClass.NOUN), 1)
    yield _Match("modifies", False, is_adjective & has_class(1, TokenClass.NOUN), 1)
    # Without a tagger, only the side is known. Stopwords are untagged too, and are filtered when counting.
    is_untagged = has_class(0, TokenClass.UNTAGGED)
    for step in (-1, 1):
        offsets = windows.skip_classes(step, step, TokenClass.FUNCTION)
        yield _Match("neighbour", step < 0, is_untagged & has_class(offsets, TokenClass.UNTAGGED), offsets)


def _match_any_language(windows: _Windows) -> Iterator[_Match]:
    """Word order does not identify a subject or an object, so a noun is paired with its nearest verb."""
    has_class = windows.has_class
    is_noun = has_class(0, TokenClass.NOUN)
    yield from _match_adjacent_words(windows)
    yield _Match("modifier", False, is_noun & has_class(1, TokenClass.ADJECTIVE), 1)
    yield _Match("modifies", True, has_class(0, TokenClass.ADJECTIVE) & has_class(-1, TokenClass.NOUN), -1)
    pairs: list[tuple[Relation, NDArray[np.bool], TokenClass]] = [
        ("verb", is_noun, TokenClass.VERB),
        ("noun", has_class(0, TokenClass.VERB), TokenClass.NOUN),
    ]
    for relation, is_target, collocate_class in pairs:
        skipped_classes = set(TokenClass) - {*_PUNCTUATION, TokenClass.NOUN, TokenClass.VERB}
        for step in (-1, 1):
            offsets = windows.skip_classes(step, step, *skipped_classes)
            is_near = np.abs(offsets) <= _MAX_VERB_DISTANCE
            yield _Match(
                relation, step < 0, is_target & is_near & has_class(offsets, collocate_class), offsets
            )


def _match_english(windows: _Windows) -> Iterator[_Match]:
    has_class = windows.has_class
    yield from _match_adjacent_words(windows)
    yield from _match_english_noun(windows)
    yield from _match_english_verb(windows)
    for classes in ((TokenClass.NOUN,), (TokenClass.ADJECTIVE,), _VERBS):
        for step in (-1, 1):
            mask = has_class(0, *classes) & has_class(step, TokenClass.COORDINATOR)
            yield _Match("coordination", False, mask & has_class(2 * step, *classes), 2 * step, step)


def _match_english_noun(windows: _Windows) -> Iterator[_Match]:
    has_class, skip_classes = windows.has_class, windows.skip_classes
    is_head = has_class(0, TokenClass.NOUN) & ~has_class(1, TokenClass.NOUN, TokenClass.POSSESSIVE)
    before = skip_classes(skip_classes(-1, -1, TokenClass.NOUN), -1, *_PREMODIFIERS)
    # A verb after a determiner is a participial modifier, as in "the rising price".
    is_attributive = has_class(before - 1, *_PREMODIFIERS, TokenClass.POSSESSIVE)
    yield _Match("object_of", True, is_head & has_class(before, *_VERBS) & ~is_attributive, before)

    is_governed = has_class(before, TokenClass.PREPOSITION, *_VERBS)
    verb = skip_classes(1, 1, *_VERB_GROUP)
    after_be = has_class(skip_classes(verb - 1, -1, TokenClass.ADVERB), TokenClass.BE)
    has_auxiliary = verb > skip_classes(1, 1, TokenClass.ADVERB)
    is_subject = is_head & ~is_governed & has_class(verb, *_VERBS)
    is_passive = after_be & ~has_class(verb, TokenClass.GERUND)
    is_finite = has_auxiliary | has_class(verb, TokenClass.VERB)
    yield _Match("object_of", True, is_subject & is_passive, verb)
    yield _Match("subject_of", False, is_subject & is_finite & ~is_passive, verb)

    has_noun, noun = windows.find_head_noun(2)
    yield _Match("preposition", False, is_head & has_class(1, TokenClass.PREPOSITION) & has_noun, noun, 1)
    has_governor = has_class(before, TokenClass.PREPOSITION) & has_class(before - 1, TokenClass.NOUN, *_VERBS)
    yield _Match("preposition", True, is_head & has_governor, before - 1, before)


def _match_english_verb(windows: _Windows) -> Iterator[_Match]:
    has_class, skip_classes = windows.has_class, windows.skip_classes
    is_verb = has_class(0, *_VERBS) & ~has_class(-1, *_PREMODIFIERS, TokenClass.POSSESSIVE)
    previous = skip_classes(-1, -1, TokenClass.ADVERB)
    is_passive = has_class(previous, TokenClass.BE) & ~has_class(0, TokenClass.GERUND)
    has_noun, noun = windows.find_head_noun(1)
    yield _Match("object", False, is_verb & ~is_passive & has_noun, noun)

    subject = skip_classes(-1, -1, *_VERB_GROUP)
    before = skip_classes(skip_classes(subject, -1, TokenClass.NOUN), -1, *_PREMODIFIERS)
    has_subject = is_verb & has_class(subject, TokenClass.NOUN) & ~has_class(before, TokenClass.PREPOSITION)
    is_finite = (subject < previous) | has_class(0, TokenClass.VERB)
    yield _Match("object", False, has_subject & is_passive, subject)
    yield _Match("subject", True, has_subject & is_finite & ~is_passive, subject)
    yield _Match("preposition", False, is_verb & has_class(1, TokenClass.PREPOSITION), 1)

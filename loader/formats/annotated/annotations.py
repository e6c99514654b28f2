"""Texts with annotated target words, and the validation of their character offsets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from sensegraph.core.names import normalize_name
from sensegraph.core.records import InputFields, Instance, Target
from sensegraph.loader.io.files import TextFile

#: An instance and its gold sense labels.
type LabeledInstance = tuple[Instance, tuple[str, ...]]

# The name, encoding and size in bytes of each unit that is mistaken for characters.
_OFFSET_UNITS = (("UTF-8 bytes", "utf-8", 1), ("UTF-16 code units", "utf-16-le", 2))


class TargetAnnotation(NamedTuple):
    """A target in a text. `id` and `senses` are empty if the file does not specify them."""

    id: str
    word: str
    target: Target
    senses: tuple[str, ...] = ()


class AnnotatedText(NamedTuple):
    """A text with its targets. There is exactly one target, except in all-words and Japanese XML."""

    text: str
    annotations: list[TargetAnnotation]
    line_number: int
    genre: str = ""
    date: str = ""
    metadata: Mapping[str, str] = frozendict()
    input_fields: InputFields | None = None

    def assign_instance_ids(self, instance_counts: Counter[str]) -> list[str]:
        """Return each annotation's id, and update `instance_counts`, which supplies the missing ones."""
        instance_ids = []
        for annotation in self.annotations:
            instance_counts[annotation.word] += 1
            instance_ids.append(annotation.id or f"{annotation.word}.{instance_counts[annotation.word]}")
        return instance_ids

    def create_instances(self, source: str, instance_counts: Counter[str]) -> Iterator[LabeledInstance]:
        """Yield one instance per annotation, with the ids of `assign_instance_ids`."""
        for instance_id, annotation in zip(
            self.assign_instance_ids(instance_counts), self.annotations, strict=True
        ):
            instance = Instance(
                id=instance_id,
                word=annotation.word,
                text=self.text,
                target=annotation.target,
                genre=self.genre,
                source=source,
            )
            yield instance, annotation.senses


def parse_target(
    file: TextFile, line_number: int, text: str, lemma_and_pos: tuple[str, str], raw_span: tuple[str, str]
) -> Target:
    """Build a target from its unparsed start and end offsets. If both are empty, it spans all of `text`."""
    lemma, pos = lemma_and_pos
    raw_start, raw_end = raw_span
    if not raw_start and not raw_end:
        return Target(lemma, pos, start=0, end=len(text), has_exact_span=False)
    start, end = _parse_offset(raw_start), _parse_offset(raw_end)
    if not 0 <= start < end <= len(text):
        raise file.build_error(
            line_number,
            f"start {raw_start[:20]!r} and end {raw_end[:20]!r} are not a valid span in a text of "
            f"{len(text)} characters. Use 0-based character offsets, or omit both.",
        )
    return Target(lemma, pos, *_adjust_span_to_nfd(text, lemma, start, end))


def check_offset_unit(file: TextFile, line_number: int, text: str, annotation: TargetAnnotation) -> None:
    """Reject offsets that select the lemma in an encoding of `text`, but not as character indices."""
    lemma, _, start, end, _ = annotation.target
    if text.isascii() or lemma.lower() in text[start:end].lower():
        return
    for unit_name, encoding, unit_size in _OFFSET_UNITS:
        encoded_text = text.encode(encoding, "replace")
        with suppress(UnicodeDecodeError):  # An offset inside a character excludes this unit.
            char_start, char_end = (
                len(encoded_text[: offset * unit_size].decode(encoding)) for offset in (start, end)
            )
            if char_end <= start and text[char_start:char_end].lower() == lemma.lower():
                raise file.build_error(
                    line_number,
                    f"instance {annotation.id or annotation.word!r} has start {start} and end {end}, which "
                    f"select {text[start:end]!r}. They are in {unit_name}. "
                    f"Use character offsets: start {char_start}, end {char_end}.",
                )


def _parse_offset(cell: str) -> int:
    """Parse an integer in any spreadsheet notation, such as "2,0" or "6E+00". Return -1 if it is invalid."""
    if re.search(r"[1-9][.,]\d{3}$", cell):  # The separator may be a thousands separator.
        return -1
    with suppress(ValueError):
        if (value := float(cell.replace(",", "."))).is_integer():
            return int(value)
    return -1


def _adjust_span_to_nfd(text: str, lemma: str, start: int, end: int) -> tuple[int, int]:
    """Convert offsets from NFC to the decomposed `text`, if the converted span matches `lemma` better."""
    if unicodedata.is_normalized("NFC", text):
        return start, end
    nfc_text = unicodedata.normalize("NFC", text)
    nfd_start, nfd_end = (len(unicodedata.normalize("NFD", nfc_text[:offset])) for offset in (start, end))
    match_count = _count_matching_characters(text[start:end], lemma)
    if nfd_end <= len(text) and _count_matching_characters(text[nfd_start:nfd_end], lemma) > match_count:
        return nfd_start, nfd_end
    return start, end


def _count_matching_characters(form: str, lemma: str) -> int:
    character_pairs = zip(normalize_name(form).lower(), lemma.lower(), strict=False)
    return sum(form_char == lemma_char for form_char, lemma_char in character_pairs)

"""The columns of a vertical file, which has no header: they are inferred from a sample of its rows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sensegraph.loader.formats.annotated.tagsets import convert_tag, detect_tagset
from sensegraph.loader.formats.attributes import unescape_entities
from sensegraph.loader.formats.segments import AnnotatedToken

_LEMPOS = re.compile(r".+-[a-z]")
_UPOS_BY_LEMPOS_SUFFIX = {"n": "NOUN", "v": "VERB", "j": "ADJ", "a": "ADV", "r": "ADV", "m": "NUM"}
# Placeholders for a missing lemma: <unknown>, @card@, [number].
_PLACEHOLDER_LEMMA = re.compile(r"<\w+>|@\w+@|\[\w+\]|__UNDEF__|--?|")


class ColumnLayout(NamedTuple):
    form_index: int
    lemma_index: int | None
    tag_index: int | None
    tagset: str | None
    has_lempos: bool

    def parse_row(self, row: Sequence[str], has_no_space_before: bool = False) -> AnnotatedToken:
        form = unescape_entities(_get_cell(row, self.form_index) or row[0])
        lemma = unescape_entities(_get_cell(row, self.lemma_index))
        upos = convert_tag(_get_cell(row, self.tag_index), self.tagset)
        if self.has_lempos and _LEMPOS.fullmatch(lemma):
            lemma, _, suffix = lemma.rpartition("-")
            if upos == "_":
                upos = _UPOS_BY_LEMPOS_SUFFIX.get(suffix, "X")
        if "|" in lemma:  # Alternatives, or a CWB feature set.
            lemma = lemma.strip("|").partition("|")[0]
        return AnnotatedToken(
            form, "_" if _PLACEHOLDER_LEMMA.fullmatch(lemma) else lemma, upos, has_no_space_before
        )


def _get_cell(row: Sequence[str], index: int | None) -> str:
    return row[index] if index is not None and index < len(row) else ""


def infer_layout(rows: Sequence[Sequence[str]]) -> ColumnLayout:
    """The form is the first column that is not a token number. Tag and lemma follow it in any order."""
    column_count = max(map(len, rows), default=1)
    form_index = int(column_count > 1 and all(row[0].isdecimal() for row in rows))
    word_rows = [row for row in rows if _get_cell(row, form_index)[:1].isalpha()]
    forms = [row[form_index].lower() for row in word_rows]
    columns = {
        index: [_get_cell(row, index) for row in word_rows] for index in range(form_index + 1, column_count)
    }
    lemma_indices = [index for index, cells in columns.items() if _resembles_forms(cells, forms)]
    # A column that only repeats the form, in lower case or normalised, has the lowest priority.
    lemma_index = min(
        lemma_indices, key=lambda index: [cell.lower() for cell in columns[index]] == forms, default=None
    )
    tagsets = (
        (index, detect_tagset(cells)) for index, cells in columns.items() if index not in lemma_indices
    )
    tag_index, tagset = next(((index, tagset) for index, tagset in tagsets if tagset), (None, None))
    has_lempos = lemma_index is not None and _is_majority(
        [bool(_LEMPOS.fullmatch(cell)) for cell in columns[lemma_index]]
    )
    return ColumnLayout(form_index, lemma_index, tag_index, tagset, has_lempos)


def _resembles_forms(cells: list[str], forms: list[str]) -> bool:
    return _is_majority(
        [
            cell.lstrip("|")[:2].lower().rstrip("-|") == form[:2]
            for cell, form in zip(cells, forms, strict=True)
            if not _PLACEHOLDER_LEMMA.fullmatch(cell)
        ]
    )


def _is_majority(flags: list[bool]) -> bool:
    return 2 * sum(flags) >= len(flags) > 0

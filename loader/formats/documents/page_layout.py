"""Recovering paragraphs from the positions of lines on pages."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_MAX_MARGIN_LINE_COUNT = 3
_NEIGHBOR_PAGE_COUNT = 4
_HEIGHT_TOLERANCE = 0.12
_PARAGRAPH_GAP_RATIO = 1.3
_DIGITS = re.compile(r"\d+")
_ROMAN_NUMERAL = r"(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(
    rf"[-–—\[( ]*(?:(?i:page|p\.|seite|s\.|página|стр\.) ?)?(?:\d{{1,4}}|{_ROMAN_NUMERAL})"
    r"(?: ?(?:/|of|von|de|sur|из) ?\d+)?[-–—\]) ]*"
)
_SENTENCE_END = re.compile(r"[.!?:。！？．][\"'”’»«“)\]」』]*\d{0,2}$")
_LIST_MARKER = re.compile(r"[•◦▪‣●■・]")


class PositionedLine(NamedTuple):
    """A line of text. Coordinates are in points, and `bottom` increases towards the top of the page."""

    text: str
    left: float
    right: float
    bottom: float
    height: float


def remove_margin_lines(pages: list[list[PositionedLine]]) -> list[list[PositionedLine]]:
    """Remove page numbers, and the lines at the top or bottom of a page that recur on nearby pages."""
    spacing = _measure_line_spacing(pages)
    margins = [_find_margin_lines(page, spacing) for page in pages]
    filtered_pages = []
    for page_index, page in enumerate(pages):
        first_index = max(0, page_index - _NEIGHBOR_PAGE_COUNT)
        neighbors = [
            (index - page_index, line)
            for index, lines in enumerate(
                margins[first_index : page_index + _NEIGHBOR_PAGE_COUNT + 1], first_index
            )
            for line in lines
            if index != page_index
        ]
        running_lines = {
            line
            for line in margins[page_index]
            if _PAGE_NUMBER.fullmatch(line.text)
            or any(_is_recurrence(line, neighbor, distance) for distance, neighbor in neighbors)
        }
        filtered_pages.append([line for line in page if line not in running_lines])
    return filtered_pages if any(filtered_pages) else pages


def _find_margin_lines(page: list[PositionedLine], spacing: float) -> list[PositionedLine]:
    """Return the first and last few lines, if a gap separates them from the body or they are a number."""
    sorted_lines = sorted(page, key=lambda line: line.bottom)
    margin_lines = []
    for lines in (sorted_lines, sorted_lines[::-1]):
        margin_lines += [line for line in lines[:1] if _PAGE_NUMBER.fullmatch(line.text)]
        for line_count, (line, next_line) in enumerate(pairwise(lines[: _MAX_MARGIN_LINE_COUNT + 1]), 1):
            min_gap = _PARAGRAPH_GAP_RATIO * spacing * min(line.height, next_line.height)
            if abs(line.bottom - next_line.bottom) > min_gap:
                margin_lines += lines[:line_count]
                break
    return margin_lines


def _is_recurrence(line: PositionedLine, other_line: PositionedLine, page_distance: int) -> bool:
    """Whether two lines have the same position, and the same text or consecutive page numbers."""
    if abs(line.bottom - other_line.bottom) > line.height / 2 or not _has_same_height(line, other_line):
        return False
    if line.text == other_line.text:
        return True
    numbers, other_numbers = (
        [int(digits[:9]) for digits in _DIGITS.findall(text)] for text in (line.text, other_line.text)
    )
    if _SENTENCE_END.search(line.text.rstrip("0123456789")) and not line.text[-1].isdecimal():
        return False  # A sentence or a numbered footnote.
    if _DIGITS.sub("", line.text) == _DIGITS.sub("", other_line.text):
        return any(
            second - first == page_distance for first, second in zip(numbers, other_numbers, strict=False)
        )
    # A header that names the section changes, but begins or ends with the page number.
    return any(
        other_number - number == page_distance
        for number in _find_outer_numbers(line.text)
        for other_number in _find_outer_numbers(other_line.text)
    )


def _find_outer_numbers(text: str) -> list[int]:
    words = text.split()
    return [int(word) for word in (words[0], words[-1]) if word.isdecimal() and len(word) < 6]


def _has_same_height(line: PositionedLine, other_line: PositionedLine) -> bool:
    return abs(line.height - other_line.height) <= _HEIGHT_TOLERANCE * max(line.height, other_line.height)


def _measure_line_spacing(pages: list[list[PositionedLine]]) -> float:
    """Return the usual distance between the lines of a paragraph, as a multiple of their height."""
    ratios = [
        ratio
        for page in pages
        for line, next_line in pairwise(page)
        if line.height > 0 and not _SENTENCE_END.search(line.text) and next_line.text[0].islower()
        if 0.5 < (ratio := (line.bottom - next_line.bottom) / line.height) < 3
    ]
    return median(ratios) if ratios else 1.5


def group_paragraphs(pages: list[list[PositionedLine]]) -> Iterator[list[str]]:
    """Yield the lines of each paragraph. Footnotes follow the paragraph that they interrupt."""
    spacing = _measure_line_spacing(pages)
    body_height = _measure_body_height(pages)
    body_lines: list[PositionedLine] = []
    footnotes_by_index: dict[int, list[PositionedLine]] = {}
    for page in pages:
        footnote_index = _find_footnote_index(page, body_height)
        body_lines += page[:footnote_index]
        footnotes_by_index.setdefault(len(body_lines), []).extend(page[footnote_index:])
    for start, end in _find_paragraph_ranges(body_lines, spacing):
        yield [line.text for line in body_lines[start:end]]
        for index in range(start + 1, end + 1):
            footnotes = footnotes_by_index.get(index, [])
            for note_start, note_end in _find_paragraph_ranges(footnotes, spacing):
                yield [line.text for line in footnotes[note_start:note_end]]


def _measure_body_height(pages: list[list[PositionedLine]]) -> float:
    char_counts: Counter[float] = Counter()
    for page in pages:
        for line in page:
            char_counts[round(line.height, 1)] += len(line.text)
    return max(char_counts, key=char_counts.__getitem__)


def _find_footnote_index(page: list[PositionedLine], body_height: float) -> int:
    """Return the index of the first of the small lines that end `page`, if it has other lines."""
    index = len(page)
    while index and page[index - 1].height < (1 - _HEIGHT_TOLERANCE) * body_height:
        index -= 1
    return index or len(page)


def _find_paragraph_ranges(lines: list[PositionedLine], spacing: float) -> Iterator[tuple[int, int]]:
    start = 0
    for index in range(1, len(lines) + 1):
        if index == len(lines) or _is_paragraph_start(lines, index, spacing):
            yield start, index
            start = index


def _is_paragraph_start(lines: list[PositionedLine], index: int, spacing: float) -> bool:
    previous_line, line = lines[index - 1 : index + 1]
    is_sentence_end = _SENTENCE_END.search(previous_line.text) is not None
    is_previous_line_short = _is_short_line(lines, index - 1)
    if line.text[0].islower() and not is_sentence_end:
        is_heading = previous_line.height > (1 + 2 * _HEIGHT_TOLERANCE) * line.height
        return is_previous_line_short and (is_heading or _has_gap(previous_line, line, spacing))
    if not _has_same_height(previous_line, line) or _LIST_MARKER.match(line.text):
        return True
    is_indented = is_sentence_end and 0.7 < (line.left - previous_line.left) / max(line.height, 1) < 5
    return is_previous_line_short or is_indented or _has_gap(previous_line, line, spacing)


def _has_gap(previous_line: PositionedLine, line: PositionedLine, spacing: float) -> bool:
    return previous_line.bottom - line.bottom > _PARAGRAPH_GAP_RATIO * spacing * line.height


def _is_short_line(lines: list[PositionedLine], index: int) -> bool:
    """Whether the first word of the next line would have fitted well within the column."""
    line, next_line = lines[index : index + 2]
    column_width = max(
        neighbor.right - neighbor.left
        for neighbor in lines[max(0, index - 3) : index + 4]
        if _has_same_height(line, neighbor) or neighbor is line
    )
    word_length = 1 if next_line.text[0] >= "\u3000" else len(next_line.text.partition(" ")[0]) + 1
    width = line.right - line.left
    return width * (1 + word_length / len(line.text)) < 0.8 * column_width

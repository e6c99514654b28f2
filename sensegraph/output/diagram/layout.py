"""Layout of a word diagram. Each sense occupies one cell, and no two labels overlap. Units are pixels."""

import math
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import networkx as nx
lazy from numpy.typing import NDArray

from sensegraph.cypher.repositories.views import Link

type Point = tuple[float, float]

_MARGIN = 14
_MIN_CELL_WIDTH = 170
_MAX_CELL_WIDTH = 340
_CELL_HEIGHT = 170
_HEADWORD_AREA_SIZE = 120
_CAPTION_WIDTH = 84
_MAX_COLUMN_COUNT = 4
_MIN_SINGLE_ROW_WIDTH = 640
_LABEL_SPACING = 7
_SEARCH_GRID_STEP = 4
_MAX_LABEL_LENGTH = 24


class Box(NamedTuple):
    """The bounding box of a label, or of a cell if `text` is empty. (`x`, `y`) is its centre."""

    x: float
    y: float
    width: float
    height: float
    text: str = ""


class CellLayout(NamedTuple):
    """One cell per sense, the position of the headword, and the height of the diagram."""

    cells: list[Box]
    headword_position: Point
    height: int


def create_label_box(
    text: str, font_size: int, x: float = 0, y: float = 0, max_width: float = math.inf, suffix: str = ""
) -> Box:
    """Return a box that contains `text` and `suffix` in any common sans-serif font.

    `text` is elided in the middle if it is long, or if the box would exceed `max_width`.
    """
    for length in range(min(len(text), _MAX_LABEL_LENGTH), -1, -1):
        tail_length = length // 3
        head, tail = text[: max(length - tail_length - 1, 0)], text[len(text) - tail_length :]
        label = (text if length == len(text) else f"{head}…{tail}") + suffix
        if (width := estimate_label_width(label, font_size)) <= max_width:
            break
    return Box(x=x, y=y, width=width, height=round(1.7 * font_size), text=label)


def estimate_label_width(text: str, font_size: int) -> int:
    return round((sum(map(_estimate_em_width, text)) + 1.2) * font_size)


def _estimate_em_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW%":
        return 1
    return 0.36 if character in "ijlt.· " else 0.63


def compute_max_sense_count(width: int) -> int:
    """Return the number of senses that fit in one row above the headword and one row below it."""
    return 2 * max(1, min(width // _MIN_CELL_WIDTH, _MAX_COLUMN_COUNT))


def compute_max_headword_width(sense_count: int, width: int, has_caption: bool) -> float:
    """Return the width between the cells of a single row, or else between the margins and the caption."""
    if _is_single_row(sense_count, width):
        return 2 * (_HEADWORD_AREA_SIZE - _MARGIN - _LABEL_SPACING)
    return width - 2 * (_CAPTION_WIDTH if has_caption else _MARGIN)


def _is_single_row(sense_count: int, width: int) -> bool:
    return sense_count <= 2 and width >= _MIN_SINGLE_ROW_WIDTH


def compute_cell_layout(sense_count: int, width: int) -> CellLayout:
    """Position `sense_count` cells around the headword in a diagram of `width` pixels."""
    if _is_single_row(sense_count, width):
        return _compute_single_row_layout(sense_count, width)
    return _compute_two_row_layout(sense_count, width)


def _compute_single_row_layout(sense_count: int, width: int) -> CellLayout:
    """Position the first cell to the left of the headword, and the second to its right."""
    cell_width = min(width / 2 - _HEADWORD_AREA_SIZE, _MAX_CELL_WIDTH + 20)
    cell_height = _CELL_HEIGHT + 40
    height = cell_height + 2 * _MARGIN
    cell_offset = _HEADWORD_AREA_SIZE + cell_width / 2 - _MARGIN
    headword_x = width / 2
    if sense_count == 1:
        headword_x += cell_offset / 2 + cell_width / 8
    cells = [Box(headword_x + sign * cell_offset, height / 2, cell_width, cell_height) for sign in (-1, 1)]
    return CellLayout(cells[:sense_count], (headword_x, height / 2), height)


def _compute_two_row_layout(sense_count: int, width: int) -> CellLayout:
    """Position half of the cells above the headword, and the rest below it."""
    headword_y = _MARGIN + _CELL_HEIGHT + _HEADWORD_AREA_SIZE / 2
    cells = []
    for sign, column_count in ((-1, math.ceil(sense_count / 2)), (1, sense_count // 2)):
        column_width = min(width / max(column_count, 1), _MAX_CELL_WIDTH + 80)
        cell_width = min(column_width - 2 * _MARGIN + 6, _MAX_CELL_WIDTH)
        cell_y = headword_y + sign * (_HEADWORD_AREA_SIZE + _CELL_HEIGHT) / 2
        for column in range(column_count):
            cell_x = width / 2 + (column - (column_count - 1) / 2) * column_width
            cells.append(Box(cell_x, cell_y, cell_width, _CELL_HEIGHT))
    height = round(2 * headword_y if sense_count > 1 else headword_y + _HEADWORD_AREA_SIZE / 3)
    return CellLayout(cells, (width / 2, headword_y), height)


def position_labels(
    cell: Box, headword_position: Point, sense_box: Box, keyword_boxes: Sequence[Box], links: Sequence[Link]
) -> tuple[Box, dict[int, Box]]:
    """Position the label of a sense and the labels of its keywords in `cell`.

    The endpoints of `links` are texts of `keyword_boxes`. Return the positioned `sense_box`, and the
    positioned keyword boxes by their index in `keyword_boxes`. A keyword that does not fit is omitted.
    """
    sense_box, keyword_area = _position_sense_box(cell, headword_position, sense_box)
    positions = _compute_spring_layout(keyword_boxes, links)
    positioned_boxes: dict[int, Box] = {}
    for index, (keyword_box, (x, y)) in enumerate(zip(keyword_boxes, positions, strict=True)):
        preferred_box = keyword_box._replace(
            x=keyword_area.x + x * (keyword_area.width - keyword_box.width),
            y=keyword_area.y + y * (keyword_area.height - keyword_box.height),
        )
        if box := _find_nearest_free_box(preferred_box, cell, [sense_box, *positioned_boxes.values()]):
            positioned_boxes[index] = box
    return sense_box, positioned_boxes


def _position_sense_box(cell: Box, headword_position: Point, sense_box: Box) -> tuple[Box, Box]:
    """Return `sense_box` moved to the edge of `cell` nearest the headword, and the area left for keywords."""
    headword_x, headword_y = headword_position
    if headword_y == cell.y:
        direction = math.copysign(0.5, headword_x - cell.x)
        sense_box = sense_box._replace(x=cell.x + direction * (cell.width - sense_box.width), y=cell.y)
        keyword_area = cell._replace(
            x=cell.x - direction * sense_box.width * 0.6, width=cell.width - sense_box.width * 0.6
        )
    else:
        direction = math.copysign(0.5, headword_y - cell.y)
        sense_box = sense_box._replace(x=cell.x, y=cell.y + direction * (cell.height - sense_box.height))
        keyword_area = cell._replace(
            y=cell.y - direction * sense_box.height, height=cell.height - sense_box.height
        )
    return sense_box, keyword_area


def _compute_spring_layout(keyword_boxes: Sequence[Box], links: Sequence[Link]) -> NDArray[np.float64]:
    """Return force-directed positions in [-0.5, 0.5], shape (keyword_count, 2)."""
    # The dummy node "" is adjacent to every keyword, which keeps the graph connected.
    nodes = ["", *(box.text for box in keyword_boxes)]
    graph = nx.star_graph(nodes)
    edges = ((source, target) for source, target, _ in links if source in graph and target in graph)
    graph.add_edges_from(edges, weight=2)
    position_by_node = nx.spring_layout(graph, k=1.2, iterations=30, seed=0)
    positions = np.array([position_by_node[node] for node in nodes])
    minimum, maximum = positions.min(axis=0), positions.max(axis=0)
    return (positions[1:] - (minimum + maximum) / 2) / np.maximum(maximum - minimum, 1e-9)


def _find_nearest_free_box(preferred_box: Box, cell: Box, obstacles: Sequence[Box]) -> Box | None:
    """Move `preferred_box` to the nearest grid point in `cell` at which it overlaps none of `obstacles`."""
    max_x_offset = (cell.width - preferred_box.width) / 2
    max_y_offset = (cell.height - preferred_box.height) / 2
    grid_x, grid_y = np.meshgrid(
        cell.x + np.arange(-max_x_offset, max_x_offset, _SEARCH_GRID_STEP),
        cell.y + np.arange(-max_y_offset, max_y_offset, _SEARCH_GRID_STEP),
        sparse=True,
    )
    squared_distances = (grid_x - preferred_box.x) ** 2 + (grid_y - preferred_box.y) ** 2
    for obstacle in obstacles:
        overlaps_x = abs(grid_x - obstacle.x) < (obstacle.width + preferred_box.width) / 2 + _LABEL_SPACING
        overlaps_y = abs(grid_y - obstacle.y) < (obstacle.height + preferred_box.height) / 2 + _LABEL_SPACING
        squared_distances[overlaps_x & overlaps_y] = np.inf
    if not np.isfinite(squared_distances).any():
        return None
    row, column = np.unravel_index(squared_distances.argmin(), squared_distances.shape)
    return preferred_box._replace(x=float(grid_x[0, column]), y=float(grid_y[row, 0]))

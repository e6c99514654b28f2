"""The SVG diagram of a word: the headword, its senses, and each sense's keywords with their top links."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

lazy import matplotlib
lazy import resvg_py
lazy from scipy.spatial import ConvexHull

from sensegraph.core.entries import Entry, SenseEntry
from sensegraph.core.records import Level
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_with_retry
from sensegraph.cypher.repositories.views import Link, read_member_links
from sensegraph.cypher.store import Store
from sensegraph.entries.building import build_entry
from sensegraph.errors import InputError
from sensegraph.graph.lookup import WordResolver, find_word
from sensegraph.output.diagram.layout import (
    Box,
    Point,
    compute_cell_layout,
    compute_max_headword_width,
    compute_max_sense_count,
    create_label_box,
    estimate_label_width,
    position_labels,
)
from sensegraph.utils.text import replace_invalid_xml_characters

DEFAULT_DIAGRAM_WIDTH = 960

_VALID_WIDTHS = range(280, 4001)
# Each colour has enough contrast with white text.
_PALETTE = ("#1f66b0", "#bf5412", "#24794a", "#8b46b0", "#b72f5e", "#0d7682", "#7d6608", "#5558c9")
_MUTED_COLOR = "#68707b"
_TEXT_COLOR = "#20252c"
_MAX_KEYWORD_COUNT = 8
_MAX_LINKS_PER_KEYWORD = 2
_KEYWORD_FONT_SIZE = 13
_SENSE_FONT_SIZE = 13
_HEADWORD_FONT_SIZES = range(20, 13, -1)
_LABEL_SUFFIX_PATTERN = re.compile(r"((?:\.[nvar])?(?:\.\d+)+[a-z]*$)")
_PNG_SCALE = 2

#: Maps (word, sense label or None) to the URL of that word or sense.
type UrlBuilder = Callable[[str, str | None], str]


@dataclass
class Picture:
    """A word diagram as an SVG document. Notebooks render it inline."""

    svg: str = field(repr=False)

    def png(self) -> bytes:
        """Rasterise the diagram at twice its size. Glyphs missing from DejaVu Sans use the system fonts."""
        font_paths = Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVuSans*.ttf")
        png_data = resvg_py.svg_to_bytes(
            self.svg, zoom=_PNG_SCALE, font_files=list(map(str, font_paths)), sans_serif_family="DejaVu Sans"
        )
        return bytes(png_data)

    def _repr_svg_(self) -> str:
        return self.svg


class _SenseLayout(NamedTuple):
    """The positioned labels of one sense. The endpoints of `links` are keys of `keyword_boxes`."""

    sense: SenseEntry
    color: str
    sense_box: Box
    keyword_boxes: dict[str, Box]
    links: list[Link]


def draw_word_diagram(
    store: Store,
    query: str,
    level: Level,
    width: int,
    build_url: UrlBuilder | None = None,
    resolve_query: WordResolver = find_word,
    label_order: Sequence[str] = (),
) -> Picture:
    """Draw the word that `query` names, `width` pixels wide. With `build_url`, labels are hyperlinks.

    `label_order` is that of `assign_sense_colors`.
    """
    if width not in _VALID_WIDTHS:
        raise InputError(
            f"Invalid diagram width={width}. Specify {_VALID_WIDTHS[0]} to {_VALID_WIDTHS[-1]} pixels."
        )

    def read_and_draw_word(metadata: GraphMetadata) -> Picture:
        word = resolve_query(store, metadata, query, ["keywords"])
        entry = build_entry(word, level, False, {})
        colors = assign_sense_colors(entry, label_order)
        visible_labels = list(colors)[: compute_max_sense_count(width)]
        senses = [sense for sense in entry.senses if sense.label in visible_labels]
        keywords_by_label = {sense.label: sense.words[:_MAX_KEYWORD_COUNT] for sense in senses}
        links_by_label = read_member_links(store, word.key, keywords_by_label, metadata.tau)
        cells, headword_position, height = compute_cell_layout(len(senses), width)
        layouts = [
            _compute_sense_layout(
                sense, colors[sense.label], cell, headword_position, links_by_label.get(sense.label, [])
            )
            for sense, cell in zip(senses, cells, strict=True)
        ]
        return Picture(_render_svg(entry, headword_position, layouts, width, height, build_url))

    return read_with_retry(store, read_and_draw_word)


def assign_sense_colors(entry: Entry, label_order: Sequence[str] = ()) -> dict[str, str]:
    """Map sense labels to colours: those of `label_order` first, then by descending share with names last.

    Senses beyond the palette are grey.
    """
    ranks = {label: rank for rank, label in enumerate(label_order)}
    ranked_senses = sorted(
        entry.senses, key=lambda sense: (ranks.get(sense.label, len(ranks)), sense.is_name, -sense.share)
    )
    return {
        sense.label: _PALETTE[rank] if rank < len(_PALETTE) else _MUTED_COLOR
        for rank, sense in enumerate(ranked_senses)
    }


def format_percent(proportion: float) -> str:
    return "<1%" if proportion < 0.01 else f"{proportion:.0%}"


def _compute_sense_layout(
    sense: SenseEntry, color: str, cell: Box, headword_position: Point, links: list[Link]
) -> _SenseLayout:
    keywords = sense.words[:_MAX_KEYWORD_COUNT]
    top_links = _select_top_links(keywords, links)
    sense_box = _create_sense_box(sense, cell.width)
    label_boxes = [
        create_label_box(keyword, _KEYWORD_FONT_SIZE, max_width=cell.width - 1) for keyword in keywords
    ]
    sense_box, boxes_by_index = position_labels(cell, headword_position, sense_box, label_boxes, top_links)
    keyword_boxes = {keywords[index]: box for index, box in boxes_by_index.items()}
    visible_links = [link for link in top_links if set(link[:2]) <= keyword_boxes.keys()]
    return _SenseLayout(
        sense=sense, color=color, sense_box=sense_box, keyword_boxes=keyword_boxes, links=visible_links
    )


def _create_sense_box(sense: SenseEntry, max_width: float) -> Box:
    """Only the headword is elided, since the rest of the label distinguishes the senses."""
    headword, *label_suffix = _LABEL_SUFFIX_PATTERN.split(sense.label)
    suffix = f"{''.join(label_suffix)} · {'name ' if sense.is_name else ''}{format_percent(sense.share)}"
    # The label is bold, so it is measured at a larger font size.
    return create_label_box(headword, _SENSE_FONT_SIZE + 1, max_width=max_width, suffix=suffix)


def _select_top_links(keywords: Sequence[str], links: Sequence[Link]) -> list[Link]:
    """Return the highest-weighted links of each keyword, in descending order of weight.

    The keywords of a sense are nearly a clique, so drawing all their links would obscure the labels.
    """
    ranked_links = sorted(links, key=lambda link: -link[2])
    top_links: set[Link] = set()
    for keyword in keywords:
        incident_links = [link for link in ranked_links if keyword in link[:2]]
        top_links.update(incident_links[:_MAX_LINKS_PER_KEYWORD])
    return [link for link in ranked_links if link in top_links]


def _render_svg(
    entry: Entry,
    headword_position: Point,
    layouts: list[_SenseLayout],
    width: int,
    height: int,
    build_url: UrlBuilder | None,
) -> str:
    omitted_sense_count = len(entry.senses) - len(layouts)
    max_width = compute_max_headword_width(len(layouts), width, omitted_sense_count > 0)
    font_size = next(
        (size for size in _HEADWORD_FONT_SIZES if estimate_label_width(entry.word, size) <= max_width),
        _HEADWORD_FONT_SIZES[-1],
    )
    headword_box = create_label_box(entry.word, font_size, *headword_position, max_width=max_width)
    root = _create_root_element(f"The senses of {entry.word}", width, height)
    for layout in layouts:
        _draw_sense_background(root, layout, headword_box)
    for layout in layouts:
        parent = _add_hyperlink(root, build_url, entry.word, layout.sense.label)
        _draw_label(parent, layout.sense_box, _SENSE_FONT_SIZE, layout.color, is_filled=True)
        for keyword, box in layout.keyword_boxes.items():
            _draw_label(_add_hyperlink(root, build_url, keyword), box, _KEYWORD_FONT_SIZE, layout.color)
    _draw_label(root, headword_box, font_size, _TEXT_COLOR, is_filled=True)
    if omitted_sense_count:
        caption = _add_element(
            root,
            "text",
            x=width - 8,
            y=headword_box.y + 4,
            fill=_MUTED_COLOR,
            font_size=12,
            text_anchor="end",
        )
        caption.text = f"+ {omitted_sense_count} more"
    return tostring(root, encoding="unicode")


def _create_root_element(title: str, width: int, height: int) -> Element:
    attributes = {
        "xmlns": "http://www.w3.org/2000/svg",
        "width": str(width),
        "height": str(height),
        "viewBox": f"0 0 {width} {height}",
        "font-family": "system-ui, sans-serif",
        "text-anchor": "middle",
    }
    root = Element("svg", attributes)
    _add_element(root, "title").text = replace_invalid_xml_characters(title)
    _add_element(root, "rect", width=width, height=height, fill="white")
    return root


def _draw_sense_background(root: Element, layout: _SenseLayout, headword_box: Box) -> None:
    """Draw the convex hull of the labels of a sense, its line to the headword, and its keyword links."""
    corners = [
        (box.x + x_sign * (box.width / 2 - 8), box.y + y_sign * (box.height / 2 - 8))
        for box in (layout.sense_box, *layout.keyword_boxes.values())
        for x_sign in (-1, 1)
        for y_sign in (-1, 1)
    ]
    hull_points = " ".join("{:.0f},{:.0f}".format(*corners[index]) for index in ConvexHull(corners).vertices)
    layer = _add_element(root, "g", stroke=layout.color, fill=layout.color)
    _add_element(layer, "polygon", points=hull_points, opacity=0.1, stroke_width=30, stroke_linejoin="round")
    _draw_line(layer, headword_box, layout.sense_box, width=1.5 + 9 * layout.sense.share, opacity=0.75)
    for source, target, _ in layout.links:
        _draw_line(layer, layout.keyword_boxes[source], layout.keyword_boxes[target], width=1.3, opacity=0.55)


def _draw_line(parent: Element, start: Box, end: Box, width: float, opacity: float) -> None:
    _add_element(
        parent, "line", x1=start.x, y1=start.y, x2=end.x, y2=end.y, stroke_width=width, opacity=opacity
    )


def _draw_label(parent: Element, box: Box, font_size: int, color: str, is_filled: bool = False) -> None:
    _add_element(
        parent,
        "rect",
        x=box.x - box.width / 2,
        y=box.y - box.height / 2,
        width=box.width,
        height=box.height,
        rx=box.height / 2,
        fill=color if is_filled else "white",
        stroke=color,
    )
    text_element = _add_element(
        parent,
        "text",
        x=box.x,
        y=box.y + 0.35 * font_size,
        fill="white" if is_filled else _TEXT_COLOR,
        font_size=font_size,
        font_weight="bold" if is_filled else "normal",
    )
    text_element.text = replace_invalid_xml_characters(box.text)


def _add_hyperlink(
    parent: Element, build_url: UrlBuilder | None, word: str, label: str | None = None
) -> Element:
    """Return a new `a` element that links to `word` or its sense `label`, or `parent` without `build_url`."""
    return _add_element(parent, "a", href=build_url(word, label)) if build_url else parent


def _add_element(parent: Element, tag: str, **attributes: str | float) -> Element:
    """Append a child element. Underscores in attribute names become hyphens, and numbers are rounded."""
    svg_attributes = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, svg_attributes)

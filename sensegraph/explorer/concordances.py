"""The routes that return concordance lines, and the text around one of them."""

from flask import Blueprint, render_template, request

from sensegraph.core.occurrences import format_occurrence_id, parse_occurrence_id
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_with_retry, require_senses
from sensegraph.editing.review import read_review_lines
from sensegraph.errors import UnknownWordError
from sensegraph.explorer.documents import read_document_excerpt
from sensegraph.explorer.lines import Line, Pagination, create_pagination, extract_lines
from sensegraph.explorer.request_context import get_line_cache, get_requested_level, get_store
from sensegraph.graph.lookup import find_word
from sensegraph.tagging.concordance import ConcordanceOptions, read_concordance_lines

_PAGE_SIZE = 8
# Fewer lines let an editor compare several senses without scrolling.
_EDITOR_PAGE_SIZE = 5
_MAX_SEARCH_RESULT_COUNT = 40
_DEFAULT_EXCERPT_RADIUS = 700
_MAX_EXCERPT_RADIUS = 250_000

concordances = Blueprint("concordances", __name__)


def _is_selectable() -> bool:
    return request.args.get("selectable") == "1"


def _render_lines(metadata: GraphMetadata, lines: list[Line], pagination: Pagination, caption: str) -> str:
    return render_template(
        "concordance.html",
        language=metadata.language,
        lines=lines,
        pagination=pagination,
        caption=caption,
        is_selectable=_is_selectable(),
    )


@concordances.get("/lines/<path:query>")
def show_sample_lines(query: str) -> str:
    """Return a page of the occurrences that are stored with a sense, most typical first."""
    label = request.args.get("sense", "")
    page_size = _EDITOR_PAGE_SIZE if _is_selectable() else _PAGE_SIZE

    def render_page(metadata: GraphMetadata) -> str:
        word = find_word(get_store(), metadata, query, ["occurrences"])
        sense = next((sense for sense in word.senses + word.hidden_senses if sense.label == label), None)
        if sense is None:
            raise UnknownWordError(f"{word.name!r} has no sense {label!r}. Reload the page.")
        pagination = create_pagination(request.args.get("page", 1, int), page_size, len(sense.occurrences))
        occurrence_ids = sense.occurrences[pagination.item_slice].tolist()
        lines = get_line_cache().read_lines(metadata, occurrence_ids)
        return _render_lines(metadata, lines, pagination, "sampled")

    return read_with_retry(get_store(), render_page)


@concordances.get("/review/<path:query>")
def show_review_lines(query: str) -> str:
    """Return a page of the sampled lines that the editor has not assigned, least certain first."""
    metadata = require_senses(get_store())
    review_lines = [line for line in read_review_lines(get_store(), query) if not line.is_pinned]
    pagination = create_pagination(request.args.get("page", 1, int), _PAGE_SIZE, len(review_lines))
    review_lines = review_lines[pagination.item_slice]
    lines = get_line_cache().read_lines(metadata, [line.occurrence_id for line in review_lines])
    lines = [
        line._replace(sense=review_line.sense, score=review_line.certainty)
        for line, review_line in zip(lines, review_lines, strict=True)
    ]
    return _render_lines(metadata, lines, pagination, "unreviewed")


@concordances.get("/find/<path:query>")
def show_search_results(query: str) -> str:
    """Return the corpus lines of a word or a sense that match the filters of `concordance`."""
    metadata = require_senses(get_store())
    options = ConcordanceOptions(
        where=[condition for condition in request.args.get("where", "").split(";") if condition.strip()],
        collocate=request.args.get("collocate", "").strip() or None,
        limit=_MAX_SEARCH_RESULT_COUNT,
    )
    matches = read_concordance_lines(
        get_store(), request.args.get("sense") or query, get_requested_level(), options
    )
    occurrence_ids = [parse_occurrence_id(match.occurrence) for match in matches]
    lines_by_id = extract_lines(get_store(), metadata, occurrence_ids, are_stored_ids=False)
    lines = [
        lines_by_id[occurrence_id]._replace(sense=match.sense, score=match.score)
        for occurrence_id, match in zip(occurrence_ids, matches, strict=True)
    ]
    caption = "or more" if len(lines) == _MAX_SEARCH_RESULT_COUNT else "found"
    return _render_lines(metadata, lines, Pagination(1, _MAX_SEARCH_RESULT_COUNT, len(lines)), caption)


@concordances.get("/text/<occurrence>")
def show_document_excerpt(occurrence: str) -> str:
    radius = min(max(request.args.get("radius", _DEFAULT_EXCERPT_RADIUS, int), 1), _MAX_EXCERPT_RADIUS)
    metadata = require_senses(get_store())
    occurrence_id = parse_occurrence_id(occurrence)
    return render_template(
        "document.html",
        language=metadata.language,
        occurrence=format_occurrence_id(occurrence_id),
        excerpt=read_document_excerpt(get_store(), metadata, occurrence_id, radius),
        next_radius=4 * radius if radius < _MAX_EXCERPT_RADIUS else None,
    )

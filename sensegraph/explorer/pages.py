"""The routes that read the graph. Templates escape all variables."""

from collections.abc import Collection
from dataclasses import replace

from flask import Blueprint, Response, current_app, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from sensegraph.core.pos import format_word_name
from sensegraph.core.senses import Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import SenseField, require_senses
from sensegraph.cypher.repositories.views import find_completions
from sensegraph.cypher.store import Store
from sensegraph.entries.building import read_ambiguous_entries, read_entry
from sensegraph.explorer.access import get_edit_access
from sensegraph.explorer.request_context import (
    build_word_url,
    get_line_cache,
    get_requested_level,
    get_store,
    is_exact_requested,
    render_with_language,
)
from sensegraph.explorer.tagging import TextTagger
from sensegraph.graph.lookup import (
    find_labelled_word,
    find_word,
    fold_form,
    get_label_senses,
    look_up_word,
    split_word_query,
)
from sensegraph.output.diagram.svg import DEFAULT_DIAGRAM_WIDTH, assign_sense_colors, draw_word_diagram

MAX_TEXT_LENGTH = 20_000
TEXT_TOO_LONG_MESSAGE = (
    f"The text exceeds the limit of {MAX_TEXT_LENGTH:,} characters. "
    "To tag a longer text, run `sensegraph tag FILE`."
)

_OVERVIEW_WORD_COUNT = 30
_MAX_COMPLETION_COUNT = 8

pages = Blueprint("pages", __name__)


@pages.get("/")
def show_overview() -> str:
    entries = read_ambiguous_entries(get_store(), _OVERVIEW_WORD_COUNT, "coarse")
    metadata = require_senses(get_store())
    return render_template("overview.html", metadata=metadata, language=metadata.language, entries=entries)


@pages.get("/search")
def redirect_search() -> ResponseReturnValue:
    query = request.args.get("q", "").strip().strip("/")
    if not query.strip("."):
        return redirect(url_for("pages.show_overview"))
    return redirect(build_word_url(query, exact=is_exact_requested()))


@pages.get("/complete")
def list_completions() -> Response:
    prefix = fold_form(request.args.get("q", "").strip(), require_senses(get_store()))
    return jsonify(find_completions(get_store(), prefix, _MAX_COMPLETION_COUNT) if prefix else [])


@pages.get("/word/<path:query>")
def show_word(query: str) -> ResponseReturnValue:
    if word := find_labelled_word(get_store(), require_senses(get_store()), query, []):
        return redirect(_build_label_url(word, query.strip().lower()))
    get_line_cache().clear()
    return _render_entry("word.html", query)


def _build_label_url(word: Word, label: str) -> str:
    """Return the URL of the sense `label`, or of a page that names the successors of a retired one."""
    sense = next(iter(get_label_senses(word, label) or ()), None)
    headword = find_word(get_store(), require_senses(get_store()), label, [])
    return url_for(
        "pages.show_word",
        query=headword.name,
        exact=1,
        level="fine" if sense and sense.level == "fine" else None,
        retired=label if label in word.retired_labels else None,
        _anchor=sense.label if sense and label not in word.retired_labels else None,
    )


@pages.get("/entry/<path:query>")
def show_entry(query: str) -> str:
    """Return the part of a word's page that an edit changes."""
    return _render_entry("entry.html", query)


def _render_entry(template: str, query: str) -> str:
    level = get_requested_level()
    entry = read_entry(get_store(), query, level, examples=0, exact=is_exact_requested())
    pos = split_word_query(query)[1]
    # An edit changes the shares. The displayed order is kept, so that colours and shortcuts do not move.
    label_order = request.args.getlist("order")
    ranks = {label: rank for rank, label in enumerate(label_order)}
    senses = sorted(entry.senses, key=lambda sense: ranks.get(sense.label, len(ranks)))
    return render_with_language(
        template,
        query=query,
        exact=is_exact_requested(),
        headword_query=format_word_name(entry.word, pos),
        pos=pos,
        entry=replace(entry, senses=senses),
        is_editable=bool(get_edit_access()) and level == "coarse" and entry.method != "links",
        colors=assign_sense_colors(entry, label_order),
        label_order=label_order,
        level=level,
    )


@pages.get("/picture/<path:query>")
def show_diagram(query: str) -> Response:
    diagram = draw_word_diagram(
        get_store(),
        query,
        get_requested_level(),
        request.args.get("width", DEFAULT_DIAGRAM_WIDTH, int),
        build_word_url,
        _resolve_page_query,
        request.args.getlist("order"),
    )
    return Response(diagram.svg, mimetype="image/svg+xml")


def _resolve_page_query(
    store: Store, metadata: GraphMetadata, query: str, fields: Collection[SenseField]
) -> Word:
    """Return the word with the senses that its page lists."""
    return look_up_word(store, metadata, query, fields, is_exact_requested()).word


@pages.route("/tag", methods=["GET", "POST"])
def tag_text() -> ResponseReturnValue:
    text = request.form.get("text", "").replace("\r\n", "\n")
    level = get_requested_level()
    if len(text) > MAX_TEXT_LENGTH:
        return render_with_language("tag.html", text=text, level=level, message=TEXT_TOO_LONG_MESSAGE), 413
    tagger: TextTagger = current_app.extensions["taggers"][level]
    paragraphs = tagger.tag_text(text) if text.strip() else []
    return render_with_language("tag.html", text=text, paragraphs=paragraphs, level=level)

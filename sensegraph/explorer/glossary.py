"""The page of approved words, and the download of a glossary."""

import io
import tempfile
from pathlib import Path

from flask import Blueprint, Response, render_template, request, send_file

from sensegraph.cypher.repositories.senses import read_approved_labels, require_senses
from sensegraph.entries.building import build_entry
from sensegraph.errors import InputError
from sensegraph.explorer.request_context import get_connection, get_store
from sensegraph.graph.lookup import find_word
lazy from sensegraph.workflows.export import export

_SUFFIX_BY_FORMAT = {"html": ".html", "xlsx": ".xlsx", "dmlex": ".json"}
_MAX_LISTED_ENTRY_COUNT = 200

glossary = Blueprint("glossary", __name__)


@glossary.get("/glossary")
def show_glossary() -> str:
    metadata = require_senses(get_store())
    labels = sorted(read_approved_labels(get_store()))
    words = (
        find_word(get_store(), metadata, label, ["keywords"]) for label in labels[:_MAX_LISTED_ENTRY_COUNT]
    )
    entries = [build_entry(word, "coarse", False, {}) for word in words]
    return render_template(
        "glossary.html", language=metadata.language, word_count=len(labels), entries=entries
    )


@glossary.get("/glossary/download")
def download_glossary() -> Response:
    """Return the entries of the comma-separated `words`, or else of the approved words."""
    output_format = request.args.get("format", "")
    if output_format not in _SUFFIX_BY_FORMAT:
        raise InputError(f"The format is {output_format!r}. Use one of: {', '.join(_SUFFIX_BY_FORMAT)}.")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"glossary{_SUFFIX_BY_FORMAT[output_format]}")
        export(path, words=request.args.get("words", "").strip() or None, **get_connection())
        return send_file(io.BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)

"""The Flask application: its configuration, error pages and security headers."""

import neo4j
from flask import Flask, Response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError
from werkzeug.serving import WSGIRequestHandler

from sensegraph.core.pos import POS_NAMES
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.cypher.store import Store
from sensegraph.dictionary.dictionaries import Dictionary, open_dictionary
from sensegraph.errors import InputError, SensegraphError, ServerError, UnknownWordError
from sensegraph.explorer.access import EditAccess
from sensegraph.explorer.comparisons import ResultCache, comparisons
from sensegraph.explorer.concordances import concordances
from sensegraph.explorer.editing import editing
from sensegraph.explorer.formatting import format_count, format_message
from sensegraph.explorer.glossary import glossary
from sensegraph.explorer.lines import LineCache, format_document_name
from sensegraph.explorer.missing_senses import MatchCache, missing_senses
from sensegraph.explorer.pages import MAX_TEXT_LENGTH, TEXT_TOO_LONG_MESSAGE, pages
from sensegraph.explorer.request_context import build_word_url
from sensegraph.explorer.tagging import TextTagger
from sensegraph.output.diagram.svg import assign_sense_colors, format_percent

# A frequent word belongs to hundreds of link communities.
_MAX_SENSE_COUNT = 50
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src-attr 'unsafe-inline'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_STATUS_BY_ERROR_TYPE = {UnknownWordError: 404, InputError: 400, ServerError: 503}


class QuietRequestHandler(WSGIRequestHandler):
    """A request handler that writes no access log."""

    def log_request(self, *_: object) -> None:
        pass


class _ExplorerApp(Flask):
    def dispatch_request(self) -> ResponseReturnValue:
        with translate_errors():
            return super().dispatch_request()


def create_app(
    store: Store,
    edit_access: EditAccess | None = None,
    driver: neo4j.Driver | None = None,
    dictionary: Dictionary | None = None,
) -> Flask:
    """Without `edit_access`, no route writes to the graph. `driver` is the argument that opened `store`."""
    app = _ExplorerApp(__name__)
    # Rejecting every other Host header prevents DNS rebinding.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    # A percent-encoded character takes up to 12 bytes.
    app.config["MAX_CONTENT_LENGTH"] = 16 * MAX_TEXT_LENGTH
    app.extensions |= {
        "store": store,
        "comparison_cache": ResultCache(),
        "driver": driver,
        "edit_access": edit_access,
        "line_cache": LineCache(store),
        "match_cache": MatchCache(dictionary or open_dictionary(None)),
        "taggers": {"coarse": TextTagger(store, "coarse"), "fine": TextTagger(store, "fine")},
    }
    app.jinja_env.filters |= {
        function.__name__: function
        for function in (format_count, format_document_name, format_message, format_percent)
    }
    app.jinja_env.globals |= {
        "graph": store.graph,
        "is_editor": edit_access is not None,
        "pos_names": POS_NAMES,
        "max_text_length": MAX_TEXT_LENGTH,
        "max_sense_count": _MAX_SENSE_COUNT,
        "assign_sense_colors": assign_sense_colors,
        "build_word_url": build_word_url,
    }
    app.register_error_handler(SensegraphError, _handle_sensegraph_error)
    app.register_error_handler(HTTPException, _handle_http_error)
    app.after_request(_add_security_headers)
    for blueprint in (pages, concordances, comparisons, glossary, missing_senses, editing):
        app.register_blueprint(blueprint)
    return app


def _handle_sensegraph_error(error: SensegraphError) -> ResponseReturnValue:
    page = render_template(
        "error.html",
        message=str(error),
        suggestions=error.suggestions if isinstance(error, UnknownWordError) else (),
        # The remedy that the message names is a button in the editor.
        can_cluster=isinstance(error, UnknownWordError) and "`sensegraph cluster --words" in str(error),
        failed_query=(request.view_args or {}).get("query", ""),
    )
    return page, _STATUS_BY_ERROR_TYPE.get(type(error), 409)


def _handle_http_error(error: HTTPException) -> ResponseReturnValue:
    if isinstance(error, SecurityError):
        return Response("The Host header must be 127.0.0.1 or localhost.", 400, mimetype="text/plain")
    is_text_too_long = isinstance(error, RequestEntityTooLarge) and request.endpoint == "pages.tag_text"
    message = TEXT_TOO_LONG_MESSAGE if is_text_too_long else error.description
    return render_template("error.html", message=message), error.code or 500


def _add_security_headers(response: Response) -> Response:
    response.headers.update(_SECURITY_HEADERS)
    return response

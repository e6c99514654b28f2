"""Authorisation of edits.

The token travels in a request header, and the page keeps it in `localStorage`. A cookie would also be sent
to every other port of the host, whatever its SameSite attribute.
"""

import secrets

from flask import current_app, request
from werkzeug.exceptions import Forbidden

TOKEN_HEADER = "X-Edit-Token"


class EditAccess:
    """The secrets of one run of the explorer."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe()
        self._login_codes: set[str] = set()

    def create_login_code(self) -> str:
        """Return a single-use substitute for the token, since other accounts can read process arguments."""
        code = secrets.token_urlsafe()
        self._login_codes.add(code)
        return code

    def redeem_login_code(self, code: str) -> bool:
        try:
            self._login_codes.remove(code)
        except KeyError:
            return False
        return True


def get_edit_access() -> EditAccess | None:
    """Return None if the explorer is read-only."""
    return current_app.extensions["edit_access"]


def check_edit_request() -> None:
    """Raise Forbidden unless the request has the token, and was not sent by a page of another origin."""
    if (access := get_edit_access()) is None:
        raise Forbidden("This explorer is read-only. To edit, start it with `sensegraph explore --edit`.")
    # Browsers send Origin with every POST. Other clients need only the token.
    if request.origin not in (None, request.host_url.removesuffix("/")):
        raise Forbidden(f"The request's Origin is {request.origin!r}. Only the explorer's pages can edit.")
    if not secrets.compare_digest(request.headers.get(TOKEN_HEADER, "").encode(), access.token.encode()):
        raise Forbidden(
            "The edit token is missing or invalid. Open the link that `sensegraph explore --edit` printed."
        )

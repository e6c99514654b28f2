"""Translation of the Neo4j driver's exceptions into ServerError messages with a cause and a fix."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

lazy import neo4j

from sensegraph.cypher.server.home import ServerDirectory
from sensegraph.errors import ServerError

_RETRY_HINT = "run the command again; nothing is counted twice"
_AUTHENTICATION_CODES = ("Unauthorized", "CredentialsExpired", "AuthenticationRateLimit")
_READ_ONLY_CODES = ("Forbidden", "ForbiddenOnReadOnlyDatabase", "WriteOnReadOnlyAccessDatabase", "AccessMode")
_TERMINATION_CODES = ("Terminated", "LockClientStopped", "TransactionMarkedAsFailed")


@contextmanager
def translate_errors() -> Iterator[None]:
    """Raise ServerError for a driver exception. Exceptions that indicate a bug propagate unchanged."""
    try:
        yield
    except neo4j.exceptions.GqlError as error:
        if (message := _describe_error(error)) is None:
            raise
        raise ServerError(message) from error


def _describe_error(error: neo4j.exceptions.GqlError) -> str | None:
    """Return the message for `error`, or None if the user cannot fix its cause."""
    exceptions = neo4j.exceptions
    connection_errors = (
        exceptions.ServiceUnavailable,
        exceptions.SessionExpired,
        exceptions.ConnectionAcquisitionTimeoutError,
    )
    if isinstance(error, connection_errors):
        return f"The connection to Neo4j was lost. When the server is available, {_RETRY_HINT}."
    if not isinstance(error, exceptions.Neo4jError):
        return None
    code = (error.code or "").rpartition(".")[2]
    server_message = (error.message or "").strip().rstrip(".")
    if message := _describe_access_error(code, server_message) or _describe_limit_error(code, server_message):
        return message
    if isinstance(error, exceptions.TransientError | exceptions.DatabaseError) or code in _TERMINATION_CODES:
        return (
            f"A Neo4j transaction failed ({server_message}). Check that the server's disk is not full, "
            f"restart it if the error persists (`sensegraph db stop`), and {_RETRY_HINT}."
        )
    return None


def _describe_access_error(code: str, server_message: str) -> str | None:
    if code in _AUTHENTICATION_CODES:
        return _describe_authentication_error(code)
    if code == "DatabaseNotFound":
        return (
            f"The Neo4j database does not exist ({server_message}). "
            "Correct NEO4J_DATABASE, or unset it to use the default database."
        )
    if code in _READ_ONLY_CODES:
        return (
            f"The Neo4j user or database is read-only ({server_message}). "
            "Set NEO4J_USERNAME to a user with write access, and NEO4J_DATABASE to a writable database."
        )
    return None


def _describe_authentication_error(code: str) -> str:
    if code == "CredentialsExpired":
        return "The Neo4j password has expired. Change it in Neo4j Browser, and update NEO4J_PASSWORD."
    if code == "AuthenticationRateLimit":
        return "Neo4j is rate-limiting logins after failed attempts. Check NEO4J_PASSWORD, and retry later."
    if os.environ.get("NEO4J_URI"):
        hint = "Check NEO4J_USERNAME and NEO4J_PASSWORD."
    else:
        password_file = ServerDirectory().password_file
        hint = f"To reset the managed server's password, delete {password_file}; the graphs are preserved."
    return f"Neo4j rejected the username or password. {hint}"


def _describe_limit_error(code: str, server_message: str) -> str | None:
    if code.startswith("TransactionTimedOut") or code == "LockAcquisitionTimeout":
        setting = "db.lock.acquisition.timeout" if code.startswith("Lock") else "db.transaction.timeout"
        return (
            f"A transaction exceeded the Neo4j server's timeout ({code}). "
            f"Increase {setting} on the server, or set it to 0, and {_RETRY_HINT}."
        )
    if code == "TransactionHookFailed":
        return (
            f"Neo4j rejected a commit ({server_message}). AuraDB does this at its limit on nodes or "
            "relationships. Use a larger instance, or `sensegraph drop` the graph and load it with a "
            "smaller --vocabulary or a higher --floor. On another server, check its triggers and plugins."
        )
    if code == "TransactionLogError" or "No space left" in server_message:
        return (
            "Neo4j could not write to its disk, which is probably full. "
            f"Free disk space, restart the server (`sensegraph db stop`) and {_RETRY_HINT}."
        )
    if "OutOfMemory" in code or code == "TransactionMemoryLimit":
        return (
            "Neo4j ran out of memory. Increase its heap size (for the managed server, set SENSEGRAPH_HEAP "
            f"to a size such as 8g and run `sensegraph db stop`), then {_RETRY_HINT}."
        )
    return None

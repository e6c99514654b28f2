"""Errors that a user can act on. Each message states the file or value, the cause and the remedy."""


class SensegraphError(Exception):
    """The base class of all errors that sensegraph raises deliberately."""


class InputError(SensegraphError, ValueError):
    """An input file or an argument is invalid."""


class ServerError(SensegraphError):
    """Neo4j could not be downloaded, started, connected to or written to."""


class GraphError(SensegraphError):
    """The stored graph does not exist, or its state does not allow the requested operation."""


class UnknownWordError(GraphError, LookupError):
    """The graph has no senses for a word. `suggestions` are the other queries that the message ends in."""

    def __init__(self, message: str, suggestions: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.suggestions = suggestions

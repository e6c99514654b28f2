"""Optimistic reads: several queries that must all see one version of the stored data."""

from collections.abc import Callable, Hashable


def retry_until_stable[S, R](read_version: Callable[[], tuple[Hashable, S]], read: Callable[[S], R]) -> R:
    """Return `read(state)` from an attempt during which the version did not change.

    `read_version` returns the current version and the state that describes it. An exception is raised
    only if the version is unchanged, since a concurrent deletion can cause arbitrary query errors.
    """
    version, state = read_version()
    while True:
        initial_version = version
        try:
            result = read(state)
        except Exception:
            version, state = read_version()
            if version == initial_version:
                raise
        else:
            version, state = read_version()
            if version == initial_version:
                return result

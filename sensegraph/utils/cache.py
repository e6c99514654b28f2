"""A bounded cache for hot paths."""

from collections.abc import Callable

_MAX_ENTRY_COUNT = 1_000_000


class BoundedCache[K, V](dict[K, V]):
    """Memoises `function` at the speed of a dict lookup. It is cleared when it reaches its size limit."""

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function

    def __missing__(self, key: K) -> V:
        if len(self) >= _MAX_ENTRY_COUNT:
            self.clear()
        value = self[key] = self._function(key)
        return value

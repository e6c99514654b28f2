"""Deferred JIT compilation, so that short commands avoid the import time of numba."""

import sys
from collections.abc import Callable
from functools import cached_property

lazy import numba

# Once numba is imported, loading another kernel is cheap enough for a process that calls it this often.
_MAX_INTERPRETED_CALL_COUNT = 20


class LazyJitFunction[**P, R]:
    """A kernel that is interpreted until its calls total `max_interpreted_work`, and compiled from then on.

    Below that limit, interpreting takes less time than loading numba. The kernel may call no
    other kernel, and is compiled without fast-math, so both implementations return identical results.
    """

    def __init__(self, function: Callable[P, R], max_interpreted_work: int) -> None:
        self.interpreted = function
        self._max_interpreted_work = max_interpreted_work
        self._total_work = 0
        self._call_count = 0

    @cached_property
    def compiled(self) -> Callable[P, R]:
        return numba.njit(cache=True, nogil=True)(self.interpreted)

    def select_implementation(self, work: int) -> Callable[P, R]:
        """Return the implementation for an input of size `work`."""
        self._total_work += work
        self._call_count += 1
        is_frequent = self._call_count > _MAX_INTERPRETED_CALL_COUNT and "numba" in sys.modules
        return (
            self.compiled
            if is_frequent or self._total_work > self._max_interpreted_work
            else self.interpreted
        )

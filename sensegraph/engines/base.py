"""The interface of an engine. Every engine runs the same functions, and so gives the same results."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

lazy from scipy import sparse

lazy from sensegraph.loader.counting.cooccurrence import ContextWordSets


class Engine(Protocol):
    #: Whether the workers may be on other machines, with another working directory.
    is_remote: bool

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], max_serial_items: int
    ) -> Iterator[Result]:
        """Yield the results in order, with a bounded number pending.

        Up to `max_serial_items` items may run in this process, since starting workers would take longer.
        """

    def count_pairs(self, context_words: ContextWordSets, min_edge_weight: int) -> sparse.csr_array:
        """Return the upper triangle of the co-occurrence matrix, without weights below `min_edge_weight`."""

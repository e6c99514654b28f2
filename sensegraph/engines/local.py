"""The engine for the cores of this machine."""

from collections.abc import Callable, Iterable, Iterator

lazy from scipy import sparse

from sensegraph.engines.base import Engine
from sensegraph.utils.parallel import map_in_processes
lazy from sensegraph.loader.counting.cooccurrence import ContextWordSets, count_pairs


class LocalEngine(Engine):
    is_remote = False

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], max_serial_items: int
    ) -> Iterator[Result]:
        return map_in_processes(function, items, max_serial_items)

    def count_pairs(self, context_words: ContextWordSets, min_edge_weight: int) -> sparse.csr_array:
        return count_pairs(context_words, min_edge_weight)


LOCAL_ENGINE = LocalEngine()

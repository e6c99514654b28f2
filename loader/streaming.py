"""Batching of passages that arrive through a pipe."""

import queue
import threading
from collections.abc import Iterable, Iterator

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import batch_passages
from sensegraph.utils.files import PIPE_READER_THREAD

_MAX_QUEUE_SIZE = 2000


def batch_streamed_passages(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    """Like `batch_passages`, but end a batch whenever the input blocks, so that output is not delayed."""
    passage_queue: queue.Queue[Passage | BaseException] = queue.Queue(_MAX_QUEUE_SIZE)

    def enqueue_passages() -> None:
        try:
            for passage in passages:
                passage_queue.put(passage)
            passage_queue.put(StopIteration())
        except BaseException as error:
            passage_queue.put(error)

    threading.Thread(target=enqueue_passages, name=PIPE_READER_THREAD, daemon=True).start()
    while True:
        items = [passage_queue.get()]
        items.extend(passage_queue.get() for _ in range(passage_queue.qsize()))
        yield from batch_passages(item for item in items if isinstance(item, Passage))
        if isinstance(items[-1], StopIteration):
            return
        if isinstance(items[-1], BaseException):
            raise items[-1]

"""Progress bars and log messages. Both go to standard error, so that results can be piped."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress, TimeElapsedColumn

logger = logging.getLogger("sensegraph")


@contextmanager
def track_progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Display a progress bar on a terminal, or else log one line. Yield a function that advances the bar."""
    if not sys.stderr.isatty():
        logger.info("%s…", description)
        yield lambda amount: None
        return
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)

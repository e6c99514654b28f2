"""Selection of the engine for a command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sensegraph.engines.base import Engine
from sensegraph.engines.local import LOCAL_ENGINE
lazy from sensegraph.engines.spark import SparkEngine


@contextmanager
def open_engine(spark_master: str | None) -> Iterator[Engine]:
    """Yield a Spark engine for `spark_master`, or the local engine for None."""
    if spark_master is None:
        yield LOCAL_ENGINE
    else:
        with closing(SparkEngine(spark_master)) as engine:
            yield engine

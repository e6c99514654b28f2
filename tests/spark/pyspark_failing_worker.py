"""A Spark Python worker in which each distributed function raises once, after computing its result.

Spark loads only worker modules whose names begin with "pyspark".
"""

import os
from contextlib import suppress
from pathlib import Path

from pyspark.worker import main  # noqa: F401

from sensegraph.engines import spark
from sensegraph.loader.ingest import shards
from sensegraph.methods.neighbourhoods import induction


def inject_one_failure(module, function_name):
    """Patch a function to raise on its first call in any worker. A marker file records the failure."""
    original_function = getattr(module, function_name)
    marker_path = Path(os.environ["FAILURE_MARKER_DIRECTORY"], function_name)

    def call_and_fail_once(*args, **kwargs):
        result = original_function(*args, **kwargs)
        with suppress(FileExistsError):
            marker_path.touch(exist_ok=False)
            raise RuntimeError(f"Injected failure in {function_name}")
        return result

    setattr(module, function_name, call_and_fail_once)


inject_one_failure(shards, "tokenize_and_serialize")
inject_one_failure(spark, "count_pairs")
inject_one_failure(induction, "induce_senses")

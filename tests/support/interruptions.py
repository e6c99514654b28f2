"""Simulated crashes between transactions."""

import itertools
from contextlib import suppress

import pytest

from sensegraph.cypher.writer import Writer


class SimulatedCrash(BaseException):
    """Bypasses `except Exception` handlers, as SIGKILL does."""


def run_with_transaction_limit(max_transaction_count, command, **options):
    """Run `command`, and crash it if it exceeds `max_transaction_count`. Return whether it crashed."""
    run_transaction = Writer.run_transaction
    transaction_indices = itertools.count()

    def run_or_crash(writer, *statements):
        if next(transaction_indices) == max_transaction_count:
            raise SimulatedCrash
        return run_transaction(writer, *statements)

    with pytest.MonkeyPatch.context() as patch, suppress(SimulatedCrash):
        patch.setattr(Writer, "run_transaction", run_or_crash)
        command(**options)
        return False
    return True

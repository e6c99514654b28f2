"""The overlaps of old and new communities, compared with operations on Python sets."""

import random
import string

import pytest

from sensegraph.analysis.senses.overlaps import find_overlaps
from sensegraph.utils.jit import LazyJitFunction


@pytest.mark.parametrize("implementation", ["interpreted", "compiled"])
@pytest.mark.parametrize("seed", range(10))
def test_overlaps_equal_set_intersections(seed, implementation, monkeypatch):
    monkeypatch.setattr(
        LazyJitFunction, "select_implementation", lambda kernel, _: getattr(kernel, implementation)
    )
    rng = random.Random(seed)
    old_sets, new_sets = (
        [set(rng.sample(string.ascii_lowercase[:14], rng.randint(0, 9))) for _ in range(set_count)]
        for set_count in (7, 5)
    )
    expected = [
        (row, column, len(old & new), len(old), len(new))
        for row, old in enumerate(members - {"a"} for members in old_sets)
        for column, new in enumerate(members - {"a"} for members in new_sets)
        if 3 * len(old & new) > min(len(old), len(new))
    ]
    assert list(zip(*find_overlaps(old_sets, new_sets, "a"), strict=True)) == expected

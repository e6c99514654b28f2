import sys

from sensegraph.utils.jit import LazyJitFunction


def add_one(value):
    return value + 1


def test_kernel_stays_compiled_once_total_work_exceeds_the_limit():
    kernel = LazyJitFunction(add_one, 10)
    implementations = [kernel.select_implementation(work) for work in (5, 5, 1, 1)]
    assert implementations == [kernel.interpreted, kernel.interpreted, kernel.compiled, kernel.compiled]


def test_frequent_kernel_is_compiled_only_if_numba_is_imported(monkeypatch):
    kernel = LazyJitFunction(add_one, 1000)
    compiled = kernel.compiled
    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "numba")
        assert {kernel.select_implementation(1) for _ in range(100)} == {add_one}
    assert kernel.select_implementation(1) is compiled

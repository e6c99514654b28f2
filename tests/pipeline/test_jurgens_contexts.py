"""The jurgens preset counts multi-sentence contexts, as the paper does."""

import pytest

import sensegraph

PARAGRAPH = "The bank lent money. The loan had interest.\nThe credit was cheap.\n"


@pytest.mark.parametrize(("context", "expected_count"), [(None, 2), ("sentence", 6)])
def test_default_context_unit_is_the_paragraph(graph, write_file, context, expected_count):
    path = write_file(PARAGRAPH + "\n" + PARAGRAPH.replace("bank", "firm"))
    assert sensegraph.load(path, preset="jurgens", context=context, graph=graph).contexts == expected_count

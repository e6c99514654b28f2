"""Merging of load options with stored settings, without a database."""

import pytest

from sensegraph import InputError
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.graph.settings import (
    add_targets,
    create_vocabulary_policy,
    merge_options,
    resolve_min_edge_weight,
    resolve_tau,
    set_requested_tau,
)


def test_omitted_and_repeated_options_keep_stored_values():
    metadata = GraphMetadata("g", block_count=1, language="de", requested_min_edge_weight=2)
    merge_options(metadata, language=None, min_edge_weight=2, vocabulary_size=50)
    assert metadata == GraphMetadata(
        "g", block_count=1, language="de", requested_min_edge_weight=2, requested_vocabulary_size=50
    )


@pytest.mark.parametrize(
    ("option", "value"), [("language", "de"), ("preset", "jurgens"), ("context", "line")]
)
def test_default_tokenization_settings_are_fixed_once_a_graph_has_text(option, value):
    metadata = GraphMetadata("g")
    merge_options(metadata, **{option: value})
    assert getattr(metadata, option) == value
    with pytest.raises(InputError, match=f"conflicts.*--{option}"):
        merge_options(GraphMetadata("g", block_count=1), **{option: value})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_edge_weight": 3}, "with --floor 2"),
        ({"stopwords": ["rat"]}, "another list of stop words"),
        ({"vocabulary_size": 0}, "--vocabulary is 0"),
        ({"vocabulary_size": 10**12}, "--vocabulary is 1000000000000"),
        ({"preset": "other"}, "Unknown preset 'other'"),
        ({"context": "page"}, "Unknown context 'page'"),
        ({"language": "xx"}, "Unknown language"),
    ],
)
def test_invalid_or_conflicting_option_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        merge_options(GraphMetadata("g", requested_min_edge_weight=2, stopwords=["cat"]), **options)


def test_tau_below_requested_min_edge_weight_is_rejected():
    with pytest.raises(InputError, match="τ is 1, but with --floor 2"):
        set_requested_tau(GraphMetadata("g", requested_min_edge_weight=2), 1)


@pytest.mark.parametrize("tau", [9, None])
def test_tau_can_be_replaced_or_reset(tau):
    metadata = GraphMetadata("g", block_count=1, requested_tau=5)
    set_requested_tau(metadata, tau)
    assert metadata.requested_tau == tau


@pytest.mark.parametrize(
    ("settings", "expected_tau", "expected_min_edge_weight"),
    [
        ({"total_pair_count": 49_999}, 1, 1),
        ({"total_pair_count": 50_000}, 2, 2),
        ({"total_pair_count": 36_000_000}, 10, 10),
        ({"total_pair_count": 36_000_000, "requested_tau": 3}, 3, 3),
        ({"total_pair_count": 36_000_000, "requested_tau": 30}, 30, 10),
        ({"total_pair_count": 36_000_000, "requested_min_edge_weight": 4}, 4, 4),
        ({"preset": "jurgens", "total_pair_count": 1000}, 25, 1),
        ({"preset": "jurgens", "total_pair_count": 36_000_000}, 25, 25),
        ({"preset": "jurgens", "total_pair_count": 36_000_000, "requested_tau": 5}, 5, 5),
        ({"preset": "jurgens", "requested_min_edge_weight": 40}, 40, 40),
    ],
)
def test_tau_and_min_edge_weight_are_resolved_from_settings(settings, expected_tau, expected_min_edge_weight):
    metadata = GraphMetadata("g", **settings)
    assert resolve_tau(metadata) == expected_tau
    assert resolve_min_edge_weight(metadata) == expected_min_edge_weight


def test_targets_are_deduplicated_and_may_contain_periods():
    metadata = GraphMetadata("g", targets=["bank.n"])
    add_targets(metadata, [("Bank", "n"), ("node.js", ""), ("bank", "v")])
    assert metadata.targets == ["bank.n", "bank.v", "node.js."]
    assert create_vocabulary_policy(metadata).targets == {("bank", "n"), ("bank", "v"), ("node.js", "")}

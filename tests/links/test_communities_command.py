"""`sensegraph communities` and `find_communities`."""

import csv
import json
import random

import networkx as nx
import pytest

from sensegraph.errors import InputError
from sensegraph.workflows.communities import find_communities


@pytest.fixture
def les_miserables_lines():
    return list(nx.generate_edgelist(nx.les_miserables_graph(), data=["weight"]))


def test_json_summarizes_weighted_edge_list(run_program, write_file, les_miserables_lines):
    path = write_file(les_miserables_lines, "graph.edges")
    summary = json.loads(run_program("communities", path, "--weighted", "--json").stdout)
    assert (summary["nodes"], summary["edges"], summary["clusters"]) == (77, 254, 46)
    assert summary["density"] == pytest.approx(0.505974, abs=5e-7)
    assert 0 < summary["threshold"] < 1
    assert summary["seconds"] > 0


def test_report_and_csv_handle_duplicates_self_loops_and_special_names(run_program, write_file, tmp_path):
    path = write_file(["b [red]", "[red] =1+1", "b b", "=1+1 b", "[red] b", "b [red]", "x y"], "graph.edges")
    result = run_program("communities", path, "-o", tmp_path / "output.csv")
    assert "1 self-loop(s) and 2 repeated" in result.stderr
    assert "density 0.750000" in result.stdout
    assert "=1+1, [red], b" in result.stdout
    with (tmp_path / "output.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["source", "target", "community"],
            ["b", "[red]", "0"],
            ["[red]", "'=1+1", "0"],
            ["'=1+1", "b", "0"],
            ["x", "y", "1"],
        ]


@pytest.mark.parametrize("cut", ["multilevel", "merges=100"])
def test_tie_breaking_is_independent_of_line_order(write_file, les_miserables_lines, cut):
    expected = find_communities(write_file(les_miserables_lines, "graph.edges"), cut=cut)
    random.Random(0).shuffle(les_miserables_lines)
    actual = find_communities(write_file(les_miserables_lines, "shuffled.edges"), cut=cut)
    assert actual.names == expected.names
    assert actual.partition.labels.tolist() == expected.partition.labels.tolist()


def test_integer_node_names_are_sorted_numerically(write_file):
    path = write_file(["99999999999 10", "10 9"], "graph.edges")
    assert find_communities(path).names == ["9", "10", "99999999999"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a b", "b c"], "has no weights"),
        (["a b 1", "b a 2"], "graph.edges: The edge between 'a' and 'b' has weight 1 and also 2"),
        (["a a 1"], "no edge between two different nodes"),
    ],
)
def test_find_communities_rejects_invalid_edge_list(write_file, lines, message):
    with pytest.raises(InputError, match=message):
        find_communities(write_file(lines, "graph.edges"), weighted=True)


def test_find_communities_rejects_output_equal_to_input(write_file):
    path = write_file(["a b"], "graph.edges")
    with pytest.raises(InputError, match="input"):
        find_communities(path, output=path)
    assert path.read_text() == "a b\n"


def test_json_lists_nodes_of_each_community(run_command, write_file):
    path = write_file(["a b", "b c", "c a", "c d"], "graph.edges")
    assert json.loads(run_command("communities", path, "--json").stdout)["communities"] == [
        {"community": 0, "edges": 3, "nodes": ["a", "b", "c"]},
        {"community": 1, "edges": 1, "nodes": ["c", "d"]},
    ]


def test_list_communities_matches_order_of_members(write_file, les_miserables_lines):
    result = find_communities(write_file(les_miserables_lines, "graph.edges"))
    expected = [result.members(cluster_id) for cluster_id in range(result.partition.clusters)]
    assert [community["nodes"] for community in result.list_communities()] == expected

"""The public Python API: documentation, import cost and result types."""

import inspect
import subprocess
import sys

import lxml.html
import py2neo
import pytest

import sensegraph


@pytest.mark.parametrize("name", sensegraph.__all__)
def test_public_name_has_docstring_and_type_annotations(name):
    member = getattr(sensegraph, name)
    assert member.__name__ == name and member.__module__.startswith("sensegraph.")
    summary = inspect.cleandoc(member.__doc__).split("\n\n")[0]
    assert len(summary.split()) >= 3 and summary.endswith((".", "?"))
    if inspect.isfunction(member):
        # Resolving the signature evaluates annotations, so it fails on a name that is not imported.
        signature = inspect.signature(member)
        assert signature.return_annotation is not signature.empty
        parameters = signature.parameters.values()
        assert [parameter.name for parameter in parameters if parameter.annotation is parameter.empty] == []


def test_package_import_loads_no_heavy_library():
    code = "import sys, sensegraph; print(*{'numpy', 'neo4j', 'pandas', 'flask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_results_convert_to_data_frames(synthetic_graph):
    entry = sensegraph.senses("bank", examples=2, graph=synthetic_graph)
    assert entry.frame().label.tolist() == [sense.label for sense in entry.senses]
    assert entry.frame().examples[0] == [example.text for example in entry.senses[0].examples]
    assert set(sensegraph.ambiguous_words(2, graph=synthetic_graph).frame().word) == {"bank", "mouse"}
    assert sensegraph.graphs().frame().set_index("name").contexts[synthetic_graph] == 1200
    assert len(sensegraph.concordance("bank", graph=synthetic_graph)) == entry.count
    assert sensegraph.token_frame([]).empty and "sense" in sensegraph.token_frame([])


def test_notebook_html_escapes_injection_payloads(injection_corpus):
    entry_element = lxml.html.fromstring(
        sensegraph.senses(injection_corpus.word, graph=injection_corpus.graph)._repr_html_()
    )
    assert entry_element.findtext(".//mark") == injection_corpus.word
    assert "<script>window.ran = 1</script>" in entry_element.text_content()
    table_element = lxml.html.fromstring(sensegraph.graphs()._repr_html_())
    assert injection_corpus.graph in table_element.text_content()
    for element in (entry_element, table_element):
        assert not element.xpath("//script | //img") and "mathjax_ignore" in element.classes


def test_py2neo_graph_is_accepted_as_driver(synthetic_graph, server, monkeypatch):
    expected = sensegraph.senses("mouse", graph=synthetic_graph)
    connection = py2neo.Graph(server.uri, auth=(server.username, server.password))
    monkeypatch.setenv("NEO4J_URI", "not an address")
    assert sensegraph.senses("mouse", graph=synthetic_graph, driver=connection) == expected
    assert connection.evaluate("RETURN 1") == 1


@pytest.mark.parametrize("level", ["coarse", "fine"])
def test_subgraph_contains_senses_members_and_parents(synthetic_graph, level):
    subgraph = sensegraph.subgraph("mouse", level=level, graph=synthetic_graph)
    assert isinstance(subgraph, py2neo.Subgraph) and subgraph.labels() == {"Word", "Community"}
    edges_by_type = {
        edge_type: [edge for edge in subgraph.relationships if type(edge).__name__ == edge_type]
        for edge_type in subgraph.types()
    }
    communities = {
        edge["label"]: edge.end_node
        for edge in edges_by_type["HAS_SENSE"]
        if edge.start_node["name"] == "mouse"
    }
    for sense in sensegraph.senses("mouse", level=level, graph=synthetic_graph).senses:
        community = communities[sense.label]
        members = {
            edge.start_node["name"] for edge in edges_by_type["MEMBER_OF"] if edge.end_node is community
        }
        assert set(sense.words) <= members
        if level == "fine":
            assert any(edge.end_node is communities[sense.parent] for edge in edges_by_type["PART_OF"])

"""`browse` and `explore` with the environment of docker/compose.yaml. No container runs."""

from urllib.parse import parse_qs, urlsplit

import psutil
import pytest
import yaml

import sensegraph


@pytest.fixture
def services(pytestconfig):
    return yaml.safe_load((pytestconfig.rootpath / "docker" / "compose.yaml").read_text())["services"]


@pytest.fixture
def container_environment(services, server, synthetic_graph, monkeypatch):
    """The test server, under a hostname that differs from the published one, replaces the neo4j service."""
    for name, value in services["sensegraph"]["environment"].items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("NEO4J_URI", server.uri.replace("127.0.0.1", "localhost"))
    monkeypatch.setenv("NEO4J_PASSWORD", server.password)


def get_bind_addresses(explorer):
    return {
        connection.laddr.ip
        for connection in psutil.Process().net_connections()
        if connection.status == psutil.CONN_LISTEN and connection.laddr.port == urlsplit(explorer.url).port
    }


def test_ports_are_published_on_loopback_only(services):
    assert services["neo4j"]["ports"] == ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    assert services["sensegraph"].get("ports") == ["127.0.0.1:8474:8474"]


@pytest.mark.usefixtures("container_environment")
def test_browse_links_to_published_ports(synthetic_graph):
    browser_url, query_string = sensegraph.browse("mouse", graph=synthetic_graph, launch=False).url.split("?")
    assert browser_url == "http://127.0.0.1:7474/browser/"
    assert parse_qs(query_string)["dbms"] == ["bolt://neo4j@127.0.0.1:7687"]


@pytest.mark.usefixtures("container_environment")
@pytest.mark.parametrize("uri", ["127.0.0.1:7687", "http://localhost:7474", "bolt://user:secret@localhost"])
def test_invalid_public_uri_is_rejected(synthetic_graph, monkeypatch, uri):
    monkeypatch.setenv("SENSEGRAPH_PUBLIC_NEO4J_URI", uri)
    with pytest.raises(sensegraph.InputError, match="SENSEGRAPH_PUBLIC_NEO4J_URI") as error:
        sensegraph.browse("mouse", graph=synthetic_graph, launch=False)
    assert "secret" not in str(error.value)


@pytest.mark.usefixtures("container_environment")
def test_explorer_binds_all_interfaces_in_container(synthetic_graph, caplog):
    with sensegraph.explore(port=0, graph=synthetic_graph) as explorer:
        assert get_bind_addresses(explorer) == {"0.0.0.0"}
        assert urlsplit(explorer.url).hostname == "127.0.0.1"
    assert "no authentication" in caplog.text


def test_explorer_binds_loopback_by_default(synthetic_graph):
    with sensegraph.explore(port=0, graph=synthetic_graph) as explorer:
        assert get_bind_addresses(explorer) == {"127.0.0.1"}


def test_invalid_bind_address_is_rejected(synthetic_graph, monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_EXPLORER_BIND", "yes")
    with pytest.raises(sensegraph.InputError, match="SENSEGRAPH_EXPLORER_BIND is 'yes'"):
        sensegraph.explore(port=0, graph=synthetic_graph)

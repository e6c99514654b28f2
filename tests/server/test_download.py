"""Jar downloads, from a Maven repository on the loopback interface."""

import hashlib
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sensegraph.cypher.server.jars import load_neo4j_manifest
from sensegraph.errors import ServerError
from sensegraph.utils.download import Jar, fetch_jars


class MavenRepository:
    def __init__(self, directory):
        self.directory = directory
        self.request_paths = []

    def publish_jar(self, coordinates, content):
        jar = Jar(coordinates, hashlib.sha256(content).hexdigest(), len(content))
        path = self.directory / jar.repository_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return jar


@pytest.fixture
def repository(tmp_path, monkeypatch):
    repository = MavenRepository(tmp_path / "repository")

    class RecordingHandler(SimpleHTTPRequestHandler):
        def send_head(self):
            repository.request_paths.append(self.path)
            return super().send_head()

        def log_message(self, *args):
            pass

    handler_factory = partial(RecordingHandler, directory=repository.directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler_factory) as http_server:
        threading.Thread(target=http_server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("SENSEGRAPH_MAVEN_URL", f"http://127.0.0.1:{http_server.server_port}/")
        monkeypatch.setenv("SENSEGRAPH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield repository
        http_server.shutdown()


def test_each_jar_is_downloaded_once(repository):
    contents = [b"first" * 100_000, b"second"]
    jars = list(map(repository.publish_jar, ["a.b:c:1", "a.b:c:1:linux"], contents, strict=True))
    for _ in range(2):
        assert [path.read_bytes() for path in fetch_jars(jars, "jars")] == contents
    assert sorted(repository.request_paths) == ["/a/b/c/1/c-1-linux.jar", "/a/b/c/1/c-1.jar"]


@pytest.mark.parametrize("response_body", [b"vaLid", b"va", b"valid with suffix"])
def test_jar_with_wrong_checksum_is_not_cached(repository, response_body):
    jar = repository.publish_jar("a:b:1", b"valid")
    repository.publish_jar("a:b:1", response_body)
    with pytest.raises(ServerError, match="checksum"):
        fetch_jars([jar], "jars")
    assert list(jar.cache_path.parent.iterdir()) == []


def test_retry_downloads_only_missing_jars(repository):
    available_jar = repository.publish_jar("a:available:1", b"1")
    missing_jar = repository.publish_jar("a:missing:1", b"2")
    (repository.directory / missing_jar.repository_path).unlink()
    with pytest.raises(ServerError, match=r"missing-1\.jar.*404.*again"):
        fetch_jars([available_jar, missing_jar], "jars")
    repository.publish_jar("a:missing:1", b"2")
    repository.request_paths.clear()
    fetch_jars([available_jar, missing_jar], "jars")
    assert repository.request_paths == ["/a/missing/1/missing-1.jar"]


def test_truncated_cache_file_is_replaced(repository):
    jar = repository.publish_jar("a:b:1", b"complete")
    fetch_jars([jar], "jars")[0].write_bytes(b"co")
    assert fetch_jars([jar], "jars")[0].read_bytes() == b"complete"


def test_docker_image_version_matches_manifest(pytestconfig):
    compose_text = (pytestconfig.rootpath / "docker" / "compose.yaml").read_text()
    version = re.search(r"image: neo4j:([\d.]+)", compose_text)[1]
    assert load_neo4j_manifest()[0].coordinates == f"org.neo4j:neo4j:{version}"

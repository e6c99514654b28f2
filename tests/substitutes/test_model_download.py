"""Downloads from a mock hub: what is requested, and what is printed."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from support.checkpoints import save_checkpoint

pytestmark = pytest.mark.slow

COMMIT_HASH = "a" * 40
FETCH_MODELS_SCRIPT = """
import logging, sys
from sensegraph.analysis.encoder import checkpoint, hub
hub.logger.addHandler(logging.StreamHandler(sys.stdout))
hub.logger.setLevel(logging.INFO)
for model in sys.argv[1:]:
    try:
        checkpoint.read_weights(model, hub.fetch_model_files(model))
        print("Read", model)
    except ValueError as error:
        print(error)
"""


class MockHubHandler(BaseHTTPRequestHandler):
    """Serves `server.responses` by path. Every other path is missing."""

    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.request_paths.append(path or self.path)
        body = self.server.responses.get(path, b"")
        self.send_response(200 if body else 404)
        self.send_header("X-Repo-Commit", COMMIT_HASH)
        self.send_header(*(("ETag", compute_digest(body)) if body else ("X-Error-Code", "EntryNotFound")))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def do_CONNECT(self):
        self.do_GET()


def compute_digest(data):
    return hashlib.sha1(data).hexdigest()


def build_responses(model, files):
    model_info = json.dumps({"id": model, "sha": COMMIT_HASH}).encode()
    tree = [
        {"type": "file", "path": name, "size": len(data), "oid": compute_digest(data)}
        for name, data in files.items()
    ]
    return {
        f"/api/models/{model}": model_info,
        f"/api/models/{model}/revision/main": model_info,
        f"/api/models/{model}/tree/{COMMIT_HASH}": json.dumps(tree).encode(),
    } | {f"/{model}/resolve/{COMMIT_HASH}/{name}": data for name, data in files.items()}


@pytest.fixture
def mock_hub(tmp_path):
    save_checkpoint(tmp_path / "model")
    files = {path.name: path.read_bytes() for path in (tmp_path / "model").iterdir()}
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHubHandler) as server:
        server.request_paths = []
        server.responses = (
            build_responses("test/complete", files | {"modeling.py": b"print()"})
            | build_responses(
                "test/pickled", {"config.json": files["config.json"], "pytorch_model.bin": b"0"}
            )
            | build_responses("test/modern", files | {"config.json": b'{"model_type": "modernbert"}'})
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch_models(mock_hub, tmp_path):
    """A function that fetches models in a new process, and returns its standard output."""
    url = f"http://127.0.0.1:{mock_hub.server_port}"
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().endswith("_PROXY") and not name.startswith(("HF_", "DISABLE_"))
    }
    # The mock is also the proxy, so that a request for any other host is recorded and not forwarded.
    environment |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "cache"), "NO_PROXY": "127.0.0.1"}
    environment |= {"HTTP_PROXY": url, "HTTPS_PROXY": url}

    def run_script(*models):
        command = [sys.executable, "-P", "-c", FETCH_MODELS_SCRIPT, *models]
        return subprocess.check_output(command, env=environment, text=True, timeout=300)

    return run_script


def test_model_is_downloaded_once_and_then_needs_no_request(mock_hub, fetch_models):
    assert (
        fetch_models("test/complete") == "Downloading test/complete. This happens once.\nRead test/complete\n"
    )
    assert not [path for path in mock_hub.request_paths if path.endswith(".py")]
    mock_hub.request_paths.clear()
    assert fetch_models("test/complete") == "Read test/complete\n"
    assert mock_hub.request_paths == []


def test_unusable_model_is_rejected_without_downloading_weights(mock_hub, fetch_models):
    output = fetch_models("test/pickled", "test/modern")
    assert "'test/pickled' has no safetensors weights" in output
    assert "'test/modern' has the architecture modernbert" in output
    assert not [path for path in mock_hub.request_paths if path.endswith(".bin")]
    assert f"/test/modern/resolve/{COMMIT_HASH}/model.safetensors" not in mock_hub.request_paths
    assert all("/test/" in path for path in mock_hub.request_paths)

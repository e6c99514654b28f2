"""Input that exceeds a size limit is loaded or rejected within 2 GB of address space."""

import itertools
import json
import string
import subprocess
import sys

import pytest
from support import corpora

from sensegraph.loader.io.limits import MAX_NESTING, MAX_RECORD_CHARS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")

MEMORY_LIMIT_SCRIPT = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2_000_000_000, 2_000_000_000))
from sensegraph.cli.app import main
main()
"""


@pytest.fixture
def load_with_memory_limit(graph, monkeypatch):
    """A function that runs `load` in a child process, and returns its JSON report or None, and its stderr."""
    monkeypatch.setenv("SENSEGRAPH_CORES", "2")  # Each thread reserves address space.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")

    def run_load(*arguments):
        command = [sys.executable, "-c", MEMORY_LIMIT_SCRIPT, "load", *arguments, "--graph", graph, "--json"]
        result = subprocess.run(command, capture_output=True, text=True)
        assert "Traceback" not in result.stderr
        return json.loads(result.stdout or "null"), result.stderr

    return run_load


def test_long_contexts_are_split_and_long_tokens_skipped(load_with_memory_limit, write_file):
    words = ["".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=4)][:10_000]
    report, stderr = load_with_memory_limit(
        write_file(" ".join(f"z{word}" for word in words * 3)),
        write_file(f"The cat {'x' * 5000} chased the rat."),
        write_file(" ".join(corpora.generate_sentences(100))),
        "--floor=10",  # Storing the edges of the long context would take minutes.
    )
    assert report["split_contexts"] >= 1
    assert report["skipped_tokens"] == 1
    assert report["increments"] < 30_000 * 500
    assert "Contexts split" in stderr
    assert "Tokens skipped" in stderr


def test_long_repeated_patterns_are_loaded(load_with_memory_limit, write_file):
    paths = [
        write_file(pattern * (400_000 // len(pattern)))
        for pattern in ("a", "a-", "a.", "1,", "n't", ".", "e\u0301", " x'")
    ]
    report, _ = load_with_memory_limit(*paths)
    assert report["skipped_tokens"] >= 3


@pytest.mark.parametrize(
    ("file_name", "generate_content", "limit"),
    [
        ("long.jsonl", lambda: json.dumps({"text": "cat " * (MAX_RECORD_CHARS // 3)}), MAX_RECORD_CHARS),
        ("deep.jsonl", lambda: '{"text": "A cat.", "x": ' + "[" * 100_000 + "]" * 100_000 + "}", MAX_NESTING),
        ("deep.xml", lambda: "<a>" * 100_000 + "A cat." + "</a>" * 100_000, MAX_NESTING),
    ],
)
def test_long_records_and_deep_nesting_are_rejected(
    file_name, generate_content, limit, load_with_memory_limit, write_file
):
    report, stderr = load_with_memory_limit(write_file(generate_content(), file_name))
    assert report is None
    error_message = stderr.splitlines()[-1]
    assert file_name in error_message
    assert f"{limit:,}" in error_message

"""Loading and clustering on Spark, with executors in separate processes on the loopback interface."""

from pathlib import Path

import psutil
import pytest
from support import corpora, natural_corpus, snapshots

import sensegraph

pytest.importorskip("pyspark")

CLUSTER_MASTER = "local-cluster[2,1,1024]"


@pytest.mark.slow
def test_spark_results_equal_local_results_despite_task_failures(
    create_graph_name, write_file, run_program, tmp_path, monkeypatch
):
    corpus_paths = [write_file(corpora.generate_sentences(900, seed)) for seed in range(3)]
    stdin_text = "\n".join(corpora.generate_sentences(200, 3))
    marker_directory = tmp_path / "failure_markers"
    marker_directory.mkdir()
    write_file("spark.python.worker.module pyspark_failing_worker", "spark-defaults.conf")
    fault_environment = {
        "SPARK_CONF_DIR": tmp_path,
        "PYTHONPATH": Path(__file__).parent,
        "FAILURE_MARKER_DIRECTORY": marker_directory,
    }
    monkeypatch.chdir(tmp_path)

    def build_graph(*options, environment=None):
        graph = create_graph_name()
        sensegraph.load(corpus_paths[0], graph=graph)
        relative_paths = [path.name for path in corpus_paths]
        arguments = [*relative_paths, "-", "--method", "neighbourhoods", "--graph", graph, *options]
        run_program("induce", *arguments, input=stdin_text, env=environment)
        return graph

    local_graph = build_graph()
    spark_graph = build_graph("--spark", CLUSTER_MASTER, environment=fault_environment)
    failed_functions = {path.name for path in marker_directory.iterdir()}
    assert failed_functions == {"tokenize_and_serialize", "count_pairs", "induce_senses"}
    assert len(sensegraph.senses("mouse", graph=spark_graph).senses) == 2
    assert snapshots.read_counts(spark_graph) == snapshots.read_counts(local_graph)
    assert snapshots.read_senses(spark_graph) == snapshots.read_senses(local_graph)


@pytest.mark.slow
def test_local_master_listens_on_loopback_only(graph, write_file):
    listen_addresses = set()

    def generate_texts():
        """The engine consumes this generator while Spark is running."""
        for process in psutil.Process().children(recursive=True):
            if "SparkSubmit" in " ".join(process.as_dict(["cmdline"], ad_value=[])["cmdline"]):
                listen_addresses.update(
                    connection.laddr.ip
                    for connection in process.net_connections()
                    if connection.status == psutil.CONN_LISTEN
                )
        yield from corpora.generate_sentences(10)

    sensegraph.load(
        write_file(corpora.generate_sentences(50)), texts=generate_texts(), graph=graph, spark="local[2]"
    )
    assert listen_addresses
    assert listen_addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


@pytest.mark.slow
def test_contextual_senses_equal_local_senses(create_graph_name, monkeypatch):
    def induce_senses(**options):
        graph = create_graph_name()
        sensegraph.load(texts=natural_corpus.list_sentences("mouse"), graph=graph)
        sensegraph.cluster(words=["mouse"], graph=graph, **options)
        return snapshots.read_senses(graph)

    monkeypatch.setattr("sensegraph.methods.contextual.encoding._SEGMENT_BATCH_SIZE", 30)
    expected = induce_senses()
    assert len(expected) >= 4
    # Executors are other processes, so only encoding on the driver fails.
    monkeypatch.delattr("sensegraph.analysis.encoder.model.Encoder.encode_segments")
    assert induce_senses(spark="local[1]") == expected


@pytest.mark.slow
def test_input_error_in_executor_propagates_unchanged(graph, write_file):
    with pytest.raises(sensegraph.InputError, match="not valid utf-8"):
        sensegraph.load(write_file(b"caf\xe9 au lait"), graph=graph, spark="local[2]")


@pytest.mark.slow
def test_invalid_master_is_reported_without_traceback(graph, write_file, run_program):
    corpus_path = write_file("Some text.")
    result = run_program("load", corpus_path, "--graph", graph, "--spark", "invalid", check=False)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert "Error: Spark failed on master 'invalid'" in result.stderr

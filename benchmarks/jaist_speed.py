"""Training and labelling with all four systems, against SudachiPy's time to tokenise the corpus.

Usage: python benchmarks/jaist_speed.py DATA

DATA contains ja-tanaka/ and ja-corpus/. Writes the section "jaist-speed" of docs/results/performance.md.
"""

import gzip
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import sudachipy
from harness.arguments import create_parser
from harness.measurement import Measurement, measure_sensegraph
from harness.sections import PERFORMANCE_PAGE, format_table, write_section

from sensegraph import GraphError, drop
from sensegraph.cypher.endpoint import resolve_endpoint
from sensegraph.jaist.plus.hidden_states import load_state_encoder, select_default_model


def time_sudachi(corpus_directory: Path) -> tuple[float, int]:
    """Return the seconds of the `tokenize` calls, without reading files or tokens, and the token count."""
    tokenizer = sudachipy.Dictionary(dict="small").tokenizer(mode="A")
    seconds = 0.0
    token_count = 0
    for path in sorted(corpus_directory.iterdir()):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            texts = [line.rstrip("\n").split("\t")[-1] for line in file]
        start_time = time.perf_counter()
        token_count += sum(len(tokenizer.tokenize(text)) for text in texts)
        seconds += time.perf_counter() - start_time
    return seconds, token_count


def measure_jaist_commands(data_directory: Path, graph: str, key_path: Path) -> dict[str, Measurement]:
    """Return the measurement of each command by row label."""
    dataset_directory = data_directory / "ja-tanaka"
    arguments = [
        "--inventory",
        dataset_directory / "inventory.jsonl",
        "--corpus",
        data_directory / "ja-corpus",
    ]
    measurements = {
        "`jaist train`": measure_sensegraph(
            "jaist", "train", dataset_directory / "train.jsonl", *arguments, "--graph", graph
        )
    }
    for system in ("1", "2", "3", "plus"):
        arguments = ["-o", key_path, "--system", system, "--graph", graph]
        measurements[f"`jaist label --system {system}`"] = measure_sensegraph(
            "jaist", "label", dataset_directory / "test.jsonl", *arguments
        )
    return measurements


def main() -> None:
    data_directory = create_parser(__doc__).parse_args().data_directory
    resolve_endpoint()  # Starts the server.
    load_state_encoder(select_default_model("ja"))  # Downloads and converts the model.
    graph = f"benchmark-{uuid.uuid4().hex[:8]}"  # An existing graph would reuse its corpus model.
    try:
        with tempfile.TemporaryDirectory() as directory:
            measurements = measure_jaist_commands(data_directory, graph, Path(directory, "answers.key"))
    finally:
        with suppress(GraphError):
            drop(graph=graph)
    sudachi_seconds, token_count = time_sudachi(data_directory / "ja-corpus")
    rows = [
        [label, f"{measurement.seconds:.1f}", f"{measurement.peak_gigabytes:.2f}"]
        for label, measurement in measurements.items()
    ]
    total_seconds = sum(measurement.seconds for measurement in measurements.values())
    peak_gigabytes = max(measurement.peak_gigabytes for measurement in measurements.values())
    rows.append(["All", f"{total_seconds:.1f}", f"{peak_gigabytes:.2f}"])
    time_ratio = total_seconds / sudachi_seconds
    markdown = f"""## The JAIST systems

{format_table(["Command, on ja-tanaka with ja-corpus", "Seconds", "Peak GB"], rows)}

That is **{time_ratio:.1f} times** the {sudachi_seconds:.1f} s in which SudachiPy alone splits the corpus's
{token_count:,} tokens on one core. Training and `plus` include the default language model, which is already
downloaded. From `python benchmarks/jaist_speed.py DATA`."""
    write_section(PERFORMANCE_PAGE, "jaist-speed", markdown)


if __name__ == "__main__":
    main()

"""The speed of loading English against release 0.1.0, with terms, and for files that share a header.

Usage: python benchmarks/load_speed.py DATA

Writes the section "sources" in docs/results/performance.md. It installs the release from this repository.
"""

import json
import random
import shutil
import statistics
import tempfile
from pathlib import Path

from harness.arguments import create_parser
from harness.measurement import SENSEGRAPH_EXECUTABLE, measure_command, prepare_baseline_python
from harness.sections import PERFORMANCE_PAGE, format_table, write_section

GRAPH = "benchmark-load"
RELEASE_REQUIREMENT = f"git+{Path(__file__).resolve().parents[1].as_uri()}@cbf2b3b"
WIKIPEDIA_FILE_COUNT = 4
TERM_COUNT = 1000
RUN_COUNT = 3
HEADER_FILE_COUNTS = (2000, 20_000)
HEADER_LINE_COUNT = 12
BODY_LINE_COUNT = 3


def run_command(executable: Path, *arguments: object) -> str:
    return measure_command([executable, *arguments, "--graph", GRAPH]).stdout


def measure_load(executable: Path, *arguments: object) -> tuple[float, dict[str, int]]:
    """Return the seconds and the report of a load into a new graph, which is then dropped."""
    measurement = measure_command([executable, "load", *arguments, "--graph", GRAPH, "--json"])
    run_command(executable, "drop", "--yes")
    return measurement.seconds, json.loads(measurement.stdout)


def write_terms_file(corpus_paths: list[Path], terms_path: Path) -> None:
    """Write the corpus's best candidates, which are frequent and so cost the most to match."""
    run_command(SENSEGRAPH_EXECUTABLE, "load", *corpus_paths)
    candidates = json.loads(run_command(SENSEGRAPH_EXECUTABLE, "terms", "--limit", TERM_COUNT, "--json"))
    terms_path.write_text("".join(f"{candidate['term']}\n" for candidate in candidates), "utf-8")
    run_command(SENSEGRAPH_EXECUTABLE, "drop", "--yes")


def format_english_results(data_directory: Path, scratch_directory: Path) -> str:
    release = prepare_baseline_python("sensegraph-0.1.0", RELEASE_REQUIREMENT).with_name("sensegraph")
    corpus_paths = sorted((data_directory / "wikipedia").glob("*.gz"))[-WIKIPEDIA_FILE_COUNT:]
    terms_path = scratch_directory / "terms.txt"
    write_terms_file(corpus_paths, terms_path)
    _, report = measure_load(release, *corpus_paths)  # Also fills the release's caches.
    commands = {
        "Release 0.1.0": [release, *corpus_paths],
        "This version": [SENSEGRAPH_EXECUTABLE, *corpus_paths],
        f"With {TERM_COUNT:,} terms": [SENSEGRAPH_EXECUTABLE, *corpus_paths, "--terms", terms_path],
    }
    runs = [[measure_load(*command)[0] for command in commands.values()] for _ in range(RUN_COUNT)]
    medians = [statistics.median(seconds) for seconds in zip(*runs, strict=True)]
    rows = [
        (name, f"{seconds:.1f}", f"{seconds / medians[0]:.2f}")
        for name, seconds in zip(commands, medians, strict=True)
    ]
    corpus_name = f"`load` of {report['tokens']:,} tokens of Wikipedia"
    return format_table([corpus_name, f"Seconds, median of {RUN_COUNT}", "Ratio"], rows)


def write_files_with_header(directory: Path, file_count: int) -> None:
    rng = random.Random(0)
    words = ["".join(rng.choices("abdegiklmnoprstu", k=6)) for _ in range(500)]

    def generate_lines(line_count: int) -> str:
        return "".join(f"The {' '.join(rng.choices(words, k=8))}.\n\n" for _ in range(line_count))

    header = generate_lines(HEADER_LINE_COUNT)
    directory.mkdir()
    for index in range(file_count):
        (directory / f"{index}.txt").write_text(header + generate_lines(BODY_LINE_COUNT), "utf-8")


def format_header_results(scratch_directory: Path) -> str:
    rows = []
    for file_count in HEADER_FILE_COUNTS:
        write_files_with_header(scratch_directory / "files", file_count)
        seconds, report = measure_load(SENSEGRAPH_EXECUTABLE, scratch_directory / "files")
        rows.append((f"{file_count:,}", f"{report['contexts']:,}", f"{seconds:.1f}"))
        shutil.rmtree(scratch_directory / "files")
    return format_table(["Files that begin with the same header", "Contexts", "Seconds"], rows)


def main() -> None:
    data_directory = create_parser(__doc__).parse_args().data_directory
    with tempfile.TemporaryDirectory() as directory_name:
        english_table = format_english_results(data_directory, Path(directory_name))
        header_table = format_header_results(Path(directory_name))
    heading = "## Terms and many files\n\nFrom `python benchmarks/load_speed.py DATA`, as whole commands."
    write_section(PERFORMANCE_PAGE, "sources", f"{heading}\n\n{english_table}\n\n{header_table}")


if __name__ == "__main__":
    main()

"""`induce` on 40M and on 400M tokens. Writes the section "scale" of docs/results/performance.md.

Usage: python benchmarks/scale.py DATA [--copies 10]

The large corpus is DATA/wikipedia and perturbed copies of it, which are stored in the cache directory. Each
run starts a temporary server. About 15 GB of disk space is required.
"""

import gzip
import itertools
import json
import multiprocessing
import tempfile
from collections import defaultdict
from compression import zstd
from pathlib import Path

import numpy as np
from harness.arguments import create_parser
from harness.measurement import STARTUP_STEP, Measurement, measure_sensegraph
from harness.sections import PERFORMANCE_PAGE, format_table, write_section
from numpy.typing import NDArray

from sensegraph.utils.files import get_cache_directory, write_atomically

VOCABULARY_SIZE = 100_000
REPORT_KEYS = ("tokens", "increments", "floor", "edges", "communities")
#: The progress messages of a load. Time after any other message is counted as clustering.
LOAD_STEPS = ("Checking the input", "Tokenising", "Reading contexts", "Counting pairs", "Writing edges")
#: More frequent forms are function words, which are never replaced so that POS tagging still works.
MIN_REPLACED_RANK = 200
REPLACEMENT_PROBABILITY = 0.15
MAX_RELATIVE_RANK_SHIFT = 0.1
MAX_RESPELLED_COUNT = 2
RESPELLING_PROBABILITY = 1 / 3


def encode_files(paths: list[Path]) -> tuple[list[str], list[NDArray[np.int32]]]:
    """Return the distinct space-separated forms, and each file as (token_count,) indices into them."""
    form_to_id: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    encoded_files = []
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            tokens = "".join(line for line in file if not line.startswith("<")).split(" ")
        encoded_files.append(np.fromiter(map(form_to_id.__getitem__, tokens), np.int32))
    return list(form_to_id), encoded_files


def write_perturbed_copies(paths: list[Path], output_directory: Path, copy_count: int) -> None:
    """Write `copy_count - 1` copies that substitute forms of similar rank, and respell some rare forms."""
    forms, encoded_files = encode_files(paths)
    counts = np.bincount(np.concatenate(encoded_files))
    is_word = np.array([form.isalpha() for form in forms])
    is_rare_word = is_word & (counts <= MAX_RESPELLED_COUNT)
    ids_by_rank = np.flatnonzero(is_word)[np.argsort(-counts[is_word], kind="stable")]
    ranks = np.zeros(len(counts), np.int64)
    ranks[ids_by_rank] = np.arange(len(ids_by_rank))
    for copy_index in range(1, copy_count):
        rng = np.random.default_rng(copy_index)
        copy_forms = np.array(forms, object)
        suffix = "aeiou"[copy_index % 5] + "nrl"[copy_index // 5 % 3]
        copy_forms[is_rare_word & (rng.random(len(forms)) < RESPELLING_PROBABILITY)] += suffix
        for path, form_ids in zip(paths, map(np.copy, encoded_files), strict=True):
            is_replaceable = ranks[form_ids] >= MIN_REPLACED_RANK
            is_replaced = is_replaceable & (rng.random(len(form_ids)) < REPLACEMENT_PROBABILITY)
            factors = rng.uniform(1 - MAX_RELATIVE_RANK_SHIFT, 1 + MAX_RELATIVE_RANK_SHIFT, is_replaced.sum())
            new_ranks = (ranks[form_ids[is_replaced]] * factors).astype(np.int64)
            form_ids[is_replaced] = ids_by_rank.take(new_ranks, mode="clip")
            text = " ".join(copy_forms[form_ids].tolist())
            with write_atomically(output_directory / f"{copy_index}-{path.stem}.zst") as temporary_path:
                temporary_path.write_bytes(zstd.compress(text.encode(), level=1))


def measure_induce(*paths: Path) -> dict[str, float]:
    """Run `induce` on a new server, and return one column of the table by row label."""
    with tempfile.TemporaryDirectory(dir=get_cache_directory()) as home_directory:
        environment = {"SENSEGRAPH_HOME": home_directory, "NEO4J_URI": ""}
        measure_sensegraph("db", "start", environment=environment)
        try:
            measurement = measure_sensegraph(
                "induce",
                *paths,
                "--method=neighbourhoods",
                "--vocabulary",
                VOCABULARY_SIZE,
                "--json",
                environment=environment,
            )
        finally:
            measure_sensegraph("db", "stop", environment=environment)
        store_paths = Path(home_directory).rglob("databases/neo4j/*")
        store_bytes = sum(path.stat().st_size for path in store_paths if path.is_file())
    return build_column(measurement, store_bytes)


def build_column(measurement: Measurement, store_bytes: int) -> dict[str, float]:
    report = json.loads(measurement.stdout)
    seconds_by_step = measurement.seconds_by_step
    if missing_steps := [step for step in LOAD_STEPS if step not in seconds_by_step]:
        raise ValueError(f"LOAD_STEPS has {missing_steps}, but `induce` logged {list(seconds_by_step)}.")
    load_seconds = sum(seconds_by_step[step] for step in (STARTUP_STEP, *LOAD_STEPS))
    return {
        **{key.capitalize(): report[key] for key in REPORT_KEYS},
        **{f"{step}, s": seconds_by_step[step] for step in LOAD_STEPS},
        "Clustering, s": measurement.seconds - load_seconds,
        "**Whole command, s**": measurement.seconds,
        "**Peak memory, MB**": measurement.peak_bytes / 1e6,
        "Without mapped files, MB": measurement.peak_private_bytes / 1e6,
        "Neo4j's store, MB": store_bytes / 1e6,
    }


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--copies", dest="copy_count", type=int, default=10, help="including the original")
    options = parser.parse_args()
    corpus_directory = options.data_directory / "wikipedia"
    copies_directory = get_cache_directory() / f"scale-{options.copy_count}"
    copies_directory.mkdir(parents=True, exist_ok=True)
    paths = sorted(corpus_directory.iterdir())
    if len(list(copies_directory.glob("[!.]*"))) < len(paths) * (options.copy_count - 1):
        # In a worker process, since a measured command inherits this process's peak memory.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_perturbed_copies, (paths, copies_directory, options.copy_count))
    small_column = measure_induce(corpus_directory)
    large_column = measure_induce(corpus_directory, copies_directory)
    rows = [
        [label, f"{value:,.0f}", f"{large_column[label]:,.0f}", f"{large_column[label] / value:.1f}"]
        for label, value in small_column.items()
    ]
    write_section(
        PERFORMANCE_PAGE, "scale", format_table(["", "Wikipedia", "With the copies", "Ratio"], rows)
    )


if __name__ == "__main__":
    main()

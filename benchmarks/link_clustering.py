"""Link clustering against the baseline adaptive-cut, and on large sparse graphs.

Usage: python benchmarks/link_clustering.py DATA [--multilevel [NAME ...]]

Writes the section "links" of docs/results/performance.md. With --multilevel, it instead prints the partition
densities of the exact multilevel cut and of the baseline's sampled one.

DATA contains graphs/NAME.edges[.gz]. The baseline needs 5 GB of memory for nouns-tau50, and three times that
for nouns-tau25.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.arguments import create_parser
from harness.measurement import Measurement, measure_command, measure_sensegraph, prepare_baseline_python
from harness.sections import PERFORMANCE_PAGE, format_table, write_section

BASELINE_REQUIREMENT = "adaptive-cut[numba]==0.2.0"
DEFAULT_MULTILEVEL_GRAPHS = ("karate", "lesmis", "nouns-tau100", "nouns-tau50")

# Loads the kernels on a small graph, then clusters the full graph once and prints the seconds and density.
TIMING_SCRIPT = """
import json, sys, time
import numpy as np
{setup}
edges = np.loadtxt(sys.argv[1], dtype=np.int64, usecols=(0, 1))
compute_density(edges[:50])
start_time = time.perf_counter()
density = compute_density(edges)
print(json.dumps(dict(seconds=time.perf_counter() - start_time, density=density)))
"""
SENSEGRAPH_SETUP = """
from sensegraph.analysis.links import Cut, build_dendrogram, cut_dendrogram
def compute_density(edges):
    return cut_dendrogram(build_dendrogram(edges), Cut()).density
"""
BASELINE_SETUP = """
from adaptive_cut import link_communities
def compute_density(edges):
    return link_communities(edges, adaptive={is_multilevel}, rng=0).partition_density
"""

# Chung–Lu model: endpoints are sampled in proportion to rank ** -skew, so the tail of the degree distribution
# has the exponent 1 + 1 / skew. Writes the edge list, and prints the maximum degree.
RANDOM_GRAPH_SCRIPT = """
import sys
import numpy as np
node_count = 200_000
edge_count = 2_000_000
rng = np.random.default_rng(0)
weights = rng.permutation(np.arange(1, node_count + 1) ** -float(sys.argv[2]))
edges = np.sort(rng.choice(node_count, (edge_count * 5 // 4, 2), p=weights / weights.sum()), axis=1)
edges = rng.permutation(np.unique(edges[edges[:, 0] != edges[:, 1]], axis=0))[:edge_count]
np.savetxt(sys.argv[1], edges, fmt="%d")
print(np.bincount(edges.ravel()).max())
"""


def measure_communities(path: Path, *arguments: str) -> Measurement:
    return measure_sensegraph("communities", path, "--json", *arguments)


def measure_baseline(path: Path, *, is_multilevel: bool) -> Measurement:
    python = prepare_baseline_python("adaptive-cut", BASELINE_REQUIREMENT)
    script = TIMING_SCRIPT.format(setup=BASELINE_SETUP.format(is_multilevel=is_multilevel))
    return measure_command([python, "-c", script, path])


def get_graph_name(path: Path) -> str:
    return path.name.split(".")[0]


def build_comparison_table(path: Path) -> str:
    measure_communities(path)  # Compiles the kernels, if they are not cached.
    command_run = measure_communities(path)
    script = TIMING_SCRIPT.format(setup=SENSEGRAPH_SETUP)
    result = json.loads(measure_command([sys.executable, "-c", script, path]).stdout)
    baseline_run = measure_baseline(path, is_multilevel=False)
    baseline_result = json.loads(baseline_run.stdout)
    rows = [
        [label, f"{value:.2f}", f"{baseline_value:.2f}", f"**{baseline_value / value:.0f}×**"]
        for label, value, baseline_value in [
            ("Kernels loaded, s", result["seconds"], baseline_result["seconds"]),
            ("Whole process, s", command_run.seconds, baseline_run.seconds),
            ("Peak memory, GB", command_run.peak_gigabytes, baseline_run.peak_gigabytes),
        ]
    ]
    rows.append(["Partition density", f"{result['density']:.9f}", f"{baseline_result['density']:.9f}", ""])
    return format_table([get_graph_name(path), "sensegraph", "`adaptive-cut` 0.2.0", "Ratio"], rows)


def build_graph_row(label: str, path: Path) -> list[str]:
    command_run = measure_communities(path)
    result = json.loads(command_run.stdout)
    return [
        label,
        f"{result['nodes']:,}",
        f"{result['edges']:,}",
        f"{result['seconds']:.1f}",
        f"{command_run.seconds:.1f}",
        f"{command_run.peak_gigabytes:.2f}",
    ]


def generate_random_graph_rows() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "random.edges")
        for distribution, skew in [("uniform", 0.0), ("heavy-tailed", 0.8)]:
            command = [sys.executable, "-c", RANDOM_GRAPH_SCRIPT, path, str(skew)]
            max_degree = int(subprocess.check_output(command))
            yield build_graph_row(f"Random, {distribution}, largest degree {max_degree:,}", path)


def print_multilevel_densities(paths: list[Path]) -> None:
    print(f"{'density':24}{'one level':>14}{'multilevel':>14}{'adaptive-cut':>14}")
    for path in paths:
        measurements = [
            measure_communities(path),
            measure_communities(path, "--cut", "multilevel"),
            measure_baseline(path, is_multilevel=True),
        ]
        densities = (json.loads(measurement.stdout)["density"] for measurement in measurements)
        print(f"{path.name:24}", *(f"{density:14.9f}" for density in densities), sep="", flush=True)


def build_section(paths_by_name: dict[str, Path]) -> str:
    comparison_table = build_comparison_table(paths_by_name["nouns-tau50"])
    rows = [build_graph_row(name, paths_by_name[name]) for name in ("nouns-tau25", "nouns-tau7")]
    rows += generate_random_graph_rows()
    return f"""## Link clustering

From `python benchmarks/link_clustering.py DATA`. The whole process is `sensegraph communities`.

{comparison_table}

{format_table(["Graph", "Nodes", "Edges", "Clustering, s", "Whole process, s", "Peak GB"], rows)}"""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "--multilevel", nargs="*", metavar="NAME", help="graphs; by default the four smallest"
    )
    options = parser.parse_args()
    paths_by_name = {get_graph_name(path): path for path in options.data_directory.glob("graphs/*.edges*")}
    if options.multilevel is None:
        write_section(PERFORMANCE_PAGE, "links", build_section(paths_by_name))
    else:
        names = options.multilevel or DEFAULT_MULTILEVEL_GRAPHS
        print_multilevel_densities([paths_by_name[name] for name in names])


if __name__ == "__main__":
    main()

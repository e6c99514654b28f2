"""Compares the scores of `evaluate` with those of the official SemEval scorers, and times the command.

Usage: python benchmarks/official_scores.py DATA

DATA contains semeval2010/ and semeval2013/. Writes the section "scoring" of docs/results/performance.md. The
exit status is 1 if a score differs in any digit that the official scorer prints.
"""

import json
import statistics
import sys
from pathlib import Path

from harness.arguments import create_parser
from harness.measurement import measure_sensegraph
from harness.sections import PERFORMANCE_PAGE, write_section

METRICS_BY_TASK = {
    "semeval2010": ["v_measure", "paired_f", "80_20", "60_40"],
    "semeval2013": ["fuzzy_nmi", "fuzzy_bcubed"],
}
#: The official scorers' output for the keys in keys/systems/, in the order of METRICS_BY_TASK.
OFFICIAL_SCORES = {
    ("semeval2010", "mfs_all"): "0 .6342955348 .5867 .5825",
    ("semeval2010", "random1"): ".046 .3204588958 .5738 .5653",
    ("semeval2010", "1cl1inst"): ".317 .0009905538",
    ("semeval2010", "uoy"): ".157 .4976469328 .6244 .6196",
    ("semeval2010", "hermit"): ".162 .2670637987 .5834 .5727",
    ("semeval2010", "ksu-kdd"): ".157 .3685126274 .5218 .5042",
    ("semeval2010", "duluth-wsi"): ".090 .4105270092 .6046 .5948",
    ("semeval2013", "unimelb-50k"): ".0596433956 .4825227255",
    ("semeval2013", "ai-ku-base"): ".0650404798 .3902851443",
    ("semeval2013", "one-sense.induced"): "0 .6234788014",
    ("semeval2013", "1c1inst"): ".0708576448 0",
}
#: The precision of the comparison with an official score that is printed as an integer.
DEFAULT_DECIMAL_COUNT = 10


def run_evaluate(task_directory: Path, system: str) -> tuple[dict[str, float], float]:
    """Return the scores of one system's key, and the seconds of the whole command."""
    key_path = next(task_directory.glob(f"keys/systems/{system}.key*"))
    arguments = [key_path, "--json", "--gold", task_directory / "keys/gold.key"]
    for splits_directory in sorted(task_directory.glob("splits/*"), reverse=True):
        arguments += ["--splits", splits_directory]
    measurement = measure_sensegraph("evaluate", *arguments)
    scores = json.loads(measurement.stdout)
    return scores | scores["recall_by_splits"], measurement.seconds


def main() -> None:
    data_directory = create_parser(__doc__).parse_args().data_directory
    comparisons = []
    durations = []
    print(f"{'key':18} {'metric':13} {'official':12} {'sensegraph':13} equal seconds")
    for (task, system), official_output in OFFICIAL_SCORES.items():
        scores, seconds = run_evaluate(data_directory / task, system)
        if task == "semeval2010":
            durations.append(seconds)
        for metric, expected in zip(METRICS_BY_TASK[task], official_output.split(), strict=False):
            decimal_count = len(expected.partition(".")[2]) or DEFAULT_DECIMAL_COUNT
            is_equal = round(scores[metric], decimal_count) == float(expected)
            comparisons.append(is_equal)
            status = "yes" if is_equal else "NO"
            print(f"{system:18} {metric:13} {expected:12} {scores[metric]:<13.10f} {status:5} {seconds:.2f}")
    markdown = f"""## Scoring

`python benchmarks/official_scores.py DATA` runs `evaluate` as a whole command. A SemEval-2010 key with all
ten splits takes {statistics.median(durations):.1f} s, and the slowest of {len(durations)} takes
**{max(durations):.1f} s**. {sum(comparisons)} of {len(comparisons)} scores equal those of the official \
scorers."""
    write_section(PERFORMANCE_PAGE, "scoring", markdown)
    sys.exit(0 if all(comparisons) else 1)


if __name__ == "__main__":
    main()

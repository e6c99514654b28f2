"""Runs every speed benchmark except scale.py and contextual_speed.py, for docs/results/performance.md.

Usage: python benchmarks/speed.py DATA [--gensim-python python3.12]

The graphs benchmark-wikipedia and benchmark-jurgens are not dropped.
"""

import subprocess
import sys
from pathlib import Path

from harness.arguments import create_parser


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--gensim-python", default="python3.12", help="a Python that gensim has wheels for")
    options = parser.parse_args()
    data_directory = options.data_directory
    for script_name, *arguments in (
        ["first_run.py"],
        ["interfaces.py", data_directory],
        ["pipeline_speed.py", data_directory, "induce", "--gensim-python", options.gensim_python],
        ["pipeline_speed.py", data_directory, "tag"],
        ["pipeline_speed.py", data_directory, "load"],
        ["incremental_load.py", data_directory],
        ["load_speed.py", data_directory],
        ["link_clustering.py", data_directory],
        ["official_scores.py", data_directory],
        ["jaist_speed.py", data_directory],
    ):
        subprocess.run([sys.executable, Path(__file__).with_name(script_name), *arguments], check=True)


if __name__ == "__main__":
    main()

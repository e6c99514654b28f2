"""Cold-start and server commands. Writes the section "first-run" of docs/results/performance.md.

Usage: python benchmarks/first_run.py
"""

import tempfile
from pathlib import Path

from harness.arguments import create_parser
from harness.measurement import measure_sensegraph
from harness.sections import PERFORMANCE_PAGE, format_table, write_section


def time_commands(directory: Path) -> dict[str, float]:
    """Return the seconds of each command by row label. The empty `directory` holds caches and two servers."""
    first_home = directory / "first"
    second_home = directory / "second"
    backup_path = directory / "graphs.dump"

    def time_command(home_directory: Path, *arguments: object) -> float:
        environment = {
            "SENSEGRAPH_HOME": str(home_directory),
            "SENSEGRAPH_CACHE": str(directory / "cache"),
            "NUMBA_CACHE_DIR": str(directory / "numba"),
            "NEO4J_URI": "",
        }
        return measure_sensegraph(*arguments, environment=environment).seconds

    try:
        cold_start_seconds = time_command(first_home, "demo")
        time_command(first_home, "db", "stop")
        return {
            "`demo`, first run: downloads, a new server, numba compilation": cold_start_seconds,
            "`demo` with downloads and kernels cached, on a new server": time_command(second_home, "demo"),
            "`db status`": time_command(second_home, "db", "status"),
            "`db backup --raw` of the demo's graph": time_command(
                second_home, "db", "backup", backup_path, "--raw"
            ),
            "`db restore`": time_command(second_home, "db", "restore", backup_path, "--yes"),
            "`demo` on a server that is running": time_command(second_home, "demo", "--graph", "second-demo"),
            "`db stop`": time_command(second_home, "db", "stop"),
            "`db start`": time_command(first_home, "db", "start"),
        }
    finally:
        time_command(first_home, "db", "stop")
        time_command(second_home, "db", "stop")


def main() -> None:
    create_parser(__doc__, requires_data=False).parse_args()
    with tempfile.TemporaryDirectory() as directory:
        rows = [[label, f"{seconds:.1f}"] for label, seconds in time_commands(Path(directory)).items()]
    markdown = f"""## The first run, and the server

From `python benchmarks/first_run.py`. Downloads came from a nearby mirror; they are about 180 MB.

{format_table(["Whole command", "Seconds"], rows)}"""
    write_section(PERFORMANCE_PAGE, "first-run", markdown)


if __name__ == "__main__":
    main()

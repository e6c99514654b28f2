"""The command-line arguments that the benchmark scripts have in common."""

import argparse
from pathlib import Path


def create_parser(description: str | None, *, requires_data: bool = True) -> argparse.ArgumentParser:
    """Return a parser that has the positional argument `data_directory` if `requires_data` is true."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if requires_data:
        parser.add_argument("data_directory", metavar="DATA", type=Path, help="the directory of data sets")
    return parser

"""Reading the mapping and test splits of supervised evaluation."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from sensegraph.analysis.scores.supervised import Split
from sensegraph.errors import InputError
from sensegraph.loader.datasets.keys import read_key
from sensegraph.utils.files import PathLike


def read_split_sets(directories: Sequence[PathLike], encoding: str) -> dict[str, list[Split]]:
    """Read each distinct directory. The keys are the base names, or the paths if two base names are equal."""
    paths = [directories] if isinstance(directories, str | Path) else directories
    distinct_paths = list(dict.fromkeys(map(Path, paths)))
    names = [path.absolute().name for path in distinct_paths]
    if len(set(names)) < len(names):
        names = [str(path) for path in distinct_paths]
    return {name: _read_splits(path, encoding) for name, path in zip(names, distinct_paths, strict=True)}


def _read_splits(directory: Path, encoding: str) -> list[Split]:
    """Read each pair of `mapping.N.key` and `test.N.key` in `directory`."""
    if not directory.is_dir():
        raise InputError(
            f"--splits {directory} is not a directory. "
            "Specify a directory of mapping.N.key and test.N.key files."
        )
    paths_by_split: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in sorted(directory.iterdir()):
        if match := re.fullmatch(r"(?P<part>mapping|test)\.(?P<split_id>\d+)\.key(\.gz)?", path.name):
            paths_by_split[match["split_id"]][match["part"]] = path
    if not paths_by_split:
        example = min((path.parent for path in directory.glob("*/mapping.*.key*")), default="splits/80_20")
        raise InputError(
            f"--splits {directory} contains no mapping.N.key files. "
            f"Specify a directory that does, such as {example}."
        )
    for split_id, paths in paths_by_split.items():
        for part in Split._fields:
            if part not in paths:
                raise InputError(
                    f"--splits {directory} is missing {part}.{split_id}.key. "
                    "Each split requires a mapping file and a test file."
                )
    return [
        Split(read_key(paths["mapping"], encoding), read_key(paths["test"], encoding))
        for paths in paths_by_split.values()
    ]

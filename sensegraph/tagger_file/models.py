"""Language models that are directories. A file identifies one by its content, and never by its path."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath

from sensegraph.errors import InputError
lazy from sensegraph.analysis.encoder.checkpoint import SMALL_FILE_NAMES

#: A directory's last path component, and its checksum, which is None if the exporting machine lacked it.
type LocalModel = Sequence[str | None]


def assign_model_aliases(models: Iterable[str]) -> dict[str, str]:
    """Return a name for each of `models` that is an absolute path. No hub name contains a colon."""
    # Windows path syntax also accepts POSIX paths, and the graph may have been induced on either system.
    directories = sorted(model for model in models if PureWindowsPath(model).anchor)
    return {directory: f"directory:{index}" for index, directory in enumerate(directories)}


def describe_local_model(directory: str) -> LocalModel:
    return PureWindowsPath(directory).name, _compute_checksum(Path(directory))


def find_local_model(model: LocalModel, directories: Sequence[Path], tagger_path: Path) -> Path:
    """Return the first of `directories` that is a copy of `model`."""
    name, checksum = model
    for directory in directories:
        if _compute_checksum(directory) == checksum if checksum else directory.name == name:
            return directory
    cause = f", and the files of {', '.join(map(str, directories))} differ from it" if directories else ""
    raise InputError(
        f"The senses in {tagger_path} were induced with a model in a directory named {name!r}{cause}. "
        "Set --model to a copy of that directory, or pass --fast, which needs no model."
    )


def check_model_directories(
    directories: Sequence[Path], local_models: Mapping[str, LocalModel], tagger_path: Path
) -> None:
    for directory in directories:
        if not local_models:
            raise InputError(
                f"--model is {str(directory)!r}, but the senses in {tagger_path} were not induced with a "
                "model in a directory. Omit --model."
            )
        if not directory.is_dir():
            raise InputError(f"--model is {str(directory)!r}, which is not a directory.")


def _compute_checksum(directory: Path) -> str | None:
    if not (weight_paths := sorted(directory.glob("*.safetensors"))):
        return None
    checksum = hashlib.sha256()
    for path in filter(Path.is_file, [*weight_paths, *(directory / name for name in SMALL_FILE_NAMES)]):
        with path.open("rb") as file:
            checksum.update(hashlib.file_digest(file, "sha256").digest())
    return checksum.hexdigest()

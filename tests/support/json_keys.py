"""The keys of a command's JSON, and their snapshot in compatibility/json_keys."""

from pathlib import Path

SNAPSHOT_DIRECTORY = Path(__file__).parents[1] / "compatibility" / "json_keys"
# The values of these keys are mappings with data-dependent keys, such as the words of a test set.
MAPPING_KEYS = {"per_word", "per_genre", "by_pos", "recall_by_splits", "skipped_files", "text_fields"}
MAPPING_KEYS |= {"shares", "intervals", "counts", "sample", "collocates"}


def list_key_paths(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in list_key_paths(item, f"{path}[]")}
    if not isinstance(value, dict):
        return set()
    is_mapping = path.rpartition(".")[2] in MAPPING_KEYS
    children = [(f"{path}.{'*' if is_mapping else key}", item) for key, item in value.items()]
    return {key for child, item in children for key in (child, *list_key_paths(item, child))}


def read_expected_keys(case):
    lines = [line for path in SNAPSHOT_DIRECTORY.glob("*.txt") for line in path.read_text().splitlines()]
    return {key for line in lines if line.startswith(f"{case}: ") for key in line.split(": ")[1].split()}


def assert_keys_equal_snapshot(case, value):
    actual_keys, expected_keys = list_key_paths(value), read_expected_keys(case)
    assert actual_keys == expected_keys, f"{case}: these keys differ: {sorted(actual_keys ^ expected_keys)}"

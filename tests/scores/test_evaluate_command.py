"""`sensegraph evaluate`."""

import json
from pathlib import Path

import pytest

EVALUATE_ARGUMENTS = ["evaluate", "my.key", "--gold", "gold.key"]
SPLIT_ARGUMENTS = ["--splits", "splits/half", "--splits", "splits/hard"]


def write_key(path, **labels_by_word):
    """Write one instance per character of each word's labels, omitting "-". bank_n becomes bank.n."""
    lines = [
        f"{word.replace('_', '.')} {word}{index} {label}\n"
        for word, labels in labels_by_word.items()
        for index, label in enumerate(labels)
        if label != "-"
    ]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(lines))


@pytest.fixture(autouse=True)
def key_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_key("gold.key", bank_n="aabb", run_v="ccdd")
    write_key("my.key", bank_n="1122", run_v="111-", cat_n="1")
    write_key("splits/half/mapping.1.key", bank_n="a-b-", run_v="c-d-")
    write_key("splits/half/test.1.key", bank_n="-a-b", run_v="-c-d")
    write_key("splits/hard/mapping.1.key", bank_n="aa--")
    write_key("splits/hard/test.1.key", bank_n="--bb")


def test_json_contains_scores_and_breakdowns(run_program):
    result = json.loads(run_program(*EVALUATE_ARGUMENTS, *SPLIT_ARGUMENTS, "--per-word", "--json").stdout)
    assert result["supervised_recall"] == 0.75
    assert result["recall_by_splits"] == {"half": 0.75, "hard": 0}
    assert result["paired_f"] == pytest.approx((1 + 1 / 3) / 2)
    assert (result["instances"], result["unlabelled"], result["unknown"]) == (8, 1, 1)
    # run.v has precision 2/3, recall 3/4 and so F = 12/17.
    assert result["bcubed_f"] == pytest.approx((1 + 12 / 17) / 2)
    assert result["by_pos"]["v"] == result["per_word"]["run.v"]
    assert result["by_pos"]["v"]["recall_by_splits"] == {"half": 0.5, "hard": None}
    assert result["baselines"]["one_sense"]["supervised_recall"] == 0.5
    expected_keys = {"v_measure", "fuzzy_nmi", "fuzzy_bcubed", "ari", "purity", "inverse_purity", "version"}
    assert expected_keys < set(result)


def test_default_run_omits_recall_and_imports_only_numpy(run_program):
    process = run_program(*EVALUATE_ARGUMENTS, "--json", env={"PYTHONVERBOSE": 1})
    result = json.loads(process.stdout)
    assert (result["supervised_recall"], result["recall_by_splits"]) == (None, {})
    assert "per_word" not in result
    libraries = ["numpy", "numba", "sklearn", "scipy", "pandas", "neo4j"]
    assert [name for name in libraries if f"import '{name}'" in process.stderr] == ["numpy"]


def test_tables_are_not_truncated_on_narrow_terminal(run_program):
    output = run_program(*EVALUATE_ARGUMENTS, *SPLIT_ARGUMENTS, "--per-word", env={"COLUMNS": 40}).stdout
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert "key nouns verbs one sense one per instance random" in lines
    assert any(line.startswith("paired F 66.67 100.00 33.33 50.00 0.00") for line in lines)
    assert any(line.startswith("bank.n 100.00 100.00 100.00 0.00") for line in lines)
    assert any(line.startswith("B-cubed F 85.29 100.00 70.59 66.67") for line in lines)
    assert "Unlabelled: 1 of the gold key's 8 instances." in lines


def test_gold_accepts_sense_tagged_instances(run_command):
    common_fields = {"lemma": "bank", "pos": "n", "text": "bank", "start": 0, "end": 4}
    records = [{"id": f"bank_n{index}", "sense": sense} | common_fields for index, sense in enumerate("aabb")]
    Path("gold.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert json.loads(run_command("evaluate", "my.key", "--gold", "gold.jsonl", "--json").stdout)["ari"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "missing.key", "--gold", "gold.key"], "missing.key"),
        (["evaluate", "disjoint/test.1.key", "--gold", "gold.key"], "shares no instance"),
        ([*EVALUATE_ARGUMENTS, "--splits", "gold.key"], "not a directory"),
        ([*EVALUATE_ARGUMENTS, "--splits", "splits"], "such as splits/half"),
        ([*EVALUATE_ARGUMENTS, "--splits", "partial"], "is missing test.2.key"),
        ([*EVALUATE_ARGUMENTS, "--splits", "disjoint"], "test no instance"),
    ],
)
def test_invalid_input_prints_one_line_error(run_program, arguments, message):
    for path in ["partial/mapping.2.key", "disjoint/mapping.1.key", "disjoint/test.1.key"]:
        write_key(path, dog_n="a")
    process = run_program(*arguments, check=False)
    assert (process.returncode, process.stdout) == (1, "")
    assert message in process.stderr
    assert len(process.stderr.splitlines()) == 1

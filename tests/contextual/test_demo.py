"""The command `demo`, on the real WordNet."""

import json

from support.json_keys import assert_keys_equal_snapshot


def test_demo_splits_its_words_and_tags_their_senses(run_command, graph):
    status, stdout, stderr = run_command("demo", "--graph", graph, "--json")
    assert status == 0, stderr
    result = json.loads(stdout)
    assert_keys_equal_snapshot("demo", result)
    for entry in result["entries"]:
        assert entry["method"] == "contextual"
        assert sum(not sense["is_name"] for sense in entry["senses"]) > 1
    labels = [token["sense"] for context in result["tagged"] for token in context["tokens"]]
    assert len(set(labels)) == len(labels) >= len(result["tagged"]) > 1

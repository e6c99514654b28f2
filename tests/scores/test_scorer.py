"""Alignment, supervised recall and aggregation over words, through `Scorer` and `evaluate`."""

import random
from collections import Counter, defaultdict

import pytest

from sensegraph.analysis.scores import scorer
from sensegraph.analysis.scores.scorer import Scorer
from sensegraph.analysis.scores.supervised import Split
from sensegraph.errors import InputError
from sensegraph.workflows.evaluate import evaluate


def create_instances(labels, first_id=0):
    """Create one instance per character of `labels`, omitting "-"."""
    return {str(index): [(label, 1.0)] for index, label in enumerate(labels, first_id) if label != "-"}


def create_key(**labels_by_word):
    return {word: create_instances(labels) for word, labels in labels_by_word.items()}


def compute_recall(answers, mapping_senses, test_senses):
    split = Split(
        create_key(bank=mapping_senses), {"bank": create_instances(test_senses, len(mapping_senses))}
    )
    gold = create_key(bank=mapping_senses + test_senses)
    return Scorer(gold, {"splits": [split]}).score({"bank": answers}).supervised_recall


def compute_reference_recall(key, split):
    outcomes = []
    for word, test_instances in split.test.items():
        joint_weights = defaultdict(Counter)
        for instance_id, [(sense, _)] in split.mapping[word].items():
            for cluster, weight in key[word][instance_id]:
                joint_weights[cluster][sense] += weight
        for instance_id, [(gold_sense, _)] in test_instances.items():
            sense_scores = Counter()
            for cluster, weight in key[word][instance_id]:
                for sense, joint_weight in joint_weights[cluster].items():
                    sense_scores[sense] += weight * (joint_weight / joint_weights[cluster].total())
            outcomes.append(max(sorted(sense_scores), key=sense_scores.get, default=None) == gold_sense)
    return sum(outcomes) / len(outcomes)


def test_only_v_measure_and_paired_f_are_weighted_by_instance_count():
    scores = Scorer(create_key(bank="aaaabb", run="ab")).score(create_key(bank="111122", run="11"))
    assert (scores.v_measure, scores.paired_f) == pytest.approx((6 / 8, 6 / 8))
    assert (scores.ari, scores.purity, scores.inverse_purity) == (1 / 2, 3 / 4, 1)
    assert scores.fuzzy_nmi is scores.supervised_recall is None


def test_bcubed_is_harmonic_mean_of_averaged_precision_and_recall():
    result = evaluate(create_key(bank="1111", run="1122"), create_key(bank="aabb", run="aaaa"))
    assert [scores.fuzzy_bcubed for scores in result.per_word.values()] == pytest.approx([1 / 2, 1 / 2])
    assert result.fuzzy_bcubed == pytest.approx(2 / 3)


def test_paired_f_uses_first_label_regardless_of_weight():
    answers = {str(index): [(label, 0.1), ("z", 0.9)] for index, label in enumerate("1122")}
    assert Scorer(create_key(bank="aabb")).score({"bank": answers}).paired_f == 1


def test_unlabelled_instances_form_one_extra_cluster():
    scores = Scorer(create_key(bank="aabb")).score(create_key(bank="11--"))
    assert (scores.paired_f, scores.unlabelled, scores.clusters) == (1, 2, 1)


def test_word_missing_from_key_is_scored_as_unlabelled():
    result = evaluate(create_key(bank="1122"), create_key(bank="aabb", run="aabb"))
    assert (result.v_measure, result.fuzzy_nmi, result.fuzzy_bcubed) == pytest.approx((0.5, 0.5, 0.5))
    assert result.unlabelled == 4


def test_unknown_instances_affect_only_fuzzy_measures():
    result = evaluate(create_key(bank="11221", run="1"), create_key(bank="aabb"))
    assert (result.unknown, result.instances, result.paired_f) == (2, 4, 1)
    assert result.fuzzy_bcubed == pytest.approx(6 / 7)  # Precision is 1 and recall 3/4.
    assert (result.without_unknown.fuzzy_nmi, result.without_unknown.fuzzy_bcubed) == pytest.approx((1, 1))


def test_recall_counts_unlabelled_instances_and_unmapped_clusters_as_errors():
    assert compute_recall(create_instances("12" + "123-"), "ab", "abaa") == 2 / 4


@pytest.mark.parametrize(("test_sense", "expected"), [("a", 1), ("b", 0)])
def test_recall_breaks_ties_by_string_order(test_sense, expected):
    assert compute_recall(create_instances("111"), "ba", test_sense) == expected


def test_recall_sums_weights_of_all_labels():
    answers = create_instances("123") | {"3": [("1", 0.4), ("2", 0.3), ("3", 0.3)]}
    assert compute_recall(answers, "abb", "b") == 1


def test_splits_are_restricted_to_gold_instances():
    split = Split(create_key(bank="a", run="a"), create_key(bank="-a", run="-b"))
    key = create_key(bank="11", run="11")
    assert Scorer(create_key(bank="aa"), {"splits": [split]}).score(key).supervised_recall == 1


@pytest.mark.parametrize("seed", range(20))
def test_recall_matches_reference(seed):
    rng = random.Random(seed)
    gold = {word: create_instances(rng.choices("abc", k=rng.randint(8, 30))) for word in "xyz"}

    def sample_labels():
        return [(cluster, rng.randint(1, 4)) for cluster in rng.sample("123456", rng.randint(0, 3))]

    key = {word: {instance_id: sample_labels() for instance_id in gold[word]} for word in gold}
    splits = [Split({}, {}) for _ in range(3)]
    for split in splits:
        for word, instances in gold.items():
            shuffled_items = rng.sample(list(instances.items()), len(instances))
            mapping_count = rng.randrange(len(instances))
            split.mapping[word] = dict(shuffled_items[:mapping_count])
            split.test[word] = dict(shuffled_items[mapping_count:])
    expected = sum(compute_reference_recall(key, split) for split in splits) / 3
    assert Scorer(gold, {"splits": splits}).score(key).supervised_recall == pytest.approx(expected)


@pytest.mark.parametrize(
    ("key_word", "gold_word"), [("bank", "bank.n"), ("bank.n", "bank"), ("late.a", "late.j")]
)
def test_gold_word_matches_alias_in_key(key_word, gold_word):
    result = evaluate({key_word: create_instances("1122")}, {gold_word: create_instances("aabb")})
    assert (result.paired_f, result.unlabelled, result.unknown) == (1, 0, 0)


def test_key_word_without_pos_matches_several_gold_words():
    gold = {"bank.n": create_instances("aabb"), "bank.v": create_instances("ccdd", 4)}
    result = evaluate(create_key(bank="11223344"), gold)
    assert (result.fuzzy_bcubed, result.unknown, list(result.by_pos)) == (1, 0, ["n", "v"])


def test_labels_of_two_key_words_stay_distinct_under_one_gold_word():
    key = {"bank.n": create_instances("11"), "bank.v": create_instances("11", 2)}
    assert evaluate(key, create_key(bank="aabb")).paired_f == 1


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ({}, "labels no instance"),
        ({"bank.n": create_instances("12", 7)}, "instance ids differ.*'bank.n 7'.*'bank.n 0'"),
        ({"bass.n": create_instances("12")}, "words differ.*'bass.n 0'.*'bank.n 0'"),
        ({"bank.v": create_instances("12")}, "words differ"),
        ({"bank.n": {"0": [("x", float("nan"))]}}, "x has the weight nan"),
    ],
)
def test_evaluate_rejects_invalid_key(key, message):
    with pytest.raises(InputError, match=message):
        evaluate(key, {"bank.n": create_instances("ab")})


def test_scorer_rejects_gold_key_without_senses():
    with pytest.raises(InputError, match="no instance with a sense"):
        Scorer({"bank": {"0": []}})


def test_scorer_rejects_gold_key_above_cell_limit(monkeypatch):
    monkeypatch.setattr(scorer, "MAX_TABLE_CELL_COUNT", 8)
    with pytest.raises(InputError, match="swapped"):
        Scorer(create_key(bank="abc"))


def test_baselines_match_equivalent_keys_and_ignore_instance_order():
    gold = create_key(bank="aaabbcab")
    baselines = evaluate(gold, gold).baselines
    assert baselines["one_sense"] == Scorer(gold).score(create_key(bank="11111111"), fuzzy=True)
    assert baselines["one_per_instance"] == Scorer(gold).score(create_key(bank="12345678"), fuzzy=True)
    assert 1 < baselines["random"].clusters <= 4
    assert evaluate(gold, {"bank": dict(reversed(gold["bank"].items()))}).baselines == baselines


def test_frame_has_one_row_per_word():
    frame = evaluate(create_key(bank="1122", run="11"), create_key(bank="aabb", run="ab")).frame()
    assert frame["purity"].to_dict() == {"bank": 1, "run": 0.5}

"""Label assignment across generations of senses, without a database."""

import itertools

import numpy as np
import pytest

from sensegraph.analysis.senses.alignment import ContextSimilarity, compute_context_similarity
from sensegraph.analysis.senses.labels import MatchingEvidence, assign_labels
from sensegraph.core.labels import LabelParts, parse_label
from sensegraph.core.senses import Community, Sense, Word


def create_sense(occurrence_ids=(), words="", *, pos="n", level="coarse", share=None, **attributes):
    """`words` are both the keywords and the members. The share defaults to the sample's size."""
    return Sense(
        word="bank",
        pos=pos,
        level=level,
        share=len(occurrence_ids) if share is None else share,
        community=Community(words.split(), dict.fromkeys(words.split(), 1.0)),
        occurrences=np.array(occurrence_ids, np.int64),
        **attributes,
    )


def create_partition(*boundaries):
    return [create_sense(range(start, end)) for start, end in itertools.pairwise(boundaries)]


def create_communities(*member_lists):
    return [create_sense((), members, pos="", level=None) for members in member_lists]


class Lexicon:
    """One word, which is given successive generations of senses."""

    def __init__(self, senses=(), retired_labels=()):
        retired_labels = {label: [] for label in retired_labels}
        self.word = Word("bank", "Bank", 100, None, None, retired_labels, [])
        self.snapshots = []
        self.publish_senses(list(senses))

    def publish_senses(self, senses, similarity=None, inherit_labels=True):
        """Return the labels of `senses`. `similarity` is that of all old and added contexts."""
        for index, sense in enumerate(self.word.senses):
            sense.community.id = index
        members = {sense.community.id: list(sense.community.members) for sense in self.word.senses}
        evidence = MatchingEvidence(members, similarity and (lambda *_: ContextSimilarity(*similarity)))
        if history := assign_labels(self.word, senses, self.snapshots, evidence, inherit_labels):
            self.word.retired_labels, self.snapshots = history
        self.word.senses = senses
        return [sense.label for sense in senses]


def test_coarse_senses_are_numbered_by_share_with_names_last_and_fine_ones_get_letters():
    name, rare, common = (
        create_sense(share=0.5, is_name=True),
        create_sense(share=0.1),
        create_sense(share=0.3),
    )
    fine_senses = [create_sense(level="fine", parent=common, share=1 / rank) for rank in range(1, 29)]
    labels = Lexicon().publish_senses([name, rare, common, create_sense(pos="v"), *fine_senses])
    assert labels[:6] == ["bank.n.3", "bank.n.2", "bank.n.1", "bank.v.1", "bank.n.1a", "bank.n.1b"]
    assert labels[-3:] == ["bank.n.1z", "bank.n.1aa", "bank.n.1ab"]


def test_fine_label_of_format_1_persists_and_reserves_its_number():
    def create_senses(*labels):
        coarse_sense = create_sense(range(10), label=labels[0])
        return [coarse_sense, create_sense(range(10), level="fine", parent=coarse_sense, label=labels[1])]

    lexicon = Lexicon(create_senses("bank.n.1", "bank.n.2"), retired_labels=["bank.n.3", "bank.v.9"])
    senses = [*create_senses("", ""), create_sense(range(10, 20))]
    assert lexicon.publish_senses(senses) == ["bank.n.1", "bank.n.2", "bank.n.4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bank.n.12", ("bank", "n", 12, "")),
        ("u.s..n.1ab", ("u.s.", "n", 1, "ab")),
        ("interest_rate.3", ("interest_rate", "", 3, "")),
        ("bank.n", None),
        ("web2.0", None),
    ],
)
def test_label_syntax(text, expected):
    assert parse_label(text) == expected
    assert not expected or str(LabelParts(*expected)) == text


def test_labels_follow_occurrences_and_not_rank_or_keywords():
    lexicon = Lexicon([create_sense(range(12), "loan cash"), create_sense(range(12, 20), "river mud")])
    senses = [create_sense(range(12, 22), "loan cash", share=20), create_sense(range(12))]
    assert lexicon.publish_senses(senses) == ["bank.n.2", "bank.n.1"]


@pytest.mark.parametrize(
    ("old_boundaries", "new_boundaries", "expected_numbers", "expected_successors"),
    [
        ((0, 100), (0, 70, 100), [2, 3], {1: [2, 3]}),
        ((0, 100), (0, 65, 85, 100), [2, 3, 4], {1: [2, 3, 4]}),
        ((0, 100), (0, 85, 100), [1, 2], {}),
        ((0, 70, 100), (0, 100), [3], {1: [3], 2: [3]}),
        ((0, 85, 100), (0, 100), [1], {2: [1]}),
        ((0, 50, 100), (0, 35, 100), [1, 2], {}),
        ((0, 100), (0, 100, 400), [1, 2], {}),
    ],
    ids=["split", "split in three", "minority lost", "merge", "minority gained", "boundary", "new sense"],
)
def test_only_a_split_or_a_merge_retires_a_label(
    old_boundaries, new_boundaries, expected_numbers, expected_successors
):
    format_label = "bank.n.{}".format
    lexicon = Lexicon(create_partition(*old_boundaries))
    assert lexicon.publish_senses(create_partition(*new_boundaries)) == list(
        map(format_label, expected_numbers)
    )
    assert lexicon.word.retired_labels == {
        format_label(number): list(map(format_label, numbers))
        for number, numbers in expected_successors.items()
    }


def test_rare_sense_that_the_sample_favours_is_still_a_minority():
    senses = [create_sense(range(60), share=0.9), create_sense(range(60, 100), share=0.1)]
    assert Lexicon(create_partition(0, 100)).publish_senses(senses) == ["bank.n.1", "bank.n.2"]


@pytest.mark.parametrize(
    ("occurrence_count", "keywords", "similarity", "is_kept"),
    [
        (200, "loan cash", (0, 0.1), False),
        (200, "loan cash", (0, np.inf), False),
        (200, "loan cash", (0.9, 0.5), True),
        (200, "river mud", (0, 0.1), True),
        (40, "loan river", (0, 0.1), False),
        (40, "loan cash", (0, 0.5), True),
        (26, "loan cash", (0, 0), True),
    ],
)
def test_grown_sense_keeps_its_label_only_with_its_meaning(occurrence_count, keywords, similarity, is_kept):
    lexicon = Lexicon([create_sense(range(20), "river mud")])
    labels = lexicon.publish_senses([create_sense(range(occurrence_count), keywords)], similarity)
    assert labels == ["bank.n.1" if is_kept else "bank.n.2"]


def test_labels_survive_growth_with_capped_samples():
    def sample_senses(occurrence_count):
        ids = np.argsort(priorities[:occurrence_count])[:100]
        return [create_sense(ids[ids % 5 > 0], "loan cash"), create_sense(ids[ids % 5 == 0], "river mud")]

    priorities = np.random.default_rng(0).random(100_000)
    lexicon = Lexicon(sample_senses(200))
    for occurrence_count in (260, 1000, 100_000):
        assert lexicon.publish_senses(sample_senses(occurrence_count)[::-1]) == ["bank.n.2", "bank.n.1"]


@pytest.mark.parametrize(
    ("shares", "expected"), [((0.9, 0.1), ["bank.n.1", "bank.n.2"]), ((0.6, 0.4), ["bank.n.2", "bank.n.3"])]
)
def test_unencoded_sense_stands_for_the_whole_lexeme(shares, expected):
    lexicon = Lexicon([create_sense(range(5), "near", is_encoded=False)])
    senses = [create_sense(range(10, 60), share=shares[0]), create_sense(range(60, 110), share=shares[1])]
    assert lexicon.publish_senses(senses) == expected
    assert lexicon.publish_senses([create_sense(range(5), is_encoded=False)]) == ["bank.n.1"]


def test_senses_that_return_regain_their_labels_and_successors_stay_current():
    lexicon = Lexicon(create_partition(0, 60, 100))
    assert lexicon.publish_senses(create_partition(0, 100)) == ["bank.n.3"]
    assert lexicon.publish_senses(create_partition(0, 30, 100)) == ["bank.n.5", "bank.n.4"]
    assert lexicon.word.retired_labels["bank.n.1"] == ["bank.n.4", "bank.n.5"]
    assert lexicon.publish_senses(create_partition(0, 62, 104)) == ["bank.n.1", "bank.n.2"]
    assert set(lexicon.word.retired_labels) == {"bank.n.3", "bank.n.4", "bank.n.5"}
    assert set().union(*lexicon.word.retired_labels.values()) == {"bank.n.1", "bank.n.2"}


@pytest.mark.parametrize(
    ("member_lists", "expected", "expected_successors"),
    [
        (["a b c d e x y"], ["bank.1"], None),
        (["a b c", "a b c d e f"], ["bank.2", "bank.1"], None),
        (["bank a b x"], ["bank.2"], ["bank.2"]),
        (["a b c d", "e f x"], ["bank.2", "bank.3"], ["bank.2", "bank.3"]),
        (["x y z"], ["bank.2"], []),
    ],
)
def test_link_communities_match_by_members(member_lists, expected, expected_successors):
    lexicon = Lexicon(create_communities("bank a b c d e f"))
    assert lexicon.publish_senses(create_communities(*member_lists)) == expected
    assert lexicon.word.retired_labels.get("bank.1") == expected_successors


def test_label_does_not_cross_parts_of_speech_or_levels():
    lexicon = Lexicon([create_sense(range(10))])
    assert lexicon.publish_senses([create_sense(range(10), pos="", level=None)]) == ["bank.1"]
    assert lexicon.word.retired_labels == {"bank.n.1": ["bank.1"]}
    assert lexicon.publish_senses([create_sense(range(10), pos="v")]) == ["bank.v.1"]


@pytest.mark.parametrize(("inherit_labels", "expected"), [(True, "bank.n.3"), (False, "bank.n.4")])
def test_preset_label_is_kept_and_is_not_inherited(inherit_labels, expected):
    lexicon = Lexicon(create_partition(0, 50, 80, 100))
    senses = create_partition(0, 50, 80, 100)
    senses[0].label, senses[1].label = "bank.n.2", "bank.n.1"
    assert lexicon.publish_senses(senses, inherit_labels=inherit_labels) == ["bank.n.2", "bank.n.1", expected]


@pytest.mark.parametrize("seed", range(3))
def test_context_similarity_equals_the_ratio_of_mean_cosines(seed):
    def compute_cosine(first_window, second_window):
        first, second = (np.isin(range(12), window) * weights for window in (first_window, second_window))
        return first @ second / np.linalg.norm(first) / np.linalg.norm(second)

    rng = np.random.default_rng(seed)
    old_windows, added_windows = np.split(rng.integers(-1, 12, (15, 6), np.int32), [5])
    weights = rng.random(12)
    between = np.mean([compute_cosine(*pair) for pair in itertools.product(old_windows, added_windows)])
    within = np.mean([compute_cosine(*pair) for pair in itertools.combinations(added_windows, 2)])
    ratio, _ = compute_context_similarity(old_windows, added_windows, weights)
    assert ratio == pytest.approx(between / within, rel=1e-4)

"""`compare` with the default method and its model, on natural sentences."""

import pytest
from support import natural_corpus, snapshots

import sensegraph

SENTENCES = natural_corpus.SENTENCES_BY_SENSE


def create_records(sentences, era):
    return [{"text": sentence, "era": era} for sentence in sentences]


@pytest.fixture(scope="module")
def era_graph(server):
    """In the late era, mouse is mostly a device and bush is a name. Both eras have both senses of bank."""
    banks = SENTENCES["bank", "money"][:20] + SENTENCES["bank", "river"][:20]
    animals, plants = SENTENCES["mouse", "animal"], SENTENCES["bush", "plant"]
    early = animals[:30] + banks[::2] + plants[:12]
    late = animals[30:36] + SENTENCES["mouse", "computer"][:30] + banks[1::2] + SENTENCES["bush", "name"][:16]
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=create_records(early, "early") + create_records(late, "late"), graph=name)
    yield name
    sensegraph.drop(graph=name)


def test_ranking_separates_changed_from_stable_word(era_graph):
    comparison = sensegraph.compare(by="era", graph=era_graph)
    words = {word.word: word for word in comparison}
    assert comparison[0] is words["mouse"] and words["mouse"].significant
    assert words["mouse"].score > 0.4 > 0.2 > words["bank"].score and not words["bank"].significant
    [device] = [sense for sense in words["mouse"].senses if sense.trend]
    assert (device.trend, device.absent_from) == ("restricted", ["early"])
    assert device.shares["late"] == pytest.approx(30 / 36, abs=0.1)


def test_name_is_reported_apart_from_meaning(era_graph):
    [bush] = sensegraph.compare("bush", by="era", graph=era_graph)
    assert bush.score is None and "outside names" in bush.note and bush.name_shift > 0.8
    first_word = sensegraph.compare(by="era", kind="names", graph=era_graph)[0]
    assert first_word.word.lower() == "bush" and first_word.significant


def test_sense_that_only_an_unsampled_group_has_is_found_without_writing(graph):
    sensegraph.induce(texts=create_records(SENTENCES["mouse", "animal"][:36], "early"), graph=graph)
    late = SENTENCES["mouse", "animal"][36:] + SENTENCES["mouse", "computer"][:14]
    sensegraph.load(texts=create_records(late, "late"), graph=graph)
    node_counts = snapshots.count_nodes(graph)
    [mouse] = sensegraph.compare("mouse", by="era", graph=graph)
    new_sense = mouse.senses[-1]
    assert mouse.significant and mouse.sample["late"] >= 18
    assert (new_sense.label, new_sense.absent_from) == ("NEW", ["early"]) and new_sense.shares["late"] > 0.3
    assert snapshots.count_nodes(graph) == node_counts


def test_edits_change_names_shares_and_score(era_graph):
    [before] = sensegraph.compare("mouse", by="era", graph=era_graph)
    labels = [sense.label for sense in before.senses]

    def compare_after(edit, *arguments):
        edit(*arguments, graph=era_graph)
        try:
            return sensegraph.compare("mouse", by="era", graph=era_graph)[0]
        finally:
            sensegraph.edit_undo(graph=era_graph)

    renamed = compare_after(sensegraph.edit_rename, labels[0], "first")
    assert renamed.senses[0].name == "first" and renamed.score == pytest.approx(before.score, abs=0.01)
    merged = compare_after(sensegraph.edit_merge, labels)
    assert [sense.shares for sense in merged.senses] == [{"early": 1, "late": 1}]
    assert merged.score < 0.01 and not merged.significant
    discarded = compare_after(sensegraph.edit_discard, labels[0])
    assert discarded.sample == before.senses[1].counts

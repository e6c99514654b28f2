import json

import pytest

import sensegraph
from sensegraph.core.records import Passage, Target
from sensegraph.errors import InputError
from sensegraph.jaist.data.instances import tokenize_passages_as_instances


def get_target_text(text, lemma, span=None, language="en"):
    target = Target(lemma, "", *span or (0, len(text)), has_exact_span=span is not None)
    (instance,) = tokenize_passages_as_instances([Passage(text, "a.jsonl", "i1", target=target)], language)
    return text[slice(*instance.span)]


@pytest.mark.parametrize(
    ("text", "lemma", "span", "expected"),
    [
        ("She went home.", "go", (4, 8), "went"),
        ("Two mice ran.", "mouse", None, "mice"),
        ("A nice color.", "colour", (7, 12), "color"),
        ("They gave up.", "give_up", (5, 12), "gave"),
        ("The state-head spoke.", "head", (4, 14), "head"),
    ],
)
def test_inflections_and_variants_are_not_reported(caplog, text, lemma, span, expected):
    assert expected in get_target_text(text, lemma, span)
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "span", "expected", "message"),
    [
        ("The frog turned its head.", (4, 5), "head", "the occurrence at 20 is used"),
        ("The frog turned its head.", (3, 4), "head", "the occurrence at 20 is used"),
        ("The cat slept.", (4, 7), "cat", "mark 'cat', not a known form of 'head'"),
        ("She turned the frog.", (11, 14), "the", "mark 'the'"),
        ("The heat hurt her head.", (4, 8), "heat", "mark 'heat'"),
        ("The cat slept.", None, "", "'head' does not occur"),
        ("Go ahead.", None, "ahead", "only inside 'ahead'"),
        ("\u200b\u200b", None, "", "'head' does not occur"),
    ],
)
def test_a_mismatched_target_is_reported(caplog, text, span, expected, message):
    assert get_target_text(text, "head", span) == expected
    assert "a.jsonl: instance 'i1'" in caplog.text and message in caplog.text


@pytest.mark.parametrize("text", ["The cat slept.", "\u200b\u200b", "\u2060", " "])
@pytest.mark.parametrize("valid_count", [0, 1])
def test_label_omits_an_instance_without_its_target(synthetic_graph, write_file, caplog, text, valid_count):
    records = [{"id": "valid", "lemma": "bank", "text": "The river bank."}] * valid_count
    records.append({"id": "invalid", "lemma": "bank", "text": text})
    report = sensegraph.label(write_file(list(map(json.dumps, records)), "a.jsonl"), graph=synthetic_graph)
    assert (report.instances, report.labelled, report.unlabelled_words) == (valid_count + 1, valid_count, [])
    assert list(report.key.get("bank", {})) == ["valid"] * valid_count
    assert "instance 'invalid'" in caplog.text


def test_label_rejects_duplicate_ids(synthetic_graph, write_file):
    path = write_file("id,lemma,text\n1,bank,The river bank.\n1,bank,A bank loan.\n", "a.csv")
    with pytest.raises(InputError, match="two instances of bank have the id '1'"):
        sensegraph.label(path, graph=synthetic_graph)


def test_label_accepts_an_unknown_form_in_the_target_sentence(synthetic_graph, write_file):
    instance = "<bank.n.1>We swam.<TargetSentence>The river bnak.</TargetSentence></bank.n.1>"
    assert sensegraph.label(write_file(f"<r>{instance}</r>", "a.xml"), graph=synthetic_graph).labelled == 1

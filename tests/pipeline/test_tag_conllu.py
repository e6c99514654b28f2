"""`tag`'s CoNLL-U output, checked with the Universal Dependencies validator."""

import io
import json
import re

import pytest
from udtools.validator import Validator

from sensegraph import write_tagged
from sensegraph.loader.passages import read_passages

TREEBANK = """\
# newdoc id = d1
# newpar
# sent_id = s1
# text = Mice don't.
# a remark
1 Mice mouse NOUN NNS Number=Plur 2 nsubj 2:nsubj|3.1:nsubj Gloss=rodents
2-3 don't _ _ _ _ _ _ _ SpaceAfter=No|Note=range
2 do do AUX VBP _ 0 root 0:root _
3 n't not PART RB _ 2 advmod 2:advmod _
3.1 eat eat VERB VB _ _ _ 2:conj CopyOf=2
4 . . PUNCT . _ 2 punct 2:punct _

# sent_id = s2
# text = du cheese
# text_en = some cheese
0.1 have have VERB _ _ _ _ 3:dep _
1-2 du _ _ _ _ _ _ _ Note=range
1 de de ADP _ _ 3 case 3:case _
2 le le DET _ _ 3 det 3:det _
3 cheese _ NOUN _ _ 0 root 0:root SpaceAfter=No|Lang=en
3.1 too too ADV _ _ _ _ 3:advmod _

"""
TREEBANK = re.sub(r"(?m)^\d.*", lambda match: match[0].replace(" ", "\t"), TREEBANK)
SENSE_PATTERN = r"Sense=[^|]+\|SenseScore=[\d.]+"


def assert_valid_conllu(path):
    report = io.StringIO()
    state = Validator(lang="ud", level=2, output=report).validate_files([str(path)])
    assert state.passed(), report.getvalue()


def remove_senses(text):
    return re.sub(rf"{SENSE_PATTERN}\||\|{SENSE_PATTERN}", "", re.sub(rf"\t{SENSE_PATTERN}\n", "\t_\n", text))


def read_rows(path):
    return [line.split("\t") for line in path.read_text("utf-8").split("\n") if line[:1].isdecimal()]


@pytest.fixture
def conllu_writer(synthetic_graph, tmp_path):
    def write_output(*paths, **options):
        write_tagged(output := tmp_path / "out.conllu", paths, graph=synthetic_graph, **options)
        return output

    return write_output


@pytest.mark.parametrize("context", [None, "paragraph", "document"])
def test_input_lines_are_preserved(conllu_writer, write_file, context):
    output = conllu_writer(write_file(TREEBANK, "in.conllu"), context=context)
    assert "Gloss=rodents|Sense=mouse.n." in output.read_text()
    assert remove_senses(output.read_text()) == TREEBANK
    assert_valid_conllu(output)


def test_sentence_over_context_limit_is_not_split(conllu_writer, write_file):
    rows = [
        f"{token_id}\tmouse\tmouse\tNOUN\t_\t_\t{token_id - 1}\tdep\t_\t_\n" for token_id in range(1, 1203)
    ]
    treebank = f"# sent_id = 1\n# text = {' '.join(['mouse'] * len(rows))}\n{''.join(rows)}\n"
    output = conllu_writer(write_file(treebank, "in.conllu"))
    assert remove_senses(output.read_text()).split("\n") == treebank.split("\n")


def test_existing_sense_annotation_is_preserved(conllu_writer, write_file):
    treebank = TREEBANK.replace("Gloss=rodents", "Sense=gold").replace("3:det\t_", "3:det\tSense=article")
    text = conllu_writer(write_file(treebank, "in.conllu")).read_text()
    assert "\tOriginalSense=gold|Sense=mouse.n." in text
    assert "\tSense=article\n" in text


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("conllu", TREEBANK.replace("SpaceAfter=No|Lang", "Lang")),
        ("txt", "The mouse ran. The rat slept."),
        (
            "jsonl",
            "\n".join(
                json.dumps({"id": record_id, "text": "A mouse."})
                for record_id in ["1", "1", "1-2", "a b/c/d"]
            ),
        ),
    ],
    ids=["conllu", "plain", "records"],
)
def test_sentence_ids_are_unique_across_files(conllu_writer, write_file, suffix, content):
    paths = [write_file(content, f"{name}.{suffix}") for name in "abc"]
    output = conllu_writer(*paths)
    assert_valid_conllu(output)
    assert f"# original_file = {paths[2]}\n" in output.read_text()


@pytest.mark.parametrize(
    "text",
    [
        "The mouse doesn't eat (much) cheese, does it?",
        "Mouse",
        "The cafe\u0301’s\u00a0mice\r\nchased\tthe ﬁsherman\u2028and\u2000the rat.",
        "A mouse\u200bran \ufeff away \x1b[31m\x1f\x00 \ufffd _ | # =\u0338 ´ 😀",
        f"A {'x' * 200} mouse at https://example.org/a|b",
    ],
    ids=["contraction", "one-word", "unicode", "controls", "long-token"],
)
def test_raw_text_is_valid_with_a_marked_placeholder_tree(conllu_writer, text):
    output = conllu_writer(texts=text)
    assert_valid_conllu(output)
    assert {row[7] for row in read_rows(output)} <= {"root:unparsed", "dep:unparsed"}


@pytest.mark.parametrize(
    ("text", "form", "expected"),
    [
        ("The mouse was chased.", "was", "AUX"),
        ("The mouse is small.", "is", "AUX"),
        ("They're running.", "'re", "AUX"),
        ("The mouse has already eaten the cheese.", "has", "AUX"),
        ("Have you seen the mouse?", "Have", "AUX"),
        ("The mouse doesn't sleep.", "does", "AUX"),
        ("Why did they leave?", "did", "AUX"),
        ("The mouse has a tail.", "has", "VERB"),
        ("They did the work.", "did", "VERB"),
        ("There is a mouse.", "is", "VERB"),
    ],
)
def test_auxiliaries_are_distinguished_from_main_verbs(conllu_writer, text, form, expected):
    assert {row[1]: row[3] for row in read_rows(conllu_writer(texts=text))}[form] == expected


def test_placeholder_upos_is_read_as_untagged(write_file):
    rows = ["1\tMaus\tmaus\tX\t_\t_\t0\troot:unparsed\t_\t_", "2\tfoo\tfoo\tX\t_\t_\t1\tdep\t_\t_"]
    (passage,) = read_passages(write_file(rows, "in.conllu"))
    assert [token.upos for token in passage.tokens] == ["_", "X"]

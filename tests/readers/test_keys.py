import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sensegraph.errors import InputError
from sensegraph.loader.datasets.keys import read_gold, read_key, write_key

CANONICAL_TEXT = "café.n c2 a%2:32:01::/4 b/0.5\ncafé.n c1 a/b\nbank.n b1\n"
EXPECTED_KEY = {"café.n": {"c2": [("a%2:32:01::", 4), ("b", 0.5)], "c1": [("a/b", 1)]}, "bank.n": {"b1": []}}


@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_TEXT,
        "\ufeff" + CANONICAL_TEXT.replace("\n", " \r\n\r\n"),
        CANONICAL_TEXT.replace(" ", "\t").rstrip(),
        CANONICAL_TEXT.replace(" ", "\xa0").replace("é", "e\u0301"),
        CANONICAL_TEXT.replace(" ", ","),
        CANONICAL_TEXT.replace(" ", ";").replace("0.5", "0,5"),
        CANONICAL_TEXT + "café.n c2 later\n",
        "!! made by hand\n" + CANONICAL_TEXT.replace("\n", " !! sure\n"),
        "Answers of the first run\n\n" + CANONICAL_TEXT,
        "Answers\nWord ID Label\n" + CANONICAL_TEXT,
        "Label,Note,ID,Word\na%2:32:01::/4 b/0.5,checked,c2,café.n\na/b,,c1,café.n\n,,b1,bank.n\n",
    ],
)
@pytest.mark.parametrize("name", ["a.key", "a.csv"])
def test_key_dialects_yield_the_same_key(write_file, name, text):
    key = read_key(write_file(text, name))
    assert key == EXPECTED_KEY == read_gold(write_file(text, name))
    assert list(key["café.n"]) == ["c2", "c1"]


def test_weight_column_sets_the_label_weight(write_file):
    assert read_key(write_file("word\tid\tsense\tweight\nice cream\t1\tx\t0.5\n", "a.tsv")) == {
        "ice cream": {"1": [("x", 0.5)]}
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CANONICAL_TEXT + "bank.n\n", "line 4: 'bank.n' lacks"),
        (CANONICAL_TEXT + "bank.n b2 x/nan\n", "line 4: the weight in 'x/nan'"),
        (CANONICAL_TEXT + "bank.n b2 x/-1\n", "line 4: the weight in 'x/-1'"),
        ('{"id": "a", "lemma": "b"}', "is not a key"),
    ],
)
def test_invalid_key_is_rejected(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_key(write_file(text, "answers"))


def test_read_gold_merges_the_key_files_in_a_directory(write_file):
    write_file("bank.n 1 x P\nbank.n 2 P\n", "gold/a.key")
    write_file("Notes on this key.", "gold/README")
    directory = write_file("bank.n 3 U\n", "gold/b.key").parent
    assert read_gold(directory) == {"bank.n": {"1": [("x", 1)], "2": [("P", 1)], "3": [("U", 1)]}}


def test_read_gold_reads_the_sense_field_of_instances(write_file):
    path = write_file('{"id": 1, "lemma": "bank", "pos": "n", "sense": ["x", "y z"]}', "a.jsonl")
    assert read_gold(path) == {"bank.n": {"1": [("x", 1), ("y z", 1)]}}


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "id,lemma,text\n1,bank,A bank.\n"), ("a.key", "bank.n 1\n")]
)
def test_read_gold_rejects_a_file_without_senses(write_file, name, text):
    with pytest.raises(InputError, match="contains no senses"):
        read_gold(write_file(text, name))


NAME_STRATEGY = st.lists(st.text("ab川/%,.0", min_size=1, max_size=4), min_size=1, max_size=2).map(" ".join)
LABELS_STRATEGY = st.lists(st.tuples(NAME_STRATEGY, st.just(1.0) | st.floats(0, 1e6)), max_size=3)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(
        st.sampled_from(["bank.n", "ice cream", "川"]),
        st.dictionaries(NAME_STRATEGY, LABELS_STRATEGY, min_size=1),
    )
)
def test_write_key_and_read_key_round_trip(tmp_path, key):
    write_key(tmp_path / "a.key", key)
    assert read_key(tmp_path / "a.key") == key


def test_write_key_uses_the_official_format(tmp_path):
    write_key(tmp_path / "a.key", {"bank.n": {"1": [("x", 1.0)], "2": [("y", 0.75), ("x", 0.25)], "3": []}})
    assert (tmp_path / "a.key").read_bytes() == b"bank.n 1 x\nbank.n 2 y/0.75 x/0.25\nbank.n 3\n"


@pytest.mark.parametrize("weight", ["n/a", "NA", "high", "#DIV/0!", "1/2", "50%", "-", "nan", "-1"])
def test_invalid_weight_cell_is_rejected(write_file, weight):
    with pytest.raises(InputError, match=f"line 3: weight '{weight}' is not a non-negative number"):
        read_key(write_file(f"word,id,label,weight\nbank.n,1,a,1\nbank.n,2,a,{weight}\n", "a.csv"))


@pytest.mark.parametrize("labels", ["a/n/a", "a/NA", "a/None", "a/", "a/50%", "a/0.5x", "a/high b/0.5"])
def test_invalid_inline_weight_is_rejected(write_file, labels):
    with pytest.raises(InputError, match="line 2: the weight in 'a/"):
        read_key(write_file(f"bank.n 1 a\nbank.n 2 {labels}\n", "a.key"))


@pytest.mark.parametrize("label", ["and/or", "n/a", "http://example.org/id/02084071-n"])
def test_label_may_contain_a_slash(write_file, label):
    key = read_key(write_file(f"bank.n 1 {label}\nbank.n 2 {label}/0.5 b/2\n", "a.key"))
    assert key == {"bank.n": {"1": [(label, 1)], "2": [(label, 0.5), ("b", 2)]}}


def test_label_columns_are_paired_with_weight_columns(write_file):
    text = "word,id,label1,weight1,label2,weight2\nbank.n,1,a,0.7,b,0.3\nbank.n,2,a,0.5,,\nbank.n,3,b,,,\n"
    expected = {"1": [("a", 0.7), ("b", 0.3)], "2": [("a", 0.5)], "3": [("b", 1)]}
    assert read_key(write_file(text, "a.csv")) == {"bank.n": expected}


def test_one_weight_for_two_labels_is_rejected(write_file):
    with pytest.raises(InputError, match=r"line 2: 2 label\(s\) have 1 weight"):
        read_key(write_file("word,id,label,weight\nbank.n,1,a b,0.5\n", "a.csv"))


def test_documents_and_archives_in_a_gold_directory_are_ignored(write_file, tmp_path):
    write_file("license.n 1 a\n", "license.txt")
    write_file(b"%PDF-1.7 text", "plot.pdf")
    write_file(b"PK\x03\x04", "download.zip")
    assert read_gold(tmp_path) == {"license.n": {"1": [("a", 1.0)]}}

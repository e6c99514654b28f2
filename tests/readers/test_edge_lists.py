import random

import numpy as np
import pytest

from sensegraph.errors import InputError
from sensegraph.loader.datasets.edge_lists import read_edge_list

CANONICAL_TEXT = "null nan 1.5\n007 café 2\nnan 007 1200.25\ncafé null 3\n"
EXPECTED_EDGES = [("null", "nan", 1.5), ("007", "café", 2), ("nan", "007", 1200.25), ("café", "null", 3)]


def read_edges(path):
    names, edges, weights = read_edge_list(path)
    assert edges.dtype == np.int32
    pairs = [(names[source], names[target]) for source, target in edges]
    return (
        pairs if weights is None else [(*pair, weight) for pair, weight in zip(pairs, weights, strict=True)]
    )


@pytest.mark.parametrize(
    "text",
    [
        *(CANONICAL_TEXT.replace(" ", delimiter) for delimiter in (" ", "\t", ",", ", ", ";", "\xa0", "   ")),
        "\ufeff" + CANONICAL_TEXT.replace("\n", "\r\n\r\n").replace("é", "e\u0301").rstrip(),
        CANONICAL_TEXT.replace(".", ","),
        CANONICAL_TEXT.replace(" ", ";").replace(".", ",").replace("1200", "1.200"),
        "# Made today\n" + CANONICAL_TEXT.replace("\n", " # sure\n"),
        "% sym weighted\n% 4 4 4\n" + CANONICAL_TEXT,
        "A graph of words\n" + CANONICAL_TEXT,
        "Small graph\n\n" + CANONICAL_TEXT,
        "left right strength\n" + CANONICAL_TEXT,
        "Words, 2024\n,,\nSource,Target,Weight\n" + CANONICAL_TEXT.replace(" ", ","),
        "Weight,Type,Target,Source\n"
        + "".join(f'{weight},Undirected,"{target}",{source}\n' for source, target, weight in EXPECTED_EDGES),
        "".join(
            f"{source} {target} {{'weight': {weight}, 'kind': 1}}\n"
            for source, target, weight in EXPECTED_EDGES
        ),
    ],
)
def test_edge_list_dialects_yield_the_same_edges(write_file, text):
    assert read_edges(write_file(text, "a.edges")) == EXPECTED_EDGES


@pytest.mark.parametrize("preamble", ["", "a b\n", "Karate club\n", "Graph 1\n\n", "from to\n"])
def test_integer_names_are_sorted_numerically(write_file, preamble):
    names, edges, weights = read_edge_list(write_file(preamble + "10 2\n2 0\n0 10\n", "a.edges"))
    assert (names, edges.tolist(), weights) == (["0", "2", "10"], [[2, 1], [1, 0], [0, 2]], None)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.csv",
            'New York,"Paris, Texas"\nc#,New York\n',
            [("New York", "Paris, Texas"), ("c#", "New York")],
        ),
        ("a.edges", "source target 2\nhead tail 3\n", [("source", "target", 2), ("head", "tail", 3)]),
        ("a.edges", "a b\n\nc d\ne f\n", [("a", "b"), ("c", "d"), ("e", "f")]),
    ],
    ids=["punctuation", "header-names", "blank-line"],
)
def test_edges_are_not_parsed_as_comments_headers_or_titles(write_file, name, text, expected):
    assert read_edges(write_file(text, name)) == expected


def test_uniform_and_row_by_row_batches_yield_the_same_edges(write_file):
    rng = random.Random(0)
    edges = [(str(rng.randrange(500)), str(rng.randrange(500))) for _ in range(7000)]
    lines = [" ".join(edge) for edge in edges]
    lines.insert(3000, "# halfway")
    assert read_edges(write_file("\n".join(lines), "a.edges")) == edges
    with pytest.raises(InputError, match="line 7002: '5' does not match"):
        read_edges(write_file("\n".join([*lines, "5"]), "a.edges"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "contains no edges"),
        ("source,target\n", "contains no edges"),
        ("a b\nb c 2\n", "line 2"),
        ("a b 1\nb c\n", "line 2"),
        ("a b 1\nb c inf\n", "line 2: cannot parse weight 'inf'"),
        ("x y NaN\n" + CANONICAL_TEXT, "line 1: cannot parse weight 'NaN'"),
        ("x y n/a\n" + CANONICAL_TEXT, "line 1: cannot parse weight 'n/a'"),
        ("a;b;1,234\n", "line 1: cannot parse weight '1,234'"),
        ("a b\n" + "x" * 200_000, "line 2: the row is longer"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_edge_list_is_rejected(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_edge_list(write_file(text, "a.edges"))


@pytest.mark.parametrize("delimiter", [",", " ", "\t", ";"])
@pytest.mark.parametrize("header", ["", "source target\n", "# A comment\n#source target\n"])
@pytest.mark.parametrize(
    "text",
    [
        "#cats #dogs\n#cats #mice\n#dogs #mice\npets #cats\npets #dogs\n",
        "#cats #dogs\n#dogs #mice\n",
        "#cats ann\n#cats bob\n#dogs bob\n",
        "#cats ann\n#cats bob\nann bob\n",
        "ann bob\n" * 2500 + "#cats ann\nbob #cats\n",
    ],
    ids=["mixed", "only-hashtags", "bipartite", "majority", "second-batch"],
)
def test_hashtags_are_node_names(write_file, text, header, delimiter):
    content = (header + text).replace(" ", delimiter).replace(f"#{delimiter}", "# ")
    assert read_edges(write_file(content, "a.edges")) == [tuple(line.split()) for line in text.splitlines()]


def test_weighted_hashtag_edges_are_read_after_an_unknown_header(write_file):
    path = write_file("tag,user,mentions\n#cats,ann,1\n#cats,bob,2\n#dogs,bob,3\n", "a.csv")
    assert read_edges(path) == [("#cats", "ann", 1), ("#cats", "bob", 2), ("#dogs", "bob", 3)]


@pytest.mark.parametrize(
    "comment", ["#left right", "#Made on Monday, by me", "#a c", "#-----", "## a c", "#", '#a 5" disk']
)
@pytest.mark.parametrize("template", ["{}\na b\nb c\n", "a b\n{}\nb c\n"])
def test_comments_without_a_space_are_not_edges(write_file, template, comment):
    path = write_file(template.format(comment), "a.edges")
    assert read_edges(path) == [("a", "b"), ("b", "c")]
    assert read_edge_list(path).names == ["a", "b", "c"]


def test_commented_out_edge_logs_a_warning(write_file, caplog):
    assert read_edges(write_file("1 2 5\n#9 2 6\n2 3 7\n", "a.edges")) == [("1", "2", 5), ("2", "3", 7)]
    assert "comments, the first on line 2" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\n#cats b\nb c\n", "line 2: '#cats' may be a node name"),
        ("#my graph\n#a #b\n#b #c\n", "line 1: '#my' may be a node name"),
        ("a #b 1\n#b #c\n", "line 2: '#b #c' does not match"),
        ("a #b 1\n#c a n/a\n", "line 2: cannot parse weight 'n/a'"),
        ("source;target;weight\na;b;2,5\na;c;3\nb;c;1.200\n", "line 4: weight '1.200' is ambiguous"),
        ("a;b;3\nb;c;12.500\n", "line 2: weight '12.500' is ambiguous"),
        ("a\tb\t1.200\n" + "a\tc\t3\n" * 2500 + "b\tc\t2,5\n", "line 1: weight '1.200' is ambiguous"),
        ("a b 3\nb c 1 200\n", "line 2: .* does not match"),
        ("a,b,3\nb,c,2,5\n", "line 2: .* does not match"),
    ],
    ids=lambda value: value[:20],
)
def test_ambiguous_rows_are_rejected(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_edge_list(write_file(text, "a.edges"))


@pytest.mark.parametrize("text", ["a,b,1.200\nb,c,3\n", "a b 1.200\nb c 3\n", "a;b;1.200\nb;c;0.125\n"])
def test_point_is_decimal_without_evidence_of_a_thousands_separator(write_file, text):
    assert read_edges(write_file(text, "a.edges"))[0] == ("a", "b", 1.2)

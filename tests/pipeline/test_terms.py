"""Multiword terms as words of a graph."""

import json

import pytest
from support import corpora, snapshots

import sensegraph

SENTENCES = [
    sentence.replace("mouse", "field mice" if index % 3 else "field mouse").replace("bank", "Bank of Avon")
    for index, sentence in enumerate(corpora.generate_sentences())
]
TEXT = "The cat chased the field mice near the barn."


def count_sentences(phrase):
    return sum(phrase in sentence for sentence in SENTENCES)


@pytest.fixture(scope="module")
def terms_graph(server, tmp_path_factory):
    directory = tmp_path_factory.mktemp("terms")
    (directory / "corpus.txt").write_text("\n".join(SENTENCES))
    (directory / "terms.txt").write_text("field mouse\nbank of Avon\n")
    name = snapshots.generate_graph_name()
    sensegraph.induce(directory, terms=directory / "terms.txt", method="neighbourhoods", graph=name)
    yield name
    sensegraph.drop(graph=name)


def test_the_terms_file_is_not_corpus_text(terms_graph):
    [source] = sensegraph.sources(graph=terms_graph)
    assert source.path.endswith("corpus.txt")


@pytest.mark.parametrize("query", ["field mouse", "Field  Mice", "field_mouse.n", "field-mouse"])
def test_a_term_has_senses_whose_examples_cover_it(terms_graph, query):
    entry = sensegraph.senses(query, graph=terms_graph)
    assert (entry.word, entry.count) == ("field mouse", count_sentences("field m"))
    assert {sense.label for sense in entry.senses} == {"field_mouse.n.1", "field_mouse.n.2"}
    forms = {
        example.text[example.start : example.end] for sense in entry.senses for example in sense.examples
    }
    assert forms and forms <= {"field mouse", "field mice"}


def test_a_term_has_its_most_frequent_casing_and_a_concordance(terms_graph):
    assert sensegraph.senses("bank of avon", graph=terms_graph).word == "Bank of Avon"
    lines = sensegraph.concordance("bank of avon", graph=terms_graph)
    assert list(lines.word) == ["Bank of Avon"] * count_sentences("Avon")


def test_an_unlisted_phrase_is_not_reported_as_absent(terms_graph):
    with pytest.raises(sensegraph.UnknownWordError, match=r"not a term.*--words 'the cat'"):
        sensegraph.senses("the cat", graph=terms_graph)


@pytest.mark.parametrize(
    ("output_format", "expected"),
    [
        ("text", "the field mice[field_mouse.n."),
        ("jsonl", '"start": 19, "end": 29, "word": "field mouse", "sense": "field_mouse.n.'),
        ("csv", ",19,29,field mice,field mouse,field_mouse.n."),
        ("conllu", "\n5\tfield mice\tfield mouse\tNOUN\t"),
    ],
)
def test_tagged_output_shows_the_whole_term(terms_graph, run_command, output_format, expected):
    result = run_command("tag", "--text", TEXT, "--format", output_format, "--graph", terms_graph)
    assert expected in result.stdout, result.stderr


def test_conllu_input_keeps_its_word_lines(terms_graph, run_command, write_file):
    words = [
        ("Cats", "cat", "NOUN"),
        ("chase", "chase", "VERB"),
        ("field", "field", "NOUN"),
        ("mice", "mouse", "NOUN"),
    ]
    lines = ["\t".join((str(index), *word, *"______")) for index, word in enumerate(words, 1)]
    output = run_command(
        "tag", write_file([*lines, ""], "a.conllu"), "--format", "conllu", "--graph", terms_graph
    ).stdout
    rows = [line.rpartition("\t") for line in output.splitlines() if line[:1].isdigit()]
    assert [row[0] for row in rows] == [line.rpartition("\t")[0] for line in lines]
    assert rows[2][2].startswith("Sense=field_mouse.n.") and rows[2][2].endswith("|SenseSpan=3-4")
    assert rows[3][2] == "_"
    retag_result = run_command(
        "tag", write_file(output, "b.conllu"), "--format", "conllu", "--graph", terms_graph
    )
    assert retag_result.stdout == output


@pytest.mark.parametrize("lemma", ["field mouse", "field_mouse"])
@pytest.mark.parametrize("has_span", [False, True])
def test_instances_of_a_term_are_labelled_and_scored(
    terms_graph, run_command, write_file, tmp_path, lemma, has_span
):
    records = []
    for record in corpora.generate_instances():
        if record["lemma"] == "mouse":
            start, end = record.pop("start"), record.pop("end")
            span = {"start": start, "end": end + len("field ")} if has_span else {}
            records.append(
                record | span | {"lemma": lemma, "text": record["text"].replace("mouse", "field mouse")}
            )
    test_set = write_file(list(map(json.dumps, records)), "test.jsonl")
    key_path = tmp_path / "out.key"
    assert run_command("label", test_set, "-o", key_path, "--graph", terms_graph).status == 0
    labels = {
        line.split()[1]: line.split()[2].partition("/")[0] for line in key_path.read_text().splitlines()
    }
    pairs = {(record["sense"], labels[record["id"]]) for record in records}
    assert sorted(label for _, label in pairs) == ["field_mouse.n.1", "field_mouse.n.2"]
    assert run_command("evaluate", key_path, "--gold", test_set).status == 0


def test_match_finds_the_dictionary_entry_of_a_term(terms_graph, write_file):
    record = {"lemma": "field mouse", "sense": "rodent", "definition": corpora.NOUNS_BY_TOPIC["animals"]}
    matches = sensegraph.match(
        ["field mice"], inventory=write_file(json.dumps(record), "a.jsonl"), graph=terms_graph
    )
    assert {match.sense for match in matches} == {"rodent", None}


def test_terms_added_later_equal_those_of_the_first_load(terms_graph, graph, write_file, caplog):
    sensegraph.induce(texts=SENTENCES, method="neighbourhoods", graph=graph)
    old_senses = sensegraph.senses("cat", graph=graph).senses
    assert sensegraph.load(terms=write_file("field mouse\nriver horse"), graph=graph).changed
    assert "such as 'river horse'" in caplog.text
    sensegraph.load(targets=write_file("Bank of Avon"), graph=graph)
    assert snapshots.read_edge_weights(graph) == snapshots.read_edge_weights(terms_graph)
    entry = sensegraph.senses("cat", graph=graph)
    assert entry.stale and entry.senses == old_senses
    assert not sensegraph.load(terms=write_file("Field Mouse"), graph=graph).changed


def test_a_line_of_several_targets_keeps_its_content_words(graph, write_file):
    options = {"texts": ["The quince and the medlar are in the orchard."], "graph": graph}
    assert sensegraph.load(targets=write_file("medlar the quince"), vocabulary=1, **options).words == 2


def test_a_phrase_in_words_becomes_a_term_if_it_occurs(graph):
    sensegraph.induce(texts=SENTENCES, method="neighbourhoods", graph=graph)
    with pytest.raises(sensegraph.UnknownWordError, match="'river horse' does not occur"):
        sensegraph.cluster(words=["river horse"], method="neighbourhoods", graph=graph)
    assert not sensegraph.senses("cat", graph=graph).stale
    sensegraph.cluster(words=["field mouse"], method="neighbourhoods", graph=graph)
    sensegraph.cluster(words=["field mice"], method="neighbourhoods", graph=graph)
    entry = sensegraph.senses("field mice", graph=graph)
    assert (entry.word, len(entry.senses), entry.stale) == ("field mouse", 2, False)
    assert sensegraph.senses("cat", graph=graph).stale


def test_a_term_is_a_word_under_the_jurgens_preset(graph, write_file):
    sensegraph.induce(texts=SENTENCES, terms=write_file("field mouse"), preset="jurgens", tau=3, graph=graph)
    assert sensegraph.senses("field mice", graph=graph).count == count_sentences("field m")


@pytest.mark.parametrize(("options", "name"), [((), "terms.txt"), (("--json",), "terms.json")])
def test_saved_candidates_are_a_terms_file(terms_graph, graph, run_command, write_file, options, name):
    output = run_command("terms", "--limit", 2, *options, "--graph", terms_graph).stdout
    sensegraph.load(texts=SENTENCES, terms=write_file(output, name), graph=graph)
    assert snapshots.read_edge_weights(graph) == snapshots.read_edge_weights(terms_graph)

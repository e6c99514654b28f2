"""The spaCy component, and Docs as input. The Docs are constructed, so no trained pipeline is needed."""

import pickle

import pytest
from support import corpora, snapshots

import sensegraph
from sensegraph.loader.passages import create_passages

spacy = pytest.importorskip("spacy")
Doc = spacy.tokens.Doc

TEXTS = [
    "  The mouse near the cheese chased the rat.\n\n😀 The mouse near the keyboard clicked the icon.",
    "",
    "The river-bank near the boat flooded the meadow.",
]


def create_pipeline(language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("sensegraph", config=config)
    return nlp


def list_senses(doc):
    return [(token.idx, token._.sense, token._.sense_score) for token in doc if token._.sense]


def create_doc(vocab, sentences, has_annotations=True):
    """Each form is its lemma reversed, so that no built-in analyser could find the lemma."""
    lemmas = [word for sentence in sentences for word in sentence.lower().replace(".", " .").split()]
    annotations = {
        "lemmas": lemmas,
        "pos": [
            "DET" if lemma in ("the", "near", "and") else "VERB" if lemma.endswith("ed") else "NOUN"
            for lemma in lemmas
        ],
        "sent_starts": [lemma == "." for lemma in [".", *lemmas[:-1]]],
    }
    return Doc(vocab, [lemma[::-1] for lemma in lemmas], **(annotations if has_annotations else {}))


@pytest.fixture(scope="module")
def tagger_path(synthetic_graph, tmp_path_factory):
    path = tmp_path_factory.mktemp("spacy") / "senses.tagger"
    sensegraph.export(path, graph=synthetic_graph)
    return path


@pytest.fixture(scope="module")
def expected_senses(synthetic_graph):
    senses = [[] for _ in TEXTS]
    for context in sensegraph.tag(texts=TEXTS, graph=synthetic_graph):
        for token in context.tokens:
            senses[int(context.id) - 1].append((context.offset + token.start, token.sense, token.score))
    assert len({sense for _, sense, _ in senses[0] if sense.startswith("mouse")}) == 2
    return senses


@pytest.fixture(scope="module")
def doc_graph(server):
    """A graph that was induced from Basque Docs."""
    name, vocab = snapshots.generate_graph_name(), spacy.blank("eu").vocab
    sentences = corpora.generate_sentences(400)
    docs = (create_doc(vocab, sentences[index : index + 10]) for index in range(0, len(sentences), 10))
    sensegraph.induce(texts=docs, method="neighbourhoods", graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.mark.parametrize("option", ["graph", "tagger"])
def test_the_component_gives_the_senses_of_tag(synthetic_graph, tagger_path, expected_senses, option):
    nlp = create_pipeline(**{option: synthetic_graph if option == "graph" else str(tagger_path)})
    assert [list_senses(nlp(text)) for text in TEXTS] == expected_senses
    assert list(map(list_senses, nlp.pipe(TEXTS, batch_size=2))) == expected_senses
    assert (
        list_senses(pickle.loads(pickle.dumps(nlp.get_pipe("sensegraph")))(nlp.make_doc(TEXTS[0])))
        == expected_senses[0]
    )


def test_worker_processes_give_the_same_senses(synthetic_graph, expected_senses):
    nlp = create_pipeline(graph=synthetic_graph)
    nlp(TEXTS[0])  # Opens a connection, which the workers must not share.
    assert list(map(list_senses, nlp.pipe(TEXTS, batch_size=3, n_process=2))) == expected_senses


def test_a_saved_pipeline_needs_no_server(synthetic_graph, expected_senses, tmp_path, monkeypatch):
    nlp = create_pipeline(graph=synthetic_graph)
    nlp.to_disk(tmp_path)
    content = nlp.to_bytes()
    monkeypatch.setenv("NEO4J_URI", "not an address")
    for loaded_nlp in (spacy.load(tmp_path), create_pipeline(tagger="missing").from_bytes(content)):
        assert list_senses(loaded_nlp(TEXTS[0])) == expected_senses[0]


def test_a_second_run_replaces_the_senses(tagger_path):
    nlp = create_pipeline(tagger=str(tagger_path))
    doc = nlp.make_doc(TEXTS[2])
    doc[0]._.sense = "stale"
    assert nlp(doc)[0]._.sense is None


def test_invalid_options_are_rejected():
    with pytest.raises(sensegraph.InputError, match="both select"):
        create_pipeline(graph="a", tagger="b")
    with pytest.raises(sensegraph.InputError, match="medium"):
        create_pipeline(level="medium")


def test_docs_keep_their_language_lemmas_and_sentences(doc_graph):
    [summary] = [summary for summary in sensegraph.graphs() if summary.name == doc_graph]
    assert (summary.language, summary.contexts) == ("eu", 400)
    senses = sensegraph.senses("mouse", exact=True, graph=doc_graph).senses
    assert [sense.pos for sense in senses] == ["n", "n"] and "esuom" in senses[0].examples[0].text


def test_the_component_uses_the_lemmas_of_a_doc(doc_graph, tmp_path, caplog):
    sensegraph.export(path := tmp_path / "senses.tagger", graph=doc_graph)
    sentences = ["The mouse near the cheese chased the rat.", "The mouse near the keyboard clicked the icon."]
    for nlp in (create_pipeline("eu", graph=doc_graph), create_pipeline("eu", tagger=str(path))):
        senses = {token._.sense for token in nlp(create_doc(nlp.vocab, sentences)) if token.lemma_ == "mouse"}
        assert senses == {"mouse.n.1", "mouse.n.2"}
    assert not caplog.records
    assert not list_senses(nlp(create_doc(nlp.vocab, sentences, has_annotations=False)))
    assert "its own lemmas" in caplog.text


@pytest.mark.parametrize(
    ("context", "expected_texts"),
    [(None, ["Mice ran", "fast\ncats slept"]), ("line", ["Mice ran fast", "cats slept"])],
)
def test_passages_follow_the_sentences_or_the_context_unit(context, expected_texts):
    doc = Doc(
        spacy.blank("en").vocab,
        words=[" ", "Mice", "ran", "fast", "\n", "cats", "slept"],
        spaces=[False, True, True, False, False, True, False],
        tags=["_SP", "NNS", "VBD", "RB", "_SP", "NNS", "VBD"],
        sent_starts=[True, False, False, True, False, False, False],
    )
    passages = list(create_passages([{"id": "r1", "text": doc, "genre": "news"}], "", context))
    assert [passage.text for passage in passages] == expected_texts
    assert {(passage.id, passage.genre, passage.is_single_context) for passage in passages} == {
        ("r1", "news", True)
    }
    tokens = [
        (doc.text[passage.offset + token.start : passage.offset + token.end], token.upos)
        for passage in passages
        for token in passage.tokens
    ]
    assert tokens == [("Mice", "NOUN"), ("ran", "VERB"), ("fast", "ADV"), ("cats", "NOUN"), ("slept", "VERB")]
    assert [passage.text for passage in create_passages(doc[5:], "")] == ["cats slept"]

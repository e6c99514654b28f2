"""`cluster`: deterministic senses, stable labels, consistent reads, and word lookup."""

import itertools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import corpora, snapshots

from sensegraph import GraphError, UnknownWordError, cluster, induce, label, load, senses, tag
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.methods.neighbourhoods import induction as neighbourhood_induction


def generate_topic_sentences(*topics, sentence_count=150, seed=0):
    """Return `sentence_count` sentences on each topic."""
    rng = random.Random(seed)
    return [corpora.generate_sentence(topic, rng) for topic in topics for _ in range(sentence_count)]


def tag_homonym(topic, graph):
    """Return the label of the topic's homonym in a sentence on that topic."""
    homonym = next(word for word, topics in corpora.TOPICS_BY_HOMONYM.items() if topic in topics)
    [context] = tag(texts=corpora.generate_sentence(topic, random.Random(9), homonym), graph=graph)
    return next(token.sense for token in context.tokens if token.word == homonym)


@pytest.mark.parametrize("weighted", [None, True])
@pytest.mark.slow
def test_cypher_similarities_give_identical_communities(weighted, create_graph_name):
    results = []
    for similarities in ("python", "cypher"):
        graph = create_graph_name()
        options = {"method": "links", "tau": 3, "weighted": weighted, "similarities": similarities}
        report = induce(texts=corpora.generate_sentences(250), graph=graph, **options).cluster
        results.append((report.density, report.threshold, snapshots.read_senses(graph)))
    assert results[0] == results[1]
    assert report.communities >= 4


@pytest.mark.parametrize("method", ["neighbourhoods", "links"])
@pytest.mark.slow
def test_labels_are_stable_across_reclustering_and_incremental_loads(method, graph):
    induce(texts=generate_topic_sentences("animals", "money"), graph=graph, method=method)
    expected_labels = {topic: tag_homonym(topic, graph) for topic in ("animals", "money")}
    expected_senses = snapshots.read_senses(graph)
    cluster(graph=graph, method=method)
    assert snapshots.read_senses(graph) == expected_senses
    new_sentences = generate_topic_sentences("computers", "rivers", sentence_count=300, seed=1)
    induce(texts=new_sentences, graph=graph, method=method)
    assert {topic: tag_homonym(topic, graph) for topic in expected_labels} == expected_labels
    assert len({tag_homonym(topic, graph) for topic in corpora.NOUNS_BY_TOPIC}) == 4


def test_link_communities_that_return_regain_their_labels(graph):
    def read_labels():
        return {sense.label for sense in senses("mouse", graph=graph).senses}

    induce(texts=generate_topic_sentences("animals", "computers"), graph=graph, method="links")
    retired_labels = read_labels()
    cluster(graph=graph, method="links", cut="similarity=1.0")
    cluster(graph=graph, method="links", cut="merges=0")
    with pytest.raises(UnknownWordError, match="in no community"):
        read_labels()
    cluster(graph=graph, method="links")
    assert len(retired_labels) == 2
    assert read_labels() == retired_labels


@pytest.mark.slow
def test_labels_are_not_reused_when_a_word_reenters_the_vocabulary(graph):
    induce(
        texts=generate_topic_sentences("animals", sentence_count=60),
        method="neighbourhoods",
        graph=graph,
        vocabulary=16,
    )
    retired_label = tag_homonym("animals", graph)
    induce(texts=generate_topic_sentences("money", sentence_count=600), method="neighbourhoods", graph=graph)
    with pytest.raises(UnknownWordError, match=r"is too rare .* to be in the vocabulary"):
        senses("mouse", graph=graph)
    induce(
        texts=generate_topic_sentences("computers", sentence_count=900), method="neighbourhoods", graph=graph
    )
    assert tag_homonym("computers", graph) != retired_label


@pytest.mark.slow
def test_senses_are_independent_of_core_count_and_load_order(create_graph_name, monkeypatch):
    monkeypatch.setattr(neighbourhood_induction, "_WORD_BATCH_SIZE", 4)  # Enough batches to start workers.
    sources = [corpora.generate_sentences(200, seed) for seed in (1, 2)]
    results = []
    for core_count, (first_source, second_source) in [("1", sources), ("2", sources[::-1])]:
        monkeypatch.setenv("SENSEGRAPH_CORES", core_count)
        graph = create_graph_name()
        load(texts=first_source, graph=graph)
        induce(texts=second_source, method="neighbourhoods", graph=graph)
        results.append(snapshots.read_senses(graph))
    assert results[0] == results[1]


def read_entry(graph):
    entry = senses("mouse", graph=graph)
    return entry.method, [(sense.pos, sense.share, sense.words, sense.examples) for sense in entry.senses]


def read_tags(graph):
    """Omit the labels' numeric suffixes, which change with every change of method."""
    [context] = tag(texts="The mouse near the cheese chased the rat.", graph=graph)
    return [(token.word, token.sense.rpartition(".")[0], token.score) for token in context.tokens]


@pytest.mark.parametrize("read_result", [read_entry, read_tags])
@pytest.mark.slow
def test_read_is_consistent_if_cluster_commits_between_its_queries(read_result, graph, monkeypatch):
    load(texts=corpora.generate_sentences(200), graph=graph)
    expected_by_method = {}
    methods = itertools.cycle(["links", "neighbourhoods"])
    for method in itertools.islice(methods, 2):
        cluster(graph=graph, method=method)
        expected_by_method[method] = read_result(graph)
    assert expected_by_method["links"] != expected_by_method["neighbourhoods"]
    read_records = Store.read_records

    def read_after_cluster(*arguments, **parameters):
        if threading.current_thread() is threading.main_thread() and next(query_indices) == commit_index:
            reports.append(pool.submit(cluster, graph=graph, method=next(methods)).result())
        return read_records(*arguments, **parameters)

    monkeypatch.setattr(Store, "read_records", read_after_cluster)
    with ThreadPoolExecutor(1) as pool:
        for commit_index in itertools.count(1):  # noqa: B007
            query_indices = itertools.count()
            reports = []
            assert read_result(graph) in expected_by_method.values()
            if not reports:
                break
    assert commit_index > 3


def test_read_is_consistent_between_the_transactions_of_cluster(graph, monkeypatch):
    induce(texts=corpora.generate_sentences(200), method="neighbourhoods", graph=graph)
    old_result = read_entry(graph), read_tags(graph)
    results = []
    run_transaction = Writer.run_transaction

    def read_after_transaction(writer, *statements):
        records = run_transaction(writer, *statements)
        results.append((read_entry(graph), read_tags(graph)))
        return records

    monkeypatch.setattr(Writer, "run_transaction", read_after_transaction)
    cluster(graph=graph, method="links")
    new_result = read_entry(graph), read_tags(graph)
    assert [result for result, _ in itertools.groupby(results)] == [old_result, new_result]


def test_words_option_clusters_an_out_of_vocabulary_word(graph):
    induce(
        texts=[*corpora.generate_sentences(200), "The cat chased the gerbil."],
        method="neighbourhoods",
        graph=graph,
    )
    expected_entry = senses("bank", graph=graph)
    with pytest.raises(UnknownWordError, match="too few occurrences"):
        senses("gerbil", graph=graph)
    cluster(method="neighbourhoods", graph=graph, words=["gerbils"])
    assert senses("gerbil", graph=graph).count == 1
    assert senses("bank", graph=graph) == expected_entry


def test_irregular_forms_resolve_to_their_lemmas(graph, write_file):
    rng = random.Random(0)
    texts = [
        "The {} and the {} {form} near the {}.".format(
            *rng.sample(corpora.NOUNS_BY_TOPIC[topic].split(), 3), form=form
        )
        for form, topic in [("swore", "money"), ("lay", "rivers")]
        for _ in range(150)
    ]
    records = [
        {"id": lemma, "lemma": lemma, "pos": "v", "text": text}
        for lemma, text in [("swear", texts[0]), ("lie", texts[-1]), ("vanish", "The cash vanished.")]
    ]
    test_set = write_file(list(map(json.dumps, records)), "test.jsonl")
    induce(texts=texts, graph=graph, preset="jurgens", targets=test_set, tau=2)
    expected_lemmas = {"swore": "swear", "swear.v": "swear", "lain": "lie", "lie": "lie"}
    assert {query: senses(query, graph=graph).word for query in expected_lemmas} == expected_lemmas
    report = label(test_set, graph=graph)
    assert (report.labelled, report.unlabelled_words) == (2, ["vanish.v"])


@pytest.mark.parametrize(
    ("query", "message"), [("mousse", "Did you mean: mouse"), ("the", "stop word"), ("mouse.v", "mouse.n")]
)
def test_unknown_word_error_states_the_cause(query, message, synthetic_graph):
    with pytest.raises(UnknownWordError, match=message):
        senses(query, graph=synthetic_graph)


def test_query_is_stripped_case_folded_and_lemmatized(synthetic_graph):
    assert senses(" Mice ", graph=synthetic_graph).word == "mouse"


def test_graph_with_empty_vocabulary_rejects_senses_and_cluster(graph):
    load(texts="The cat.", graph=graph)
    with pytest.raises(GraphError, match="no senses yet"):
        senses("cat", graph=graph)
    with pytest.raises(GraphError, match="too small"):
        cluster(method="neighbourhoods", graph=graph)

"""The query pack, `browse` links, and their rendering in Neo4j Browser."""

import json
import os
import random
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect
from support import corpora, snapshots

import sensegraph
from sensegraph.cypher.browser import (
    build_browser_link,
    get_browser_url,
    load_pack_queries,
    to_cypher_literal,
)
from sensegraph.cypher.endpoint import Endpoint
from sensegraph.cypher.server.browser_settings import DISABLE_AUTO_COMPLETE_COMMAND
from sensegraph.cypher.store import open_store

expect.set_options(timeout=30_000)

TRAINING_INSTANCE_COUNT = 60
DROP_FILE_SCRIPT = """([fileName, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], fileName));
    const target = document.querySelector("[data-testid=stream]");
    for (const type of ["dragenter", "drop"])
        target.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true}));
}"""


def generate_bank_instances():
    return [instance for instance in corpora.generate_instances(240) if instance["lemma"] == "bank"]


def get_query_title(query):
    return query.text.splitlines()[0].removeprefix("// ")


def run_pack_query(query_name, graph, **parameters):
    with open_store(graph) as store, store.open_session() as session:
        return list(session.run(load_pack_queries()[query_name].text, parameters, graph=graph))


def find_dominant_topic(text):
    return max(
        corpora.NOUNS_BY_TOPIC, key=lambda topic: sum(map(text.count, corpora.NOUNS_BY_TOPIC[topic].split()))
    )


def drop_file_on_page(page, path):
    page.evaluate(DROP_FILE_SCRIPT, [Path(path).name, list(Path(path).read_bytes())])


def render_link(page, link):
    """Follow the instructions that `browse` prints. Return the locator of the result frame."""
    page.goto(link.url)
    page.get_by_test_id("password").fill(link.password)
    page.get_by_test_id("connect").click()
    if not link.set_up:
        expect(page.get_by_test_id("password")).to_have_count(0)
        drop_file_on_page(page, link.style)
        page.get_by_test_id("frameCommand").get_by_text(":style").click()
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(f":{DISABLE_AUTO_COMPLETE_COMMAND}")
        page.keyboard.press("Control+Enter")
    expect(page.get_by_text('"autoComplete": false').last).to_be_attached()
    if link.set_up and "SENSEGRAPH_TEST_HOME" in os.environ:  # A reused server may send an older style.
        drop_file_on_page(page, link.style)
        expect(page.get_by_text("node.Sensegraph").first).to_be_attached()
    page.get_by_test_id("editor-Run").click()
    return page.get_by_test_id("frame").filter(has=page.locator("g.node"))


@pytest.fixture(scope="module")
def jaist_graph(server, tmp_path_factory):
    """A graph with a JAIST model of bank, in which the money sense is known and the river sense is new."""
    graph = f"view-jaist-{random.randbytes(4).hex()}"
    directory = tmp_path_factory.mktemp("jaist")
    instances = generate_bank_instances()
    training_instances = [
        instance | {"sense": instance["sense"].replace("rivers", "NEW")}
        for instance in instances[:TRAINING_INSTANCE_COUNT]
    ]
    splits = {"train.jsonl": training_instances, "test.jsonl": instances[TRAINING_INSTANCE_COUNT:]}
    for file_name, records in splits.items():
        (directory / file_name).write_text("".join(json.dumps(record) + "\n" for record in records))
    sensegraph.jaist_train(directory / "train.jsonl", use_model=False, graph=graph)
    sensegraph.jaist_label(directory / "test.jsonl", system=1, graph=graph)
    yield graph
    sensegraph.drop(graph=graph)


@pytest.fixture(scope="module")
def rows_by_query(synthetic_graph, jaist_graph, dated_graph):
    """The result of each pack query for the word bank."""
    first_sense, second_sense = sensegraph.senses("bank", graph=synthetic_graph).senses
    parameters = {"word": "bank", "level": "coarse", "sense": first_sense.label, "other": second_sense.label}
    results = {}
    for query_name in load_pack_queries():
        if query_name.startswith("jaist"):
            results[query_name] = run_pack_query(query_name, jaist_graph, word="bank.n")
        elif query_name in ("changed-words", "timeline"):
            results[query_name] = run_pack_query(query_name, dated_graph, word="bank")
        else:
            results[query_name] = run_pack_query(query_name, synthetic_graph, **parameters)
    return results


@pytest.mark.slow
@pytest.mark.parametrize("query_name", load_pack_queries())
def test_pack_query_returns_rows_and_is_documented(rows_by_query, pytestconfig, query_name):
    assert rows_by_query[query_name]
    documentation = (pytestconfig.rootpath / "docs" / "reference" / "cypher.md").read_text("utf-8")
    assert f"| {get_query_title(load_pack_queries()[query_name])} |" in documentation


@pytest.mark.slow
def test_pack_query_results_match_python_api(rows_by_query, synthetic_graph):
    senses = sensegraph.senses("bank", graph=synthetic_graph).senses
    first_sense, second_sense = senses
    table_rows = [(row["sense"], row["words"]) for row in rows_by_query["sense-table"]]
    assert table_rows == [(sense.label, sense.words) for sense in senses]
    displayed_keywords = {row["member"]["name"] for row in rows_by_query["senses"]}
    assert displayed_keywords == {*first_sense.words[:5], *second_sense.words[:5]}
    assert set(first_sense.words) <= {row["member"] for row in rows_by_query["members"]}
    exclusive_members = {
        row["member_of"][0]: row["members"] for row in rows_by_query["compare"] if len(row["member_of"]) == 1
    }
    assert first_sense.words[0] in exclusive_members[first_sense.label]
    assert second_sense.words[0] in exclusive_members[second_sense.label]
    fine_senses = sensegraph.senses("bank", level="fine", graph=synthetic_graph).senses
    assert len({row["fine"].element_id for row in rows_by_query["hierarchy"]}) == len(fine_senses)
    assert {"bank", "mouse"} <= {row["word"] for row in rows_by_query["most-senses"] if row["senses"] >= 2}
    assert {row["word"] for row in rows_by_query["jaist-new-senses"]} == {"bank.n"}


@pytest.mark.slow
def test_neighbourhood_query_ranks_edges_above_tau(rows_by_query, synthetic_graph):
    totals, words, weights = snapshots.read_counts(synthetic_graph)
    word_counts = {key: count for key, _, count in words}
    scores = {
        neighbor: weight / word_counts[neighbor] ** 0.5
        for pair, weight in weights.items()
        if "bank" in pair and weight >= totals["tau"]
        for neighbor in set(pair) - {"bank"}
    }
    ranked_scores = [scores[row["neighbour"]["key"]] for row in rows_by_query["neighbourhood"]]
    assert ranked_scores == pytest.approx(sorted(scores.values(), reverse=True)[:25])


@pytest.mark.slow
def test_overlap_query_ranks_communities_by_shared_members(rows_by_query, synthetic_graph):
    sense = sensegraph.senses("bank", graph=synthetic_graph).senses[0]
    members = {row["member"] for row in rows_by_query["members"]}
    for row in rows_by_query["overlap"]:
        assert 2 <= len(row["shared"]) <= row["size"]
        assert set(row["shared"]) <= members
        assert row["senses"]
        assert sense.label not in row["senses"]
    shared_counts = [len(row["shared"]) for row in rows_by_query["overlap"]]
    assert shared_counts == sorted(shared_counts, reverse=True)
    assert shared_counts[0] >= 4


@pytest.mark.parametrize(
    ("word", "expected_keys"),
    [("Banking", ["bank"]), ("mo", ["monitor", "mortgage", "mouse"]), ("zebra", [])],
)
def test_find_word_query_matches_prefix(synthetic_graph, word, expected_keys):
    word_counts = {key: count for key, _, count in snapshots.read_counts(synthetic_graph)[1]}
    rows = run_pack_query("find-word", synthetic_graph, word=word)
    assert {row["key"]: row["uses"] for row in rows} == {key: word_counts[key] for key in expected_keys}
    occurrence_counts = [row["uses"] for row in rows]
    assert occurrence_counts == sorted(occurrence_counts, reverse=True)


@pytest.mark.slow
def test_jaist_clusters_query_separates_known_and_new_senses(rows_by_query):
    rows = rows_by_query["jaist-clusters"]
    assert {row["word"]["name"] for row in rows} == {"bank.n"}
    assert {row["link"].type for row in rows} == {"DEFINED_AS", "HAS_CLUSTER"}
    for row in rows:
        is_new_sense = row["link"].type == "HAS_CLUSTER"
        assert ("NewSenseCluster" in row["node"].labels) == is_new_sense == (row["matches"] is None)
    new_clusters = [row["node"] for row in rows if row["link"].type == "HAS_CLUSTER"]
    known_clusters = [row["cluster"] for row in rows if row["link"].type == "DEFINED_AS"]
    assert {find_dominant_topic(" ".join(cluster["sentences"])) for cluster in new_clusters} == {"rivers"}
    assert "money" in {find_dominant_topic(" ".join(cluster["sentences"])) for cluster in known_clusters}
    clustered_instance_count = sum(cluster["size"] for cluster in new_clusters + known_clusters)
    assert clustered_instance_count == len(generate_bank_instances()) - TRAINING_INSTANCE_COUNT


def test_cypher_literal_round_trips(synthetic_graph):
    rng = random.Random(0)
    substrings = [*"'\"\\`&#;$\n {}é語😀", "\\u0027", "\\u005C", "//", "/*", "u"]
    texts = ["".join(rng.choices(substrings, k=6)) for _ in range(300)]
    literals = [to_cypher_literal(text) for text in texts]
    with open_store(synthetic_graph) as store, store.open_session() as session:
        assert session.run(f"RETURN [{', '.join(literals)}]").single()[0] == texts
    assert set("&#;\n").isdisjoint("".join(literals))


def test_browse_prints_link_without_password(run_command, synthetic_graph, server):
    output = run_command("browse", "mice", "--graph", synthetic_graph, "--no-open").stdout
    assert "--show-password" in output
    assert server.password not in output
    link = json.loads(run_command("browse", "mice", "--graph", synthetic_graph, "--json").stdout)
    assert link["url"].startswith(server.browser_url)
    assert link["url"] in output
    assert "password" not in link
    assert "key: 'mouse'" in parse_qs(urlsplit(link["url"]).query)["arg"][0]


def test_browse_defaults_to_most_ambiguous_word(synthetic_graph):
    expected_word = sensegraph.ambiguous_words(1, graph=synthetic_graph)[0].word
    assert f"key: '{expected_word}'" in sensegraph.browse(graph=synthetic_graph, launch=False).query


@pytest.mark.slow
def test_browse_selects_jaist_query_for_jaist_graph(jaist_graph):
    assert "{name: 'bank.n'}" in sensegraph.browse("bank", graph=jaist_graph, launch=False).query
    with pytest.raises(sensegraph.UnknownWordError, match=r"such as bank\.n"):
        sensegraph.browse("mouse", graph=jaist_graph, launch=False)


def test_browse_rejects_invalid_address(synthetic_graph):
    with pytest.raises(sensegraph.InputError, match="address='7474'"):
        sensegraph.browse(graph=synthetic_graph, address="7474", launch=False)


def test_link_to_external_server_has_user_and_database_but_no_password():
    endpoint = Endpoint("neo4j+s://db.invalid:7687", username="reader", password="secret", database="words")
    url = build_browser_link(get_browser_url(endpoint), endpoint, "RETURN 1")
    assert url.startswith("https://db.invalid:7473/browser/?")
    assert "secret" not in url
    assert parse_qs(urlsplit(url).query)["dbms"] == ["neo4j+s://reader@db.invalid:7687"]
    assert parse_qs(urlsplit(url).query)["db"] == ["words"]


@pytest.mark.skipif("SENSEGRAPH_TEST_HOME" in os.environ, reason="A reused server may have stale settings.")
def test_managed_server_configures_browser(synthetic_graph):
    assert sensegraph.browse(graph=synthetic_graph, launch=False).set_up


def test_browser_renders_senses_and_imports_favourites(page, synthetic_graph):
    link = sensegraph.browse("mouse", graph=synthetic_graph, launch=False)
    frame = render_link(page, link)
    senses = sensegraph.senses("mouse", graph=synthetic_graph).senses
    keywords = {keyword for sense in senses for keyword in sense.words[:5]}
    expect(frame.locator("g.node")).to_have_count(1 + 2 + len(keywords))
    expect(frame.locator("g.node circle.b-outline[fill='#bf5412']")).to_have_count(2)
    for sense in senses:
        expect(frame.locator("g.relationship").get_by_text(sense.label)).to_be_attached()
    page.wait_for_timeout(1000)  # With autoComplete, a second query would add relationships in this time.
    assert frame.locator("g.relationship").count() == 2 + 10
    # Selecting a node makes Browser style each of its labels, including Sensegraph.
    frame.locator("g.node").first.dispatch_event("click")
    expect(frame.get_by_text("Node properties")).to_be_visible()
    expect(frame.locator("g.node circle.b-outline[fill='#bf5412']")).to_have_count(2)

    drop_file_on_page(page, link.favourites)
    page.get_by_test_id("navigationFavorites").click()
    page.get_by_test_id("expandFolder-sensegraph").click()
    for query in load_pack_queries().values():
        expect(page.get_by_test_id(f"scriptTitle-{get_query_title(query)}")).to_be_attached()


def test_browser_renders_markup_in_word_as_text(page, injection_corpus):
    frame = render_link(
        page, sensegraph.browse(injection_corpus.word, graph=injection_corpus.graph, launch=False)
    )
    expect(frame.locator("g.node").get_by_text("<script").first).to_be_attached()
    assert page.evaluate("window.ran") is None
    assert frame.locator("img, script").count() == 0

"""A rejected option leaves the graph, and the progress of an interrupted run, unchanged."""

import pytest
from support import corpora, snapshots

from sensegraph import GraphError, InputError, cluster, induce, load
from sensegraph.cypher.repositories.generations import PendingGeneration


def read_metadata_properties(graph):
    return snapshots.run_cypher("MATCH (c:Sensegraph:Corpus {name: $graph}) RETURN properties(c)", graph)[0][
        0
    ]


def test_rejected_tau_is_not_stored(graph):
    with pytest.raises(GraphError, match="too small for τ = 500"):
        induce(texts=corpora.generate_sentences(100), tau=500, method="neighbourhoods", graph=graph)
    properties = read_metadata_properties(graph)
    assert (properties.get("given_tau"), properties["tau"]) == (None, 1)
    assert cluster(method="links", graph=graph).communities


@pytest.mark.parametrize("options", [{"cut": "densty"}, {"similarities": "java"}, {"words": ","}])
def test_invalid_option_keeps_the_progress_of_an_interrupted_run(graph, monkeypatch, options):
    def interrupt_run(*_, **__):
        raise KeyboardInterrupt

    load(texts=corpora.generate_sentences(100), graph=graph)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PendingGeneration, "publish_senses", interrupt_run)
        cluster(method="links", graph=graph)
    old_properties = read_metadata_properties(graph)
    with pytest.raises(InputError):
        induce(texts=corpora.generate_sentences(10, seed=5), method="links", graph=graph, **options)
    new_properties = read_metadata_properties(graph)
    assert old_properties["draft_communities"] > 0
    progress_keys = ("draft", "draft_communities", "contexts")
    assert [new_properties[key] for key in progress_keys] == [old_properties[key] for key in progress_keys]


def test_weighted_false_is_accepted_by_every_method(graph):
    report = induce(
        texts=corpora.generate_sentences(100), weighted=False, method="neighbourhoods", graph=graph
    )
    assert report.cluster.method == "neighbourhoods"

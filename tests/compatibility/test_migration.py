"""The migration mechanism, with the steps of a simulated next format."""

import functools
from contextlib import suppress

import pytest
from support import corpora
from support.snapshots import run_cypher

import sensegraph
from sensegraph.cypher import metadata
from sensegraph.graph import migration

CURRENT_FORMAT = metadata.FORMAT


class SimulatedKill(BaseException):
    pass


def get_migration_state(graph):
    return run_cypher("MATCH (c:Corpus {name: $graph}) RETURN c.format, c.pending_migrations", graph)[0]


@pytest.fixture
def applied_steps(graph, monkeypatch):
    """Increment FORMAT after creating `graph`. The step "second" raises SimulatedKill on its first call."""
    sensegraph.induce(texts=corpora.generate_sentences(100), method="neighbourhoods", graph=graph)
    names = []

    def create_step(name, target_format):
        def apply_step(writer):
            names.append(name)
            if names == ["first", "second"]:
                raise SimulatedKill

        return migration.MigrationStep(target_format, apply_step)

    formats = {"earlier": CURRENT_FORMAT, "first": CURRENT_FORMAT + 1, "second": CURRENT_FORMAT + 1}
    monkeypatch.setattr(migration, "MIGRATION_STEPS", {n: create_step(n, f) for n, f in formats.items()})
    for module in (metadata, migration):
        monkeypatch.setattr(module, "FORMAT", CURRENT_FORMAT + 1)
    yield names
    sensegraph.drop(graph=graph)


def test_a_reader_does_not_migrate(graph, applied_steps):
    assert sensegraph.senses("mouse", graph=graph).senses
    assert (applied_steps, get_migration_state(graph)) == ([], [CURRENT_FORMAT, []])


@pytest.mark.parametrize(
    "command",
    [sensegraph.load, sensegraph.prune, functools.partial(sensegraph.cluster, method="neighbourhoods")],
    ids=["load", "prune", "cluster"],
)
def test_a_killed_migration_resumes_at_the_unfinished_step(graph, applied_steps, command):
    with pytest.raises(SimulatedKill):
        command(graph=graph)
    assert get_migration_state(graph) == [CURRENT_FORMAT + 1, ["second"]]
    command(graph=graph)
    assert applied_steps == ["first", "second", "second"]
    assert get_migration_state(graph) == [CURRENT_FORMAT + 1, []]


def test_an_older_release_rejects_a_partially_migrated_graph(graph, applied_steps):
    with suppress(SimulatedKill):
        sensegraph.prune(graph=graph)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metadata, "FORMAT", CURRENT_FORMAT)
        with pytest.raises(sensegraph.GraphError, match="Upgrade sensegraph"):
            sensegraph.senses("mouse", graph=graph)

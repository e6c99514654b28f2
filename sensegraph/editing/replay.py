"""Applying the edit log to the senses of a clustering, before they are published."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sensegraph.analysis.senses.alignment import ContextComparer
from sensegraph.analysis.senses.ambiguity import compute_ambiguity
from sensegraph.analysis.senses.labels import MatchingEvidence, assign_labels
from sensegraph.core.senses import Sense, SenseBatch, SenseOrigin
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories import edits
from sensegraph.cypher.repositories.generations import PendingGeneration
from sensegraph.cypher.repositories.labels import read_snapshots
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.writer import Writer
lazy from sensegraph.editing.words import EditedWord


def replay_edits(
    writer: Writer,
    metadata: GraphMetadata,
    generation: PendingGeneration,
    origin: SenseOrigin,
    compare_contexts: ContextComparer,
    batches: Iterable[SenseBatch],
) -> Iterator[SenseBatch]:
    """Yield `batches` with labelled, edited senses for the words that have active edits."""
    edited_keys = set() if origin.method == "links" else edits.read_edited_keys(writer)
    for batch in batches:
        for key in sorted(edited_keys.intersection(batch.word_keys)):
            if senses := [sense for sense in batch.senses if sense.word == key]:
                separation = (batch.sense_separation or {}).get(key)
                senses = _replay_word(
                    writer, metadata, generation, origin, compare_contexts, senses, separation
                )
                batch = batch._replace(senses=[sense for sense in batch.senses if sense.word != key] + senses)
        yield batch


def _replay_word(
    writer: Writer,
    metadata: GraphMetadata,
    generation: PendingGeneration,
    origin: SenseOrigin,
    compare_contexts: ContextComparer,
    senses: list[Sense],
    separation: float | None,
) -> list[Sense]:
    key = senses[0].word
    word = read_senses(writer, [key], [])[key]
    old_baseline = edits.read_baseline(writer, key)
    # The automatic senses continue the previous automatic ones, so that an undo restores their labels.
    reserved_labels: dict[str, list[str]] = {sense.label: [] for sense in (*word.senses, *word.hidden_senses)}
    reserved_labels |= word.retired_labels
    assign_labels(
        replace(word, senses=old_baseline.senses, retired_labels=reserved_labels),
        senses,
        read_snapshots(writer, [key]).get(key, []),
        MatchingEvidence(compare_contexts=compare_contexts),
    )
    baseline = edits.Baseline(
        generation.generation, compute_ambiguity(senses, word.count, separation), senses
    )
    writer.run_transaction(
        edits.build_baseline_statement(key, old_baseline, baseline),
        # Count-based features are valid only with the embeddings of one run.
        edits.build_delete_features_statement(key, "neighbourhoods#"),
    )
    new_word = replace(
        word,
        method=origin.method,
        model=origin.model,
        feature_generation=generation.feature_generation,
        senses=senses,
        hidden_senses=[],
    )
    edited_word = EditedWord(writer, metadata, new_word, baseline)
    return edited_word.build_senses(edited_word.restore_inventory(edits.read_inventories(writer, key)[0]))

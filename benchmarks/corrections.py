"""Accuracy against the number of simulated corrections, on CoarseWSD and SemCor.

The graphs must hold coarsewsd/train.jsonl and semcor/corpus.jsonl.gz, induced with the default method.
CoarseWSD is corrected through the edit functions, and the edits are then undone. SemCor is corrected in
memory, by the same operations.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness.arguments import create_parser
from harness.sections import ACCURACY_PAGE, DOCS_DIRECTORY, format_percent, format_table, write_section
from harness.simulated_editor import GraphTarget, MemoryTarget, SimulatedEditor
from matplotlib.figure import Figure
from numpy.typing import NDArray

import sensegraph
from sensegraph.analysis.contextual.classifier import predict_probabilities
from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.core.records import Instance
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_senses, require_senses
from sensegraph.cypher.store import Store, open_store
from sensegraph.editing.snippets import read_snippets
from sensegraph.editing.words import read_edited_word
from sensegraph.loader.counting.segments import extract_segments
from sensegraph.loader.datasets.instances import read_instances
from sensegraph.loader.datasets.keys import read_gold
from sensegraph.loader.storage.passage_table import hash_contexts
from sensegraph.tagging.instances import tokenize_instances
from sensegraph.tagging.tagger import select_candidate_senses

CORRECTION_COUNT = 10
SEMCOR_WORD_COUNT = 100
PLOT_PATH = DOCS_DIRECTORY / "images" / "corrections.png"
MAPPINGS = ("one-to-one", "majority")


class LabelledInstance(NamedTuple):
    instance: Instance
    sense: str


class Result(NamedTuple):
    """`correct_counts` (CORRECTION_COUNT + 1, len(MAPPINGS)) are out of `instance_count`."""

    correct_counts: NDArray[np.int64]
    instance_count: int
    action_counts: Counter[str]


def read_labelled_instances(path: Path) -> dict[str, list[LabelledInstance]]:
    gold = read_gold(path)
    instances = defaultdict(list)
    for instance in read_instances([path]):
        instances[instance.word].append(LabelledInstance(instance, gold[instance.word][instance.id][0][0]))
    return instances


def match_occurrences(
    store: Store, metadata: GraphMetadata, instances: Sequence[LabelledInstance]
) -> dict[int, LabelledInstance]:
    """Return the instance of each sampled occurrence that has one, matched by their contexts."""
    hashes = [
        context_hash
        for batch in tokenize_instances((item.instance for item in instances), metadata)
        for context_hash in hash_contexts(batch.block, batch.token_indices)
    ]
    instances_by_hash = dict(zip(hashes, instances, strict=True))
    words = read_senses(store, {item.instance.target.lemma for item in instances}, ["occurrences"])
    ids = np.concatenate([sense.occurrences for word in words.values() for sense in word.senses])
    block, token_indices, ids = read_snippets(store, metadata, ids)
    return {
        occurrence_id: instances_by_hash[context_hash]
        for occurrence_id, context_hash in zip(ids.tolist(), hash_contexts(block, token_indices), strict=True)
        if context_hash in instances_by_hash
    }


def encode_instances(instances: Sequence[LabelledInstance], metadata: GraphMetadata) -> NDArray[np.int8]:
    segments = [
        segment
        for batch in tokenize_instances((item.instance for item in instances), metadata)
        for segment in extract_segments(batch.block, batch.token_indices)
    ]
    return load_encoder(metadata.model).encode_segments(segments)


def mark_correct(editor: SimulatedEditor, labels: Sequence[str], gold: Sequence[str]) -> NDArray[np.bool]:
    """Return a (len(MAPPINGS), len(labels)) mask."""
    mappings = (editor.get_one_to_one_meanings(), editor.meanings)
    return np.array([list(map(mapping.get, labels)) for mapping in mappings], object) == np.array(
        gold, object
    )


def predict_stored_labels(store: Store, key: str, vectors: NDArray[np.int8]) -> list[str]:
    """Apply the stored classifiers, as `label` does, without encoding the test set after every edit."""
    candidates = select_candidate_senses(read_senses(store, [key], ["vectors"])[key], "n", "coarse")
    sense_vectors = np.array([sense.community.vector for sense in candidates.fine_senses])
    membership = np.eye(len(candidates.labels))[candidates.label_indices]
    best_indices = (predict_probabilities(sense_vectors, vectors) @ membership).argmax(axis=1)
    return [candidates.labels[index] for index in best_indices]


def simulate_coarsewsd(store: Store, directory: Path) -> Iterator[Result]:
    metadata = require_senses(store)
    training_set = read_labelled_instances(directory / "train.jsonl")
    matches = match_occurrences(store, metadata, [item for items in training_set.values() for item in items])
    texts = {occurrence_id: item.instance.text for occurrence_id, item in matches.items()}
    for word, test_set in read_labelled_instances(directory / "test.jsonl").items():
        key = test_set[0].instance.target.lemma
        vectors, test_senses = encode_instances(test_set, metadata), [item.sense for item in test_set]
        gold = {
            occurrence_id: item.sense for occurrence_id, item in matches.items() if item.instance.word == word
        }
        editor = SimulatedEditor(GraphTarget(store, word, texts), gold)
        masks = [mark_correct(editor, predict_stored_labels(store, key, vectors), test_senses)]
        try:
            for _ in range(CORRECTION_COUNT):
                editor.correct_word()
                masks.append(mark_correct(editor, predict_stored_labels(store, key, vectors), test_senses))
        finally:
            for _ in range(editor.action_counts.total()):
                sensegraph.edit_undo(key, graph=store.graph, driver=store.driver)
        yield Result(np.sum(masks, axis=2), len(test_set), editor.action_counts)


def simulate_in_memory(target: MemoryTarget, gold: dict[int, str]) -> Result:
    """Score every step on the occurrences that no correction touches."""
    editor = SimulatedEditor(target, gold)
    vectors, senses = target.editor.read_vectors(np.array(list(gold))), list(gold.values())
    masks = [mark_correct(editor, target.predict_labels(vectors), senses)]
    for _ in range(CORRECTION_COUNT):
        editor.correct_word()
        masks.append(mark_correct(editor, target.predict_labels(vectors), senses))
    is_untouched = ~np.isin(list(gold), list(editor.touched_ids))
    return Result(
        np.sum(np.array(masks)[:, :, is_untouched], axis=2), is_untouched.sum(), editor.action_counts
    )


def iter_memory_targets(
    store: Store, instances_by_word: dict[str, list[LabelledInstance]]
) -> Iterator[tuple[MemoryTarget, dict[int, str]]]:
    """Yield each lexeme that has labelled occurrences in its sample, with their gold senses."""
    metadata = require_senses(store)
    matches = match_occurrences(
        store, metadata, [item for items in instances_by_word.values() for item in items]
    )
    for name, (item, *_) in instances_by_word.items():
        lemma, pos, *_ = item.instance.target
        if not read_senses(store, [lemma], []):  # A stop word.
            continue
        word, _ = read_edited_word(store, metadata, lemma)
        inventory = word.restore_inventory(None)
        ids = inventory.ids[inventory.build_lexeme_mask(pos)].tolist()
        if gold := {
            key: matches[key].sense for key in ids if key in matches and matches[key].instance.word == name
        }:
            yield MemoryTarget(word.create_editor(inventory), pos), gold


def simulate_semcor(store: Store, directory: Path) -> Iterator[Result]:
    instances = read_labelled_instances(directory / "instances.jsonl.gz")
    words = random.Random(0).sample(sorted(instances), SEMCOR_WORD_COUNT)
    for target, gold in iter_memory_targets(store, {word: instances[word] for word in words}):
        yield simulate_in_memory(target, gold)


def compute_accuracies(results: Sequence[Result]) -> NDArray[np.float64]:
    return sum(result.correct_counts for result in results) / sum(result.instance_count for result in results)


def write_plot(results_by_name: dict[str, list[Result]]) -> None:
    figure = Figure((8, 3.2), dpi=90, layout="constrained")
    for axes, (name, results) in zip(figure.subplots(1, 2), results_by_name.items(), strict=True):
        for mapping, style, accuracies in zip(
            MAPPINGS, ("o-", "s--"), compute_accuracies(results).T, strict=True
        ):
            axes.plot(100 * accuracies, style, markersize=4, label=f"{mapping} mapping")
        axes.set(title=name, xlabel="Corrections per word", ylabel="Accuracy (%)")
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    figure.savefig(PLOT_PATH)


def format_results(results_by_name: dict[str, list[Result]]) -> str:
    rows = []
    for name, results in results_by_name.items():
        actions = sum((result.action_counts for result in results), Counter())
        for mapping, accuracies in zip(MAPPINGS, compute_accuracies(results).T, strict=True):
            rows.append(
                [
                    name,
                    f"{len(results)} / {sum(result.instance_count for result in results):,}",
                    " / ".join(str(actions[action]) for action in ("merge", "add", "move")),
                    mapping,
                    *(format_percent(accuracies[count]) for count in (0, 3, CORRECTION_COUNT)),
                    format_percent(1 - (1 - accuracies[-1]) / (1 - accuracies[0])),
                ]
            )
    header = [
        "Data",
        "Words / instances",
        "Merges / additions / moves",
        "Mapping",
        "Before",
        "After 3",
        "After 10",
    ]
    table = format_table([*header, "Errors removed (%)"], rows)
    return f"{table}\n\n![Accuracy against corrections](../images/{PLOT_PATH.name})"


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--coarsewsd-graph", default="cwsd", metavar="NAME")
    parser.add_argument("--semcor-graph", default="semcor", metavar="NAME")
    arguments = parser.parse_args()
    with open_store(arguments.coarsewsd_graph) as store:
        results = {
            "CoarseWSD, test file": list(simulate_coarsewsd(store, arguments.data_directory / "coarsewsd"))
        }
    with open_store(arguments.semcor_graph) as store:
        results["SemCor, untouched instances"] = list(
            simulate_semcor(store, arguments.data_directory / "semcor")
        )
    write_plot(results)
    write_section(ACCURACY_PAGE, "corrections", format_results(results))


if __name__ == "__main__":
    main()

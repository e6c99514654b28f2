"""A test set and a graph's dendrogram, prepared for labelling and scoring at any cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.links.curves import ScoreCurves, WordInstances, score_cuts
from sensegraph.analysis.links.cuts import Cut, cut_dendrogram, node_communities
from sensegraph.analysis.links.dendrogram import Dendrogram
from sensegraph.analysis.links.incremental_labeling import IncrementalLabeler
from sensegraph.analysis.links.scoring import MIN_COMMUNITY_SIZE, build_word_sets, score_communities
from sensegraph.analysis.scores.alignment import align_key, check_overlap
from sensegraph.analysis.scores.scorer import Scorer
from sensegraph.core.records import Instance, Key
from sensegraph.cypher.metadata import GraphMetadata, require_counts
from sensegraph.cypher.repositories.words import WordTable, read_words
from sensegraph.cypher.store import Store
from sensegraph.errors import GraphError
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.methods.links.induction import build_graph_dendrogram
from sensegraph.tagging.instances import tokenize_instances
from sensegraph.utils.progress import logger, track_progress


@dataclass(frozen=True, eq=False)
class SweepExperiment:
    """The inputs of a sweep. Node ids index `word_table`.

    Attributes:
        contexts: a binary (instance_count, word_count) matrix of the words in each instance's context.
        target_nodes: (instance_count,) the node of each instance's target, or -1 if it is not in the graph.
        gold_words: the instances of each word of the gold key. Their context ids index `instances`.
    """

    word_table: WordTable
    dendrogram: Dendrogram
    instances: list[Instance]
    contexts: sparse.csr_array
    target_nodes: NDArray[np.int64]
    scorer: Scorer
    gold_words: dict[str, WordInstances]

    def compute_curves(self, merge_counts: Sequence[int]) -> ScoreCurves:
        """Score each word of the gold key at each of the ascending `merge_counts`."""
        with track_progress("Scoring cuts", len(merge_counts)) as advance:
            labeler = IncrementalLabeler(self.dendrogram, self.contexts, self.target_nodes)
            return score_cuts(labeler, merge_counts, list(self.gold_words.values()), advance)

    def build_communities(self, cut: Cut) -> sparse.csr_array:
        """Return the binary community × word matrix at `cut`."""
        partition = cut_dendrogram(self.dendrogram, cut)
        return node_communities(partition, MIN_COMMUNITY_SIZE, len(self.word_table.keys)).sign()

    def build_key(self, communities: sparse.csr_array) -> Key:
        """Return the key that `label` would write for `communities`, up to the names of the labels."""
        key: Key = {}
        memberships = communities.tocsc()
        for node in np.unique(self.target_nodes[self.target_nodes >= 0]).tolist():
            community_ids = memberships.indices[memberships.indptr[node] : memberships.indptr[node + 1]]
            if not len(community_ids):
                continue
            instance_indices = np.flatnonzero(self.target_nodes == node)
            score_matrix = score_communities(self.contexts[instance_indices], communities[community_ids])
            label_names = np.array([f"{node}.{community_id}" for community_id in community_ids], object)
            for instance_index, scores in zip(instance_indices, score_matrix, strict=True):
                instance = self.instances[instance_index]
                order = np.argsort(-scores, kind="stable")
                labels = list(zip(label_names[order].tolist(), scores[order].tolist(), strict=True))
                key.setdefault(instance.word, {}).setdefault(instance.id, labels)
        return key


def prepare_experiment(
    store: Store, instances: list[Instance], scorer: Scorer, weighted: bool = False
) -> SweepExperiment:
    """Read the graph and cluster its edges. The graph need not have senses, and is not modified."""
    metadata = require_counts(store)
    word_table = read_words(store)
    indices_by_word = _align_instances(instances, scorer)
    with track_progress("Reading the test set"):
        contexts, target_nodes = _build_contexts(instances, metadata, word_table.keys)
    target_names = [f"{instance.word} {node}" for instance, node in zip(instances, target_nodes, strict=True)]
    target_ids = np.unique(target_names, return_inverse=True)[1]
    gold_words = {
        word: WordInstances(
            sense_ids=scorer.words[word].senses.get_first_labels(),
            context_ids=indices,
            target_ids=target_ids[indices],
            node_id=int(target_nodes[indices[indices >= 0]].max(initial=-1)),
        )
        for word, indices in indices_by_word.items()
    }
    _check_word_coverage(gold_words, metadata)
    return SweepExperiment(
        word_table=word_table,
        dendrogram=build_graph_dendrogram(store, metadata, word_table.keys, weighted),
        instances=instances,
        contexts=contexts,
        target_nodes=target_nodes,
        scorer=scorer,
        gold_words=gold_words,
    )


def _align_instances(instances: list[Instance], scorer: Scorer) -> dict[str, NDArray[np.int64]]:
    """Map each gold word to the index in `instances` (or -1) of each of its instances, as `evaluate` does."""
    # `align_key` preserves weights, so each instance's index is passed through it as a weight.
    index_key: Key = {}
    for index, instance in enumerate(instances):
        index_key.setdefault(instance.word, {}).setdefault(instance.id, [("", index)])
    alignment = align_key(index_key, scorer.ids)
    check_overlap(index_key, scorer.ids, alignment)
    indices_by_word = {}
    for word, instance_ids in scorer.ids.items():
        answers = alignment.answers[word][: len(instance_ids)]
        indices_by_word[word] = np.array([labels[0][1] if labels else -1 for labels in answers])
    return indices_by_word


def _build_contexts(
    instances: list[Instance], metadata: GraphMetadata, word_keys: list[str]
) -> tuple[sparse.csr_array, NDArray[np.int64]]:
    """Return the `contexts` and `target_nodes` of a SweepExperiment."""
    policy = create_vocabulary_policy(metadata)
    key_to_node = {key: node for node, key in enumerate(word_keys)}
    context_batches, target_batches = [], []
    for batch, block, _, context_indices in tokenize_instances(instances, metadata):
        type_to_node = np.array(
            [key_to_node.get(key or "", -1) for key in policy.get_type_keys(block.tokens)]
        )
        target_keys = [policy.get_lemma_key(instance.target.lemma) for instance in batch]
        target_nodes = np.array([key_to_node.get(key, -1) for key in target_keys])
        token_indices, offsets = block.tokens.gather_context_tokens(context_indices)
        # A context always contains its target, even if the target's form was not recognised.
        word_ids = np.insert(type_to_node[block.tokens.type_ids[token_indices]], offsets[:-1], target_nodes)
        context_batches.append(build_word_sets(word_ids, offsets + np.arange(len(offsets)), len(word_keys)))
        target_batches.append(target_nodes)
    return sparse.vstack(context_batches, format="csr"), np.concatenate(target_batches)


def _check_word_coverage(gold_words: dict[str, WordInstances], metadata: GraphMetadata) -> None:
    """Raise GraphError if no gold word has a node, and log a warning if only some have none."""
    missing_words = [word for word, instances in gold_words.items() if instances.node_id < 0]
    if len(missing_words) == len(gold_words):
        raise GraphError(
            f"Graph {metadata.name!r} has none of the test set's words, such as {missing_words[0]}. "
            "Load text that contains them, with --targets TESTSET."
        )
    if missing_words:
        logger.warning(
            "%d words of the gold key are unlabelled, because they are not in the graph or the test set: %s",
            len(missing_words),
            " ".join(missing_words),
        )

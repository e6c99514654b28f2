"""Labelling of test set instances with weighted senses."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import Instance, Key, WeightedLabels
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.graph.terms import get_term_matcher
from sensegraph.loader.blocks import Block, batch_passages
from sensegraph.loader.languages import get_language
from sensegraph.loader.targets import may_contain_target
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.tagging.tagger import CandidateSenses, Tagger
from sensegraph.utils.progress import track_progress

# A label whose probability is below this fraction of the instance's highest is omitted from the key.
_MIN_RELATIVE_PROBABILITY = 0.1


class InstanceBatch(NamedTuple):
    """Tokenised instances. Both arrays have shape (len(instances),) and index into `block`.

    `token_indices` holds each instance's target token, or -1 if it was not found.
    """

    instances: list[Instance]
    block: Block
    token_indices: NDArray[np.int64]
    context_indices: NDArray[np.int64]


class LabelingResult(NamedTuple):
    """`unlabelled_words` have no senses in the graph, and so no entry in `key`."""

    key: Key
    labelled_count: int
    unlabelled_words: list[str]


def tokenize_instances(instances: Iterable[Instance], metadata: GraphMetadata) -> Iterator[InstanceBatch]:
    """The target of an instance of a term is the whole term, and its lemma is the term's."""
    # An instance without tokens would have no context index, so a period is appended.
    padded_instances = [
        instance if any(map(str.isalnum, instance.text)) else instance._replace(text=f"{instance.text} .")
        for instance in instances
    ]
    remaining_instances = iter(padded_instances)
    for passages in batch_passages(instance.to_passage() for instance in padded_instances):
        batch = get_term_matcher(metadata).merge_batch(tokenize_passages(passages, metadata.language))
        block, token_indices, *_ = batch
        batch_instances = list(itertools.islice(remaining_instances, len(passages)))
        if metadata.terms:
            _resolve_term_targets(metadata, block, batch_instances, token_indices)
        first_token_indices = block.starts.searchsorted(block.passage_starts)
        context_indices = block.tokens.get_context_indices(
            np.where(token_indices >= 0, token_indices, first_token_indices)
        )
        yield InstanceBatch(batch_instances, block, token_indices, context_indices)


def _resolve_term_targets(
    metadata: GraphMetadata, block: Block, instances: list[Instance], token_indices: NDArray[np.int64]
) -> None:
    """Update the `instances` whose lemma is a term, and find their targets if `token_indices` lacks them."""
    term_lemmas = set(get_term_matcher(metadata).lemmas)
    normalize_lemma = get_language(metadata.language).normalize_lemma
    for index, instance in enumerate(instances):
        target = instance.target
        if (lemma := normalize_lemma(target.lemma.replace("_", " "))) not in term_lemmas:
            continue
        instances[index] = instance._replace(target=target._replace(lemma=lemma))
        if token_indices[index] < 0:
            span = block.passage_starts[index] + np.array([target.start, target.end])
            candidates = range(*block.starts.searchsorted(span).tolist())
            token_indices[index] = next(
                (
                    token_index
                    for token_index in candidates
                    if block.tokens.get_token_type(token_index).lemma == lemma
                ),
                -1,
            )


def label_instances(tagger: Tagger, instances: Sequence[Instance], best_only: bool) -> LabelingResult:
    """Build the key of `instances`. An instance whose text does not contain its target is omitted."""
    key: Key = {}
    labelled_count = 0
    words_without_senses = set()
    with track_progress("Labelling", len(instances)) as advance_progress:
        for batch in tokenize_instances(instances, tagger.metadata):
            for instance, token_index, labels in zip(
                batch.instances, batch.token_indices.tolist(), _label_batch(tagger, batch), strict=True
            ):
                if not labels:
                    words_without_senses.add(instance.word)
                elif token_index >= 0 or may_contain_target(instance.text, instance.target):
                    best_label, _ = labels[0]
                    key.setdefault(instance.word, {})[instance.id] = (
                        [(best_label, 1.0)] if best_only else labels
                    )
                    labelled_count += 1
            advance_progress(len(batch.instances))
    return LabelingResult(key, labelled_count, sorted(words_without_senses - key.keys()))


def _label_batch(tagger: Tagger, batch: InstanceBatch) -> list[WeightedLabels]:
    """Return each instance's labels. The list is empty for a word without senses."""
    policy = tagger.vocabulary_policy
    targets = [instance.target for instance in batch.instances]
    score_batch = tagger.score_items(
        batch.block,
        type_keys=policy.get_type_keys(batch.block.tokens),
        lexemes=[(policy.get_lemma_key(target.lemma), target.pos) for target in targets],
        lexeme_ids=np.arange(len(targets)),
        token_indices=batch.token_indices,
        context_indices=batch.context_indices,
    )
    instance_labels: list[WeightedLabels] = [[] for _ in targets]
    item_scores = np.split(score_batch.scores, score_batch.offsets[1:-1])
    # np.split returns one array even for zero items, hence strict=False.
    for index, candidates, scores in zip(
        score_batch.item_indices, score_batch.candidates, item_scores, strict=False
    ):
        instance_labels[index] = _rank_labels(candidates, scores)
    return instance_labels


def _rank_labels(candidates: CandidateSenses, scores: NDArray[np.float64]) -> WeightedLabels:
    """Return the labels in descending order of score. Raw scores are not filtered."""
    min_score = _MIN_RELATIVE_PROBABILITY * scores.max() if candidates.has_probabilities else 0
    ranked_indices = np.argsort(-scores, kind="stable").tolist()
    return [
        (candidates.labels[index], float(scores[index]))
        for index in ranked_indices
        if scores[index] >= min_score
    ]

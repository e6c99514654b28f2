"""`jaist label`: assign dictionary senses to instances with one of the trained systems."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

lazy import neo4j

from sensegraph.core.records import NEW_SENSE, Instance, Key
from sensegraph.cypher.repositories import jaist as repository
from sensegraph.cypher.repositories.jaist import (
    CORPUS_MODEL_BLOB,
    EMBEDDINGS_BLOB,
    JaistModelHeader,
    StoredCluster,
    StoredWord,
)
from sensegraph.cypher.store import Store, open_store
from sensegraph.cypher.writer import open_writer
from sensegraph.errors import GraphError, InputError, SensegraphError
from sensegraph.jaist.data.instances import TokenizedInstance, tokenize_instances
from sensegraph.jaist.data.training_set import group_by_word, match_word_name
from sensegraph.jaist.jaist1.corpus_model import CorpusModel
from sensegraph.jaist.plus.embeddings import WordEmbeddings
from sensegraph.jaist.prediction import Labeler, LabelingResult, SystemName, split_into_batches
from sensegraph.jaist.serialization import from_bytes
from sensegraph.jaist.training import WordModel
from sensegraph.loader.datasets.instances import read_instances
from sensegraph.loader.datasets.keys import write_key
from sensegraph.loader.languages.detection import check_language
from sensegraph.utils.files import PathLike
from sensegraph.utils.output_checks import KEY_SUFFIXES, check_not_input, is_same_file
from sensegraph.utils.progress import logger, track_progress
from sensegraph.utils.spreadsheet import write_csv
lazy from sensegraph.jaist.plus.hidden_states import load_state_encoder

_SHARED_BLOBS_BY_SYSTEM = {
    "1": [CORPUS_MODEL_BLOB],
    "2": [],
    "3": [CORPUS_MODEL_BLOB],
    "plus": [EMBEDDINGS_BLOB],
}
_CANDIDATE_COLUMNS = ("group", "word", "score", "nearest", "id", "label", "text")
_EXCERPT_RADIUS = 120
_MAX_LISTED_WORD_COUNT = 5


@dataclass(frozen=True)
class CandidateInstance:
    """`text` is an excerpt around the target, which is in brackets."""

    id: str
    text: str
    label: str


@dataclass(frozen=True)
class CandidateGroup:
    """Instances that may share a new sense.

    `score` is the expected number of new instances, `nearest` the most probable dictionary sense, and `uses`
    the instances.
    """

    word: str
    score: float
    nearest: str
    uses: list[CandidateInstance]


@dataclass(frozen=True)
class JaistLabelingReport:
    """`instances`, `labelled` and `new` are instance counts, and `candidates` is sorted by descending score.

    The weights in `key` are the confidences of `plus`, or 1 for the other systems.
    """

    system: str
    instances: int
    labelled: int
    new: int
    untrained_words: list[str]
    candidates: list[CandidateGroup]
    seconds: float
    key: Key


@dataclass(frozen=True, kw_only=True)
class LabelingRequest:
    """The arguments of `jaist_label`."""

    test_paths: list[Path]
    key_path: PathLike | None
    candidates_path: PathLike | None
    system: str
    all_features: bool
    encoding: str


class _StoredModel(NamedTuple):
    """The parts of a model that a test set needs. The keys of `words` are the test set's word names."""

    header: JaistModelHeader
    words: dict[str, StoredWord]
    blobs: dict[str, bytes]


class _LabeledBatch(NamedTuple):
    word: StoredWord
    sense_labels: list[str]
    instances: list[Instance]
    excerpts: list[str]
    result: LabelingResult


def label_test_set(request: LabelingRequest, graph: str, driver: neo4j.Driver | None) -> JaistLabelingReport:
    """Label the test set, write the output files, and then store JAIST-1's clusters."""
    start_time = time.perf_counter()
    _check_system_options(request)
    _check_output_paths(request)
    instances_by_word = group_by_word(read_instances(request.test_paths, request.encoding))
    with open_store(graph, driver) as store:
        model = repository.read_model_with_retry(
            store, lambda header: _read_model(store, header, instances_by_word, request.system)
        )
    texts = (instance.text for word_name in model.words for instance in instances_by_word[word_name])
    check_language(texts, model.header.language, ", ".join(map(str, request.test_paths)))
    untrained_words = _check_untrained_words(instances_by_word, model, graph)
    batches = list(_label_batches(instances_by_word, model, _create_labeler(model, request)))
    key = _build_key({word_name: instances_by_word[word_name] for word_name in model.words}, batches)
    candidate_groups = _build_candidate_groups(batches)
    if request.key_path:
        write_key(request.key_path, key)
    if request.candidates_path:
        _write_candidates(request.candidates_path, candidate_groups)
    if request.system in ("1", "3"):
        _store_clusters_or_warn(graph, driver, model.header, batches)
    return JaistLabelingReport(
        system=request.system,
        instances=sum(map(len, instances_by_word.values())),
        labelled=sum(map(len, key.values())),
        new=sum(batch.result.labels.count(NEW_SENSE) for batch in batches),
        untrained_words=untrained_words,
        candidates=candidate_groups,
        seconds=time.perf_counter() - start_time,
        key=key,
    )


def _check_system_options(request: LabelingRequest) -> None:
    system = request.system
    if system not in _SHARED_BLOBS_BY_SYSTEM:
        raise InputError(f"--system must be one of {', '.join(_SHARED_BLOBS_BY_SYSTEM)}, but is {system!r}.")
    if request.all_features and system != "2":
        raise InputError(f"--all-features requires --system 2, but --system is {system}. Change or omit one.")
    if request.candidates_path and system != "plus":
        raise InputError(f"--candidates requires --system plus, but --system is {system}. Omit one of them.")


def _check_output_paths(request: LabelingRequest) -> None:
    key_path, candidates_path = request.key_path, request.candidates_path
    if key_path and candidates_path and is_same_file(Path(key_path), Path(candidates_path)):
        raise InputError(
            f"{candidates_path} is named twice, by --output and --candidates, and would be overwritten. "
            "Specify two different files."
        )
    for path in (key_path, candidates_path):
        if path:
            check_not_input(path, request.test_paths, ignored_suffixes=KEY_SUFFIXES)


def _read_model(
    store: Store, header: JaistModelHeader, word_names: Iterable[str], system: str
) -> _StoredModel:
    trained_words = repository.read_trained_words(store, header)
    words = {
        name: trained_words[trained_name]
        for name in word_names
        if (trained_name := match_word_name(name, trained_words))
    }
    blob_names = {*_SHARED_BLOBS_BY_SYSTEM[system], *(word.blob_name for word in words.values())}
    return _StoredModel(header, words, repository.read_blobs(store, header, blob_names))


def _check_untrained_words(word_names: Iterable[str], model: _StoredModel, graph: str) -> list[str]:
    """Return the `word_names` that `model` lacks, with a warning. Raise GraphError if it lacks them all."""
    untrained_words = [name for name in word_names if name not in model.words]
    word_list = ", ".join(untrained_words[:_MAX_LISTED_WORD_COUNT])
    if len(untrained_words) > _MAX_LISTED_WORD_COUNT:
        word_list += ", …"
    if not model.words:
        raise GraphError(
            f"Graph {graph!r} was trained on none of the test set's words ({word_list}). "
            "Train on instances of these words, or specify another --graph."
        )
    if untrained_words:
        logger.warning(
            "Skipped %d words that had no training instances: %s.", len(untrained_words), word_list
        )
    return untrained_words


def _create_labeler(model: _StoredModel, request: LabelingRequest) -> Labeler:
    header = model.header
    labeler = Labeler(
        system=cast(SystemName, request.system),
        shared_model=None,
        reliable_cluster_count=header.reliable_cluster_count,
        inverse_temperature=header.inverse_temperature,
        all_features=request.all_features,
        has_truncated_encoder=header.has_truncated_encoder,
    )
    if request.system == "plus":
        labeler.shared_model = from_bytes(WordEmbeddings, model.blobs[EMBEDDINGS_BLOB])
        if header.encoder_name:
            labeler.encode_states = load_state_encoder(
                header.encoder_name, is_truncated=header.has_truncated_encoder
            )
    elif request.system != "2":
        labeler.shared_model = from_bytes(CorpusModel, model.blobs[CORPUS_MODEL_BLOB])
    return labeler


def _label_batches(
    instances_by_word: Mapping[str, list[Instance]], model: _StoredModel, labeler: Labeler
) -> Iterator[_LabeledBatch]:
    language = model.header.language
    instance_count = sum(len(instances_by_word[word_name]) for word_name in model.words)
    missing_target_count = 0
    with track_progress("Labelling", instance_count) as advance_progress:
        for word_name, word in model.words.items():
            word_model = from_bytes(WordModel, model.blobs[word.blob_name])
            for instances in split_into_batches(instances_by_word[word_name]):
                tokenized_instances = tokenize_instances(instances, language)
                missing_target_count += sum(not instance.has_target for instance in tokenized_instances)
                yield _LabeledBatch(
                    word=word,
                    sense_labels=word_model.sense_labels,
                    instances=instances,
                    excerpts=[_format_excerpt(instance, language) for instance in tokenized_instances],
                    result=labeler.label_instances(word_model, tokenized_instances),
                )
                advance_progress(len(instances))
    if missing_target_count:
        logger.warning(
            "The target word was not found in %d instances. Specify its offsets in 'start' and 'end'.",
            missing_target_count,
        )


def _format_excerpt(instance: TokenizedInstance, language: str) -> str:
    start, end = instance.span
    opening_bracket, closing_bracket = "【】" if language == "ja" else "[]"
    target = f"{opening_bracket}{instance.text[start:end]}{closing_bracket}" if instance.has_target else ""
    left_context = instance.text[max(0, start - _EXCERPT_RADIUS) : start]
    right_context = instance.text[end : end + _EXCERPT_RADIUS]
    return " ".join(f"{left_context}{target}{right_context}".split())


def _build_key(instances_by_word: Mapping[str, list[Instance]], batches: Sequence[_LabeledBatch]) -> Key:
    # Batches interleave a word's instances, so the ids are inserted first to preserve the input order.
    key: Key = {
        word_name: {instance.id: [] for instance in instances}
        for word_name, instances in instances_by_word.items()
    }
    for batch in batches:
        answers = zip(batch.instances, batch.result.labels, batch.result.confidences, strict=True)
        for instance, label, confidence in answers:
            key[instance.word][instance.id] = [(label, max(round(confidence, 3), 0.001))]
    return key


def _build_candidate_groups(batches: Sequence[_LabeledBatch]) -> list[CandidateGroup]:
    groups = []
    for batch in batches:
        for indices, score, nearest_sense in batch.result.candidate_clusters:
            candidates = [
                CandidateInstance(
                    batch.instances[index].id, batch.excerpts[index], batch.result.labels[index]
                )
                for index in indices
            ]
            groups.append(CandidateGroup(batch.instances[0].word, round(score, 3), nearest_sense, candidates))
    return sorted(groups, key=lambda group: -group.score)


def _write_candidates(path: PathLike, groups: Sequence[CandidateGroup]) -> None:
    rows = (
        (rank, group.word, group.score, group.nearest, instance.id, instance.label, instance.text)
        for rank, group in enumerate(groups, 1)
        for instance in group.uses
    )
    write_csv(path, _CANDIDATE_COLUMNS, rows)


def _store_clusters_or_warn(
    graph: str, driver: neo4j.Driver | None, header: JaistModelHeader, batches: Sequence[_LabeledBatch]
) -> None:
    """The labels do not depend on the stored clusters, so a locked or read-only graph is only a warning."""
    try:
        with open_store(graph, driver) as store, open_writer(store) as writer:
            repository.replace_clusters(writer, header, _build_stored_clusters(batches))
    except SensegraphError as error:
        logger.warning("The labels are complete, but their clusters were not stored in the graph: %s", error)


def _build_stored_clusters(batches: Sequence[_LabeledBatch]) -> dict[int, list[StoredCluster]]:
    clusters_by_word_id: dict[int, list[StoredCluster]] = defaultdict(list)
    for batch in batches:
        stored_clusters = clusters_by_word_id[batch.word.word_id]
        for cluster in sorted(batch.result.clusters, key=lambda cluster: -len(cluster.instance_indices)):
            stored_clusters.append(
                StoredCluster(
                    name=f"{batch.word.name} {len(stored_clusters) + 1}",
                    vector_type=cluster.vector_type,
                    instance_ids=[batch.instances[index].id for index in cluster.instance_indices],
                    excerpts=[batch.excerpts[index] for index in cluster.instance_indices],
                    nearest_sense=batch.sense_labels[cluster.sense_index],
                    similarity=cluster.similarity,
                    is_new=cluster.is_new(batch.word.new_sense_threshold),
                )
            )
    return clusters_by_word_id

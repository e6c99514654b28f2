"""`jaist train`: read the training data, train the four supervised systems, and store them in a graph."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from sensegraph.core.records import Key, Passage
from sensegraph.cypher.metadata import check_not_dropping, read_metadata
from sensegraph.cypher.repositories import jaist as repository
from sensegraph.cypher.repositories.jaist import CORPUS_MODEL_BLOB, EMBEDDINGS_BLOB, JaistModelHeader
from sensegraph.cypher.writer import Writer
from sensegraph.errors import InputError
from sensegraph.jaist.data.documents import read_documents
from sensegraph.jaist.data.training_set import TrainingWord, build_training_words, group_by_word
from sensegraph.jaist.jaist1.corpus_model import CorpusModel
from sensegraph.jaist.jaist3 import select_reliable_cluster_count
from sensegraph.jaist.plus.classifier import select_inverse_temperature
from sensegraph.jaist.plus.embeddings import WordEmbeddings
from sensegraph.jaist.plus.kernels import StateEncoder
from sensegraph.jaist.serialization import from_bytes, to_bytes
from sensegraph.jaist.training import train_word
from sensegraph.loader.datasets.dictionaries import read_inventory
from sensegraph.loader.datasets.instances import read_instance_senses, read_instances
from sensegraph.loader.datasets.keys import read_gold
from sensegraph.loader.io.files import find_files
from sensegraph.loader.languages import get_dictionary_form_code, get_language
from sensegraph.loader.languages.detection import SAMPLE_TEXT_COUNT, check_language, resolve_language
from sensegraph.loader.passages import read_passages
from sensegraph.utils.files import PathLike
from sensegraph.utils.progress import logger, track_progress
lazy from sensegraph.analysis.encoder.hub import resolve_model_name
lazy from sensegraph.jaist.plus.hidden_states import load_state_encoder, select_default_model

_LANGUAGE_SAMPLE_PASSAGE_COUNT = 100


@dataclass(frozen=True)
class JaistTrainingReport:
    """`words`, `instances`, `senses` and `corpus_tokens` are counts. `reliable_clusters` is N_cl."""

    language: str
    words: int
    instances: int
    senses: int
    corpus_tokens: int
    reliable_clusters: int
    model: str | None
    seconds: float


@dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    """The arguments of `jaist_train`."""

    training_paths: list[Path]
    inventory: PathLike | None
    gold: PathLike | Key | None
    corpus_paths: list[Path]
    language: str | None
    model: str | None
    use_model: bool
    text_field: str | None
    encoding: str


class RawCorpus(NamedTuple):
    """The files of raw text. If `paths` is empty, the corpus consists of `training_texts`."""

    paths: list[Path]
    training_texts: list[str]
    text_field: str | None
    encoding: str

    def iterate_passages(self, language: str) -> Iterator[Passage]:
        if not self.paths:
            yield from (Passage(text, is_single_context=True) for text in dict.fromkeys(self.training_texts))
        for path in self.paths:
            passages = read_passages(path, text_field=self.text_field, encoding=self.encoding)
            sample = list(islice(passages, _LANGUAGE_SAMPLE_PASSAGE_COUNT))
            # A small file in a multi-file corpus, such as a licence, may be in any language.
            if len(self.paths) == 1 or len(sample) == _LANGUAGE_SAMPLE_PASSAGE_COUNT:
                check_language((passage.text for passage in sample), language, str(path))
            yield from chain(sample, passages)

    def compute_digest(self, language: str) -> str | None:
        """Hash the files and options. Return None without files, or for a pipe, which cannot be reread."""
        if not self.paths or not all(str(path) != "-" and path.is_file() for path in self.paths):
            return None
        options = (repository.FORMAT_VERSION, language, self.text_field, self.encoding)
        digest = hashlib.sha256(repr(options).encode())
        for path in self.paths:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


class TrainingInput(NamedTuple):
    """Validated input. Training fills in the corpus size and hyperparameters of `header`."""

    header: JaistModelHeader
    words: list[TrainingWord]
    raw_corpus: RawCorpus
    encode_states: StateEncoder | None


def read_training_input(request: TrainingRequest) -> TrainingInput:
    """Read and validate the training data and load the language model, without a database."""
    if request.model and not request.use_model:
        raise InputError(f"--model is {request.model!r}, but --no-model is set. Omit one of them.")
    instances = list(read_instances(request.training_paths, request.encoding))
    texts = [instance.text for instance in instances]
    sample_texts = texts[:: len(texts) // SAMPLE_TEXT_COUNT + 1]
    language = resolve_language(sample_texts, request.language, ", ".join(map(str, request.training_paths)))
    corpus_files = _find_corpus_files(request.corpus_paths, request.encoding)
    raw_corpus = RawCorpus(corpus_files, texts, request.text_field, request.encoding)
    inventory = read_inventory(request.inventory, request.encoding) if request.inventory else []
    words = build_training_words(group_by_word(instances), _read_gold_key(request), inventory, language)
    encoder_name = _select_model(request, language)
    encode_states = load_state_encoder(encoder_name) if encoder_name else None
    header = JaistModelHeader(
        language, corpus_digest=raw_corpus.compute_digest(language), encoder_name=encoder_name
    )
    return TrainingInput(header, words, raw_corpus, encode_states)


def _select_model(request: TrainingRequest, language: str) -> str | None:
    if request.model:
        return resolve_model_name(request.model)
    return select_default_model(language) if request.use_model else None


def _find_corpus_files(paths: list[Path], encoding: str) -> list[Path]:
    files, skipped_files = find_files(paths, encoding)
    for path, reason in skipped_files:
        logger.warning("Skipped %s: %s.", path, reason)
    if paths and not files:
        raise InputError(
            f"Found no text in --corpus {', '.join(map(str, paths))}. Specify non-empty text files."
        )
    return files


def _read_gold_key(request: TrainingRequest) -> Key:
    if request.gold is None:
        return read_instance_senses(request.training_paths, request.encoding)
    return request.gold if isinstance(request.gold, Mapping) else read_gold(request.gold, request.encoding)


def train_and_publish_model(writer: Writer, training_input: TrainingInput) -> None:
    """Write a new model version, and replace the graph's model with it only when it is complete."""
    header = training_input.header
    metadata = read_metadata(writer)
    check_not_dropping(metadata)
    repository.delete_stale_versions(writer)
    corpus_blobs = _build_corpus_blobs(writer, header, training_input.raw_corpus)
    if (
        metadata.state is None
    ):  # Create the graph first, so that `drop` finds the nodes of an interrupted run.
        metadata.state = "ready"
        metadata.language = header.language
        writer.run_transaction(metadata.build_update_statement())
    for blob_name, data in corpus_blobs.items():
        repository.add_blob(writer, header, blob_name, data)
    corpus_model = from_bytes(CorpusModel, corpus_blobs[CORPUS_MODEL_BLOB])
    embeddings = from_bytes(WordEmbeddings, corpus_blobs[EMBEDDINGS_BLOB])
    _train_words(writer, training_input, corpus_model, embeddings)
    repository.publish_model(writer, header)
    repository.delete_stale_versions(writer)


def _build_corpus_blobs(writer: Writer, header: JaistModelHeader, raw_corpus: RawCorpus) -> dict[str, bytes]:
    """Return the serialised corpus model and embeddings, reusing the stored ones if the digest matches."""
    previous_header = repository.find_model(writer)
    if previous_header and header.corpus_digest and previous_header.corpus_digest == header.corpus_digest:
        logger.info("The corpus has not changed, so its embeddings and topics are reused.")
        header.corpus_token_count = previous_header.corpus_token_count
        return repository.read_blobs(writer, previous_header, [CORPUS_MODEL_BLOB, EMBEDDINGS_BLOB])
    with track_progress("Tokenising the corpus"):
        documents = read_documents(raw_corpus.iterate_passages(header.language), header.language)
    header.corpus_token_count = len(documents.type_ids)
    if not header.corpus_token_count:
        raise InputError(
            "The raw corpus has no text. Specify non-empty files with --corpus, or omit the option."
        )
    with track_progress("Learning topics and word vectors"):
        stopwords = get_language(get_dictionary_form_code(header.language)).stopwords
        corpus_model = CorpusModel.from_documents(documents, stopwords)
        return {
            CORPUS_MODEL_BLOB: to_bytes(corpus_model),
            EMBEDDINGS_BLOB: to_bytes(WordEmbeddings.from_documents(documents)),
        }


def _train_words(
    writer: Writer, training_input: TrainingInput, corpus_model: CorpusModel, embeddings: WordEmbeddings
) -> None:
    """Train and store each word's model, and set the header's hyperparameters, which all words share."""
    header, words, _, encode_states = training_input
    gains_by_word = []
    losses_by_word = []
    with track_progress("Training", sum(len(word.instances) for word in words)) as advance_progress:
        for word_id, word in enumerate(words):
            result = train_word(word, corpus_model, embeddings, encode_states)
            stored_word = repository.StoredWord(
                name=word.name,
                word_id=word_id,
                instance_count=len(word.instances),
                new_sense_threshold=result.model.new_sense_threshold,
                most_frequent_sense=word.most_frequent_sense,
            )
            senses = [(sense.dictionary_sense, sense.instance_count) for sense in word.senses]
            repository.add_word(writer, header, stored_word, senses, to_bytes(result.model))
            gains_by_word.append(result.cluster_gains)
            losses_by_word.append(result.calibration_losses)
            advance_progress(len(word.instances))
    header.reliable_cluster_count = select_reliable_cluster_count(gains_by_word)
    header.inverse_temperature = select_inverse_temperature(losses_by_word)


def build_training_report(training_input: TrainingInput, seconds: float) -> JaistTrainingReport:
    header, words = training_input.header, training_input.words
    return JaistTrainingReport(
        language=header.language,
        words=len(words),
        instances=sum(len(word.instances) for word in words),
        senses=sum(len(word.senses) for word in words),
        corpus_tokens=header.corpus_token_count,
        reliable_clusters=header.reliable_cluster_count,
        model=header.encoder_name,
        seconds=seconds,
    )

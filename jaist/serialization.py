"""Trained models as bytes: arrays and JSON under literal keys, which are the stored format."""

from collections.abc import Mapping
from typing import Any

from scipy.sparse import csr_array

from sensegraph.core.schema import RecordSchema, get_stored_value
from sensegraph.jaist.jaist1.corpus_model import CorpusModel
from sensegraph.jaist.jaist2 import SvmClassifier
from sensegraph.jaist.plus.classifier import RidgeTrainingSet
from sensegraph.jaist.plus.embeddings import WordEmbeddings
from sensegraph.jaist.plus.kernels import FeatureMatrix
from sensegraph.jaist.training import WordModel
from sensegraph.utils.serialization import pack_fields, unpack_fields

_SPARSE_COMPONENTS = ("data", "indices", "indptr", "shape")

_CORPUS_MODEL_SCHEMA = RecordSchema(
    CorpusModel,
    {
        "words": "/words",
        "document_words": "/documents",
        "word_topics": "/topics",
        "related_word_sets": "/related",
    },
)
_EMBEDDINGS_SCHEMA = RecordSchema(
    WordEmbeddings, {"words": "/words", "sif_weights": "/rarities", "vectors": "/vectors"}
)
_FEATURES_SCHEMA = RecordSchema(
    FeatureMatrix, {"weights": "/examples/contexts/weights", "hidden_states": "/examples/contexts/states"}
)
_TRAINING_SET_SCHEMA = RecordSchema(
    RidgeTrainingSet,
    {
        "sense_labels": "/examples/senses",
        "targets": "/examples/shares",
        "instance_count": "/examples/tagged",
        "features": "/examples/contexts",
        "excludes_names": "/examples/excludes_names",
    },
    optional_keys={"/examples/excludes_names"},
)
_SVM_SCHEMA = RecordSchema(
    SvmClassifier,
    {
        "feature_names": "/svm/names",
        "genres": "/svm/genres",
        "feature_genre_ids": "/svm/tags",
        "classes": "/svm/classes",
        "weights": "/svm/weights",
        "intercepts": "/svm/intercepts",
    },
)
_WORD_MODEL_SCHEMA = RecordSchema(
    WordModel,
    {
        "sense_labels": "/senses",
        "sense_word_weights": "/bags",
        "new_sense_threshold": "/threshold",
        "svm": "/svm",
        "ridge_training_set": "/examples",
    },
)
_SCHEMAS: dict[type, RecordSchema[Any]] = {
    CorpusModel: _CORPUS_MODEL_SCHEMA,
    WordEmbeddings: _EMBEDDINGS_SCHEMA,
    WordModel: _WORD_MODEL_SCHEMA,
    SvmClassifier: _SVM_SCHEMA,
}
# The keys whose values are records themselves.
_NESTED_SCHEMAS: dict[str, RecordSchema[Any]] = {
    "/svm": _SVM_SCHEMA,
    "/examples": _TRAINING_SET_SCHEMA,
    "/examples/contexts": _FEATURES_SCHEMA,
}


def to_bytes(model: CorpusModel | WordEmbeddings | SvmClassifier | WordModel) -> bytes:
    return pack_fields(**_flatten_record(_SCHEMAS[type(model)], model))


def from_bytes[T: (CorpusModel, WordEmbeddings, SvmClassifier, WordModel)](
    model_type: type[T], data: bytes
) -> T:
    """Deserialise a model of `model_type`. Raises GraphError if `data` lacks a key."""
    return _build_record(_SCHEMAS[model_type], unpack_fields(data))


def _flatten_record(schema: RecordSchema[Any], model: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in schema.to_record(model).items():
        if key in _NESTED_SCHEMAS:
            fields |= _flatten_record(_NESTED_SCHEMAS[key], value)
        elif isinstance(value, csr_array):
            fields |= {f"{key}/{name}": getattr(value, name) for name in _SPARSE_COMPONENTS}
        else:
            fields[key] = value
    return fields


def _build_record(schema: RecordSchema[Any], fields: Mapping[str, Any]) -> Any:
    return schema.from_record({key: _read_field(fields, key) for key in schema.keys.values()})


def _read_field(fields: Mapping[str, Any], key: str) -> Any:
    if key in _NESTED_SCHEMAS:
        return _build_record(_NESTED_SCHEMAS[key], fields)
    if f"{key}/indptr" in fields:
        *arrays, shape = (get_stored_value(fields, f"{key}/{name}") for name in _SPARSE_COMPONENTS)
        return csr_array(tuple(arrays), shape=tuple(shape))
    return fields.get(key)

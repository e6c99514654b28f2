"""The stored forms of the settings and of a word. Whatever they do not list stays out of the file."""

import functools
import json
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.schema import RecordSchema
from sensegraph.core.senses import Annotation, Community, Sense, Word
from sensegraph.cypher.metadata import GraphMetadata

VECTOR_DTYPE = np.dtype("<f2")
#: The settings that determine tokens, word keys and block sizes.
SETTINGS_SCHEMA = RecordSchema(
    functools.partial(GraphMetadata, name=""),
    {
        "language": "language",
        "preset": "preset",
        "context": "context",
        "stopwords": "stopwords",
        "replaces_builtin_stopwords": "replaces_builtin_stopwords",
        "targets": "targets",
        "source_targets": "source_targets",
        "terms": "terms",
        "given_annotations": "given_annotations",
        "method": "method",
        "feature_generation": "feature_generation",
    },
    optional_keys={"preset", "context", "method", "given_annotations"},
)

_ANNOTATION_SCHEMA = RecordSchema(
    Annotation,
    {
        "status": "status",
        "name": "name",
        "definition": "definition",
        "is_approved": "approved",
        "is_refitted": "refitted",
        "pins": "pins",
    },
)
_LENGTH_BYTES = 4
_NO_OCCURRENCES = np.zeros(0, np.int64)


def encode_word(word: Word) -> bytes:
    """Return the length of a JSON document, the document, and the vectors of its senses in order.

    A word without senses is only a context feature, and its record is empty.
    """
    if not word.senses:
        return b""
    senses = [*word.senses, *word.hidden_senses]
    rows = list(map(_encode_sense, senses))
    document = json.dumps([word.key, word.name, word.method, word.model, word.feature_generation, rows])
    vectors = [
        vector.astype(VECTOR_DTYPE).tobytes()
        for sense in senses
        for vector in (sense.community.vector, sense.community.fast_vector)
        if vector is not None
    ]
    return b"".join([len(document).to_bytes(_LENGTH_BYTES), document.encode(), *vectors])


def decode_word(record: memoryview, key: str = "") -> Word:
    """Invert `encode_word`. `key` is used if the record is empty. The vectors are views of `record`."""
    if not record:
        return Word(key, key, 0, None, 0, {}, [])
    document_end = _LENGTH_BYTES + int.from_bytes(record[:_LENGTH_BYTES])
    document = json.loads(str(record[_LENGTH_BYTES:document_end], "ascii"))
    key, name, method, model, feature_generation, rows = document
    senses = _decode_senses(key, rows, np.frombuffer(record[document_end:], VECTOR_DTYPE))
    return Word(
        key=key,
        name=name,
        count=0,
        method=method,
        clustered_revision=0,
        retired_labels={},
        senses=[sense for sense in senses if not sense.is_hidden],
        model=model,
        feature_generation=feature_generation,
        hidden_senses=[sense for sense in senses if sense.is_hidden],
    )


def _encode_sense(sense: Sense) -> list[Any]:
    """A hidden sense keeps only what is needed to leave its occurrences untagged."""
    community, annotation = sense.community, sense.annotation
    if annotation and sense.is_hidden:
        annotation = replace(annotation, name="", definition="")
    return [
        *(sense.label, sense.pos, sense.level, sense.share, sense.is_name, sense.is_encoded),
        community.id,
        sense.parent and sense.parent.community.id,
        [] if sense.is_hidden else community.keywords,
        annotation and _ANNOTATION_SCHEMA.to_record(annotation),
        *(0 if vector is None else vector.size for vector in (community.vector, community.fast_vector)),
    ]


def _decode_senses(key: str, rows: list[list[Any]], values: NDArray[np.float16]) -> list[Sense]:
    senses: dict[int, Sense] = {}
    parent_ids = []
    offset = 0
    for row in rows:
        label, pos, level, share, is_name, is_encoded = row[:6]
        community_id, parent_id, keywords, annotation, vector_size, fast_vector_size = row[6:]
        vector = values[offset : (offset := offset + vector_size)] if vector_size else None
        fast_vector = values[offset : (offset := offset + fast_vector_size)] if fast_vector_size else None
        community = Community(keywords, {}, vector, community_id, fast_vector)
        annotation = annotation and _ANNOTATION_SCHEMA.from_record(annotation)
        senses[community_id] = Sense(
            key, pos, level, share, community, _NO_OCCURRENCES, None, label, is_name, is_encoded, annotation
        )
        parent_ids.append(parent_id)
    for sense, parent_id in zip(senses.values(), parent_ids, strict=True):
        sense.parent = senses.get(parent_id)
    return list(senses.values())

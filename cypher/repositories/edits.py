"""The edit log, and the automatic senses that edits replace."""

from collections.abc import Sequence
from typing import Any, NamedTuple
lazy import hashlib

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.labels import LabelHistory
from sensegraph.core.senses import Community, Sense
from sensegraph.cypher.repositories.generations import build_create_statement
from sensegraph.cypher.repositories.labels import build_history_properties
from sensegraph.cypher.repositories.senses import OCCURRENCE_DTYPE, VECTOR_DTYPE
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement
from sensegraph.utils.serialization import pack_fields, unpack_fields

_VECTOR_NAMES = ("vector", "fast_vector")


class StoredEdit(NamedTuple):
    """`occurrences` are the ids on which the edit is anchored. The field names are stored format."""

    number: int
    key: str
    word: str
    action: str
    description: str
    time: str
    undone: bool
    occurrences: NDArray[np.int64]


class Baseline(NamedTuple):
    """The senses and the ambiguity score that clustering gave a word in `generation`."""

    generation: int
    ambiguity: float
    senses: list[Sense]


def read_edits(store: Store, key: str | None = None) -> list[StoredEdit]:
    """Return the log of the word `key` or of all words, oldest first."""
    rows = store.read_records("edits.read_all" if key is None else "edits.read_by_word", key=key)
    return [
        StoredEdit(**edit | {"occurrences": np.frombuffer(edit["occurrences"], OCCURRENCE_DTYPE)})
        for (edit,) in rows
    ]


def read_last_number(store: Store) -> int:
    return int(store.read_records("edits.read_last_number")[0]["number"])


def read_last_active_edit(store: Store, key: str | None) -> tuple[int, dict[str, str]] | None:
    """Return the number of the newest edit that is not undone, and the names of its words by key."""
    rows = store.read_records("edits.read_last_active", key=key)
    return (rows[0]["number"], dict(sorted(rows[0]["words"]))) if rows else None


def read_edited_keys(store: Store) -> set[str]:
    return set(store.read_records("edits.read_edited_keys")[0]["keys"])


def read_inventories(store: Store, key: str) -> list[bytes]:
    """Return the serialised inventories of a word's two newest active edits, newest first."""
    return [row["inventory"] for row in store.read_records("edits.read_inventories", key=key)]


def read_word_state(store: Store, key: str) -> tuple[int, float]:
    """Return the generation of a word's senses, and its ambiguity score."""
    [(generation, ambiguity)] = store.read_records("edits.read_word_state", key=key)
    return generation, ambiguity or 0.0


def find_unreviewed_word(store: Store, after_key: str | None) -> str | None:
    """Return the name of the next unapproved word by descending ambiguity. The order wraps around."""
    return next(
        (row["name"] for row in store.read_records("edits.find_unreviewed_word", key=after_key)), None
    )


def read_baseline(store: Store, key: str) -> Baseline:
    """Only a word that has been edited has a baseline."""
    fields = unpack_fields(store.read_records("edits.read_baseline", key=key)[0]["data"])
    senses: dict[str, Sense] = {}
    for index, record in enumerate(fields["senses"]):
        vector, fast_vector = (fields.get(f"{name}/{index}") for name in _VECTOR_NAMES)
        senses[record["label"]] = Sense(
            word=key,
            pos=record["pos"],
            level=record["level"],
            share=record["share"],
            community=Community(record["keywords"], record["members"], vector, fast_vector=fast_vector),
            occurrences=fields[f"occurrences/{index}"],
            parent=senses.get(record["parent"]),
            label=record["label"],
            is_name=record["is_name"],
            is_encoded=record["is_encoded"],
        )
    return Baseline(fields["generation"], fields["ambiguity"], list(senses.values()))


def build_baseline_statement(key: str, baseline: Baseline, pending: Baseline | None = None) -> Statement:
    """`pending` replaces `baseline` when its generation is published."""
    return "edits.write_baseline", {
        "key": key,
        "senses": _serialize_baseline(baseline),
        "pending_senses": pending and _serialize_baseline(pending),
        "pending_generation": pending and pending.generation,
    }


def build_log_statement(edit: StoredEdit, inventory: bytes) -> Statement:
    occurrences = edit.occurrences.astype(OCCURRENCE_DTYPE).tobytes()
    return "edits.create", {
        "properties": edit._asdict() | {"occurrences": occurrences, "inventory": inventory}
    }


def build_undo_statement(key: str, number: int) -> Statement:
    return "edits.mark_undone", {"key": key, "number": number}


def build_delete_features_statement(key: str, namespace_prefix: str) -> Statement:
    return "edits.delete_features", {"key": key, "prefix": namespace_prefix}


def build_replace_statements(
    key: str, generation: int, senses: Sequence[Sense], ambiguity: float, history: LabelHistory | None
) -> list[Statement]:
    """Replace the senses of a word within its current `generation`."""
    # Negative community ids are distinct from those of clustering, and need no counter that words share.
    first_id = ~int.from_bytes(hashlib.sha256(key.encode()).digest()[:5]) << 12
    histories = [build_history_properties(history)] if history else []
    return [
        ("edits.delete_senses", {"key": key}),
        ("edits.delete_comparisons", {"key": key}),
        build_create_statement({sense.community: [sense] for sense in senses}, first_id, generation),
        ("edits.update_word", {"key": key, "ambiguity": ambiguity, "histories": histories}),
    ]


def _serialize_baseline(baseline: Baseline) -> bytes:
    records = []
    arrays: dict[str, Any] = {}
    for index, sense in enumerate(sorted(baseline.senses, key=lambda sense: sense.parent is not None)):
        records.append(
            {
                "label": sense.label,
                "parent": sense.parent and sense.parent.label,
                "pos": sense.pos,
                "level": sense.level,
                "share": sense.share,
                "is_name": sense.is_name,
                "is_encoded": sense.is_encoded,
                "keywords": sense.community.keywords,
                "members": sense.community.members,
            }
        )
        arrays[f"occurrences/{index}"] = sense.occurrences.astype(OCCURRENCE_DTYPE)
        for name in _VECTOR_NAMES:
            if (vector := getattr(sense.community, name)) is not None:
                arrays[f"{name}/{index}"] = vector.astype(VECTOR_DTYPE)
    return pack_fields(generation=baseline.generation, ambiguity=baseline.ambiguity, senses=records, **arrays)

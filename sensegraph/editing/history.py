"""The edit log as users see it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sensegraph.cypher.metadata import GraphMetadata, read_metadata
from sensegraph.cypher.repositories.edits import StoredEdit, read_edits
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.store import Store
from sensegraph.utils.progress import logger
lazy from sensegraph.editing.snippets import read_snippets

type EditStatus = Literal["active", "undone", "orphaned", "suspended"]

_MAX_LISTED_WORD_COUNT = 10
_STATUS_CAUSES = {
    "orphaned": "their occurrences are no longer in the corpus",
    "suspended": "their words have no senses, or only link communities",
}


@dataclass
class EditRecord:
    """One edit of one word. The edits that a command made to several words share a `number`.

    `status` is "orphaned" if all of the edit's occurrences are gone, and "suspended" while the word has no
    senses to which it applies. `time` is in ISO 8601 format.
    """

    number: int
    word: str
    action: str
    description: str
    time: str
    status: EditStatus


def read_history(store: Store, metadata: GraphMetadata, key: str | None = None) -> list[EditRecord]:
    """Return the edits of the word `key` or of all words, oldest first."""
    edits = read_edits(store, key)
    if not edits:
        return []
    words = read_senses(store, {edit.key for edit in edits if not edit.undone}, ["occurrences"])
    sampled_ids = {
        word.key: np.concatenate([sense.occurrences for sense in senses])
        for word in words.values()
        if (senses := word.senses + word.hidden_senses)
    }

    def get_status(edit: StoredEdit) -> EditStatus:
        if edit.undone:
            return "undone"
        # The stored samples have only live occurrences, which saves reading the text.
        if len(edit.occurrences) and not np.isin(edit.occurrences, sampled_ids.get(edit.key, ())).any():
            snippets = read_snippets(store, metadata, edit.occurrences)
            if edit.key not in snippets.list_word_keys(metadata):
                return "orphaned"
        return "active" if edit.key in sampled_ids and words[edit.key].method != "links" else "suspended"

    return [
        EditRecord(edit.number, edit.word, edit.action, edit.description, edit.time, get_status(edit))
        for edit in edits
    ]


def warn_of_inactive_edits(store: Store) -> None:
    records = read_history(store, read_metadata(store))
    for status, cause in _STATUS_CAUSES.items():
        if words := list(dict.fromkeys(record.word for record in records if record.status == status)):
            names = ", ".join(words[:_MAX_LISTED_WORD_COUNT]) + "…" * (len(words) > _MAX_LISTED_WORD_COUNT)
            logger.warning(
                "Edits of %s are %s: %s. They are kept, and `sensegraph edit history` lists them.",
                names,
                status,
                cause,
            )

"""Edits of stored words. Each command's log entries and senses are written in one transaction."""

import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.labels import RetiredLabel, parse_label
from sensegraph.core.senses import Word
from sensegraph.cypher.metadata import read_metadata, require_counts
from sensegraph.cypher.repositories import edits
from sensegraph.cypher.repositories.senses import read_senses, require_senses
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement, Writer, open_writer
from sensegraph.editing.words import EditedWord, read_edited_word
from sensegraph.entries.details import refresh_entries
from sensegraph.errors import InputError, UnknownWordError
from sensegraph.graph.lookup import find_labelled_word, find_word
lazy from sensegraph.graph.migration import migrate_graph

# Longer than the slowest edit, which encodes a word and searches the corpus.
_LOCK_TIMEOUT_SECONDS = 60


class WordEdit:
    """An uncommitted edit of one word. `editor` changes its inventory."""

    def __init__(self, word: EditedWord, logged_inventory: bytes | None) -> None:
        self.word = word
        self.inventory = word.restore_inventory(logged_inventory)
        self.editor = word.create_editor(self.inventory)
        self.description = ""
        self.anchor_ids: NDArray[np.int64] = np.zeros(0, np.int64)

    def describe_edit(self, description: str, labels: list[str]) -> None:
        """Anchor the edit on the occurrences of the coarse `labels`."""
        self.description = description
        self.anchor_ids = self.inventory.ids[self.inventory.build_sense_mask(labels)]

    def resolve_label(self, label: str, accepts_discarded: bool = False) -> str:
        """Return `label` if it is a current coarse label. Otherwise raise an error that gives the reason."""
        inventory, word = self.inventory, self.word.word
        if label in inventory.parents:
            raise InputError(
                f"{label} is a fine sense, and edits apply to coarse ones. Edit {inventory.parents[label]}, "
                "or move the fine sense's occurrences with --to new."
            )
        if label in inventory.senses:
            if inventory.senses[label].status == "discarded" and not accepts_discarded:
                raise InputError(f"{label} was discarded. `sensegraph edit undo` restores it.")
            return label
        if label in word.retired_labels:
            raise UnknownWordError(RetiredLabel(label, word.retired_labels[label]).describe_successors())
        labels = ", ".join(inventory.list_labels("automatic", "edited"))
        raise UnknownWordError(f"{word.name!r} has no sense {label!r}. Its senses are: {labels}.")


class EditSession:
    """The edits of one command, made under the graph's write lock."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.metadata = require_counts(writer)
        self.edits: dict[str, WordEdit] = {}

    def open_word(self, key: str) -> WordEdit:
        if key not in self.edits:
            word, inventories = read_edited_word(self.writer, self.metadata, key)
            self.edits[key] = WordEdit(word, next(iter(inventories), None))
        return self.edits[key]

    def open_label(self, text: str) -> tuple[WordEdit, str]:
        """Return the edit of the word that has the label `text`, and the label in its stored spelling."""
        label = text.strip().lower()
        if (parts := parse_label(label)) is None:
            raise InputError(
                f"{text!r} is not a label, such as bank.n.1. `sensegraph senses WORD` lists them."
            )
        # The label of a candidate is neither current nor retired, so only its prefix identifies the word.
        for query in (parts.prefix.replace("_", " "), parts.prefix):
            with suppress(UnknownWordError):
                word = find_word(self.writer, self.metadata, query, [])
                if any(sense.label == label for sense in word.senses + word.hidden_senses):
                    return self.open_word(word.key), label
        if (owner := find_labelled_word(self.writer, self.metadata, label, [])) is None:
            raise UnknownWordError(f"Graph {self.metadata.name!r} has no sense {text!r}.")
        return self.open_word(owner.key), label

    def commit_edits(self, action: str) -> None:
        number = edits.read_last_number(self.writer) + 1
        timestamp = datetime.now(UTC).isoformat(timespec="seconds")
        statements: list[Statement] = []
        for key, edit in self.edits.items():
            statements += edit.word.build_statements(edit.inventory)
            anchor_ids = edit.anchor_ids[edit.anchor_ids >= 0]
            name = edit.word.word.name
            record = edits.StoredEdit(
                number, key, name, action, edit.description, timestamp, False, anchor_ids
            )
            statements.append(edits.build_log_statement(record, edit.inventory.to_bytes()))
        self._publish_senses(statements)

    def refresh_details(self, words: Iterable[Word]) -> None:
        """As after clustering, only the words of a language model have stored details."""
        if model_keys := [word.key for word in words if word.model]:
            refresh_entries(self.writer, self.metadata, model_keys)

    def undo_last_edit(self, key: str | None) -> dict[str, str]:
        """Undo the newest edit of the word `key`, or of any words. Returns their names by key."""
        if (last_edit := edits.read_last_active_edit(self.writer, key)) is None:
            subject = repr(key) if key else f"Graph {self.metadata.name!r}"
            raise InputError(f"{subject} has no edit to undo. `sensegraph edit history` lists the edits.")
        number, names = last_edit
        statements = [edits.build_undo_statement(word_key, number) for word_key in names]
        for word in read_senses(self.writer, names, []).values():
            if (word.senses or word.hidden_senses) and word.method != "links":  # Otherwise it is suspended.
                edited_word, (_, *older) = read_edited_word(self.writer, self.metadata, word.key)
                statements += edited_word.build_statements(
                    edited_word.restore_inventory(older[0]) if older else None
                )
        self._publish_senses(statements)
        return names

    def _publish_senses(self, statements: list[Statement]) -> None:
        self.metadata.publication = uuid.uuid4().hex
        self.metadata.pending_signature = None  # The senses of an interrupted `cluster` lack this edit.
        self.writer.run_transaction(*statements, self.metadata.build_update_statement())


@contextmanager
def open_edit_session(store: Store) -> Iterator[EditSession]:
    """Wait for another edit to finish, but raise GraphError during a load or a clustering."""
    require_senses(store)
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS

    def should_wait() -> bool:
        metadata = read_metadata(store)
        is_busy = metadata.pending_signature or metadata.is_staging or metadata.state != "ready"
        return not is_busy and time.monotonic() < deadline

    with open_writer(store, should_wait) as writer:
        migrate_graph(writer)
        yield EditSession(writer)

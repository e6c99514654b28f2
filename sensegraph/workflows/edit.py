"""Public functions that edit senses. Each edit is one transaction, and returns the word's new entry."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

lazy import neo4j

from sensegraph.core.entries import Entry
from sensegraph.core.occurrences import parse_occurrence_id
from sensegraph.cypher.metadata import GraphMetadata, require_graph
from sensegraph.cypher.repositories.edits import read_edits
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.store import Store, open_store
from sensegraph.editing.history import EditRecord, read_history
from sensegraph.errors import InputError, UnknownWordError
from sensegraph.graph.lookup import find_word, fold_form, split_word_query, warn_if_stale
from sensegraph.utils.files import PathLike
from sensegraph.utils.notebook import TableRows
lazy from sensegraph.editing import actions
lazy from sensegraph.editing.corrections_table import Correction, read_corrections
lazy from sensegraph.editing.session import EditSession, open_edit_session
lazy from sensegraph.entries.building import build_entry
lazy from sensegraph.entries.details import add_details

_EXAMPLE_COUNT = 3


def edit_rename(
    label: str, name: str, *, graph: str = "default", driver: neo4j.Driver | None = None
) -> Entry:
    """Give a sense a name, which replaces the one made from its keywords.

    Args:
        label: the label of a coarse sense, such as "bank.n.1".
        name: the new name. An empty one restores the automatic name.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    return _run_edit(graph, driver, "rename", lambda session: actions.rename_sense(session, label, name))


def edit_define(
    label: str, text: str, *, graph: str = "default", driver: neo4j.Driver | None = None
) -> Entry:
    """Give a sense a definition.

    Args:
        label: the label of a coarse sense, such as "bank.n.1".
        text: the definition. An empty one removes it.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    return _run_edit(graph, driver, "define", lambda session: actions.define_sense(session, label, text))


def edit_merge(labels: Iterable[str], *, graph: str = "default", driver: neo4j.Driver | None = None) -> Entry:
    """Merge senses into one with a new label. It has the first name and definition that they had.

    Args:
        labels: two or more coarse labels of one word and part of speech.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    return _run_edit(graph, driver, "merge", lambda session: actions.merge_senses(session, _to_list(labels)))


def edit_discard(label: str, *, graph: str = "default", driver: neo4j.Driver | None = None) -> Entry:
    """Remove a sense from its entry. Its occurrences, and new ones like them, are no longer tagged.

    Args:
        label: the label of a coarse sense, such as "bank.n.1".
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    return _run_edit(graph, driver, "discard", lambda session: actions.discard_sense(session, label))


def edit_approve(
    words: str | Iterable[str], *, graph: str = "default", driver: neo4j.Driver | None = None
) -> Entry:
    """Fix the inventories of words, so that `cluster` only assigns text to them. Returns the first entry.

    Args:
        words: a word, or several.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    if not (queries := _to_list(words)):
        raise InputError("There is no word to approve. Specify at least one.")

    def approve_words(session: EditSession) -> None:
        for query in queries:
            actions.approve_word(session, find_word(session.writer, session.metadata, query, []).key)

    return _run_edit(graph, driver, "approve", approve_words)


def edit_split(
    label: str, into: int = 2, *, graph: str = "default", driver: neo4j.Driver | None = None
) -> Entry:
    """Divide a sense's occurrences among new senses, by the similarity of their contexts.

    Args:
        label: the label of a coarse sense, such as "bank.n.1".
        into: the number of new senses.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    return _run_edit(graph, driver, "split", lambda session: actions.split_sense(session, label, into))


def edit_add(
    word: str,
    name: str,
    examples: str | Iterable[str],
    *,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> Entry:
    """Add a sense, which collects the corpus occurrences that resemble its examples.

    Args:
        word: a word. A suffix, as in "book.v", overrides the part of speech that it has in the examples.
        name: the name of the sense.
        examples: sentences that use the word in this sense. One to three suffice.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """

    def add_sense(session: EditSession) -> None:
        key = find_word(session.writer, session.metadata, word, []).key
        actions.add_sense(session, key, split_word_query(word)[1], name, _to_list(examples))

    return _run_edit(graph, driver, "add", add_sense)


def edit_move(
    occurrences: str | int | Iterable[str | int],
    to: str,
    *,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> Entry:
    """Assign occurrences to a sense for good. Similar occurrences move with them.

    Args:
        occurrences: ids from the column `occurrence` of a concordance.
        to: the label or name of a sense of their word, or "new" for a new sense.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    corrections = [Correction(parse_occurrence_id(value), to) for value in _to_list(occurrences)]
    if not corrections:
        raise InputError("There is no occurrence to move. Specify at least one id.")
    return _run_edit(graph, driver, "move", lambda session: actions.move_occurrences(session, corrections))


def edit_import(
    path: PathLike, *, encoding: str = "utf-8", graph: str = "default", driver: neo4j.Driver | None = None
) -> Entry:
    """Move the occurrences in a table, as one edit. Returns the entry of the first word in the corpus.

    Args:
        path: a table with the columns `occurrence` and `sense`. A row with an empty sense is skipped.
        encoding: the encoding of the file.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    corrections = read_corrections(path, encoding)
    return _run_edit(graph, driver, "import", lambda session: actions.move_occurrences(session, corrections))


def edit_undo(
    word: str | None = None, *, graph: str = "default", driver: neo4j.Driver | None = None
) -> Entry:
    """Undo the newest edit that is not undone.

    Args:
        word: undo the newest edit of this word, instead of the graph's.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store, open_edit_session(store) as session:
        names = session.undo_last_edit(_find_logged_key(store, session.metadata, word))
        return _read_edited_entry(session, names)


def edit_history(
    word: str | None = None, *, graph: str = "default", driver: neo4j.Driver | None = None
) -> TableRows[EditRecord]:
    """List the edits, oldest first, with the undone ones and those whose occurrences are gone.

    Args:
        word: list only the edits of this word.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store:
        metadata = require_graph(store)
        return TableRows(read_history(store, metadata, _find_logged_key(store, metadata, word)))


def _run_edit(
    graph: str, driver: neo4j.Driver | None, action: str, apply_edit: Callable[[EditSession], None]
) -> Entry:
    with open_store(graph, driver) as store, open_edit_session(store) as session:
        apply_edit(session)
        session.commit_edits(action)
        return _read_edited_entry(session, {key: edit.word.word.name for key, edit in session.edits.items()})


def _read_edited_entry(session: EditSession, names: Mapping[str, str]) -> Entry:
    """Refresh the details of the edited words, whose `names` are given by key. Returns the first entry."""
    writer, metadata = session.writer, session.metadata
    words = read_senses(writer, names, ["keywords", "occurrences"])
    session.refresh_details(words.values())
    key, name = next(iter(names.items()))
    if word := words.get(key):
        is_stale = warn_if_stale([word], metadata)
        entry = build_entry(word, "coarse", is_stale, {})
        add_details(writer, metadata, entry, word, _EXAMPLE_COUNT)
        return entry
    return Entry(word=name, count=0, method=None, level="coarse", stale=False, senses=[])


def _find_logged_key(store: Store, metadata: GraphMetadata, query: str | None) -> str | None:
    """Return the key of the word `query`, even if only the log still has it."""
    if query is None:
        return None
    try:
        return find_word(store, metadata, query, []).key
    except UnknownWordError:
        form = fold_form(split_word_query(query)[0], metadata)
        if keys := [edit.key for edit in read_edits(store) if fold_form(edit.word, metadata) == form]:
            return keys[0]
        raise


def _to_list(values: object) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]

"""The routes of the editor. Each write makes one edit, and returns a status message."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden
from werkzeug.utils import secure_filename

from sensegraph.core.occurrences import parse_occurrence_id
from sensegraph.editing import actions
from sensegraph.editing.corrections_table import Correction
from sensegraph.editing.review import find_next_unreviewed_word
from sensegraph.editing.session import EditSession, open_edit_session
from sensegraph.errors import InputError, SensegraphError
from sensegraph.explorer.access import check_edit_request, get_edit_access
from sensegraph.explorer.formatting import format_count
from sensegraph.explorer.request_context import build_word_url, get_connection, get_store
from sensegraph.workflows.edit import edit_add, edit_approve, edit_history, edit_import, edit_undo
lazy from sensegraph.workflows.build import cluster

_MAX_UPLOAD_BYTES = 100 << 20

editing = Blueprint("editing", __name__)


@contextmanager
def _open_edit(action: str) -> Iterator[EditSession]:
    """Commit an edit. The public functions would also read examples, which takes a third of their time."""
    with open_edit_session(get_store()) as session:
        yield session
        session.commit_edits(action)
        session.refresh_details(edit.word.word for edit in session.edits.values())


def _render_status(message: str) -> str:
    return render_template("edit_status.html", message=message)


@editing.before_request
def _authorize_writes() -> None:
    if request.method not in ("GET", "HEAD"):
        check_edit_request()


@editing.get("/login/<code>")
def redeem_login_code(code: str) -> ResponseReturnValue:
    if (access := get_edit_access()) is None or not access.redeem_login_code(code):
        raise Forbidden("This link works only once. Open the link that `sensegraph explore --edit` printed.")
    return redirect(url_for("pages.show_overview", _anchor=f"token={access.token}"))


@editing.post("/edit/token")
def check_token() -> ResponseReturnValue:
    return "", 204


@editing.get("/next")
def redirect_to_next_word() -> ResponseReturnValue:
    word = find_next_unreviewed_word(get_store(), request.args.get("after"))
    return redirect(build_word_url(word) if word else url_for("glossary.show_glossary"))


@editing.get("/history")
def show_history() -> str:
    records = edit_history(request.args["word"], **get_connection())
    return render_template("history.html", records=records[::-1])


@editing.post("/edit/rename")
def rename_sense() -> str:
    with _open_edit("rename") as session:
        actions.rename_sense(session, request.args["label"], request.values["text"])
    return _render_status(f"Saved the name of {request.args['label']}.")


@editing.post("/edit/define")
def define_sense() -> str:
    with _open_edit("define") as session:
        actions.define_sense(session, request.args["label"], request.form["text"])
    return _render_status(f"Saved the definition of {request.args['label']}.")


@editing.post("/edit/merge")
def merge_senses() -> str:
    """A sense of another part of speech usually holds tagging errors. Its lines are moved instead."""
    labels = [request.args["label"], *request.form.getlist("label")]
    with _open_edit("merge") as session:
        edit, target = session.open_label(labels[0])
        inventory = edit.inventory
        pos = inventory.senses[edit.resolve_label(target)].pos
        moved_labels = [label for label in labels if inventory.senses[edit.resolve_label(label)].pos != pos]
        if moved_labels:
            ids = inventory.ids[inventory.build_sense_mask(moved_labels) & (inventory.ids >= 0)].tolist()
            actions.move_occurrences(session, [Correction(occurrence_id, target) for occurrence_id in ids])
        if not moved_labels or len(labels) - len(moved_labels) > 1:
            actions.merge_senses(session, [label for label in labels if label not in moved_labels])
    return _render_status(f"Merged {len(labels)} senses.")


@editing.post("/edit/split")
def split_sense() -> str:
    if (part_count := request.form.get("into", type=int)) is None:
        raise InputError(f"The number of senses is {request.form.get('into')!r}. Specify an integer.")
    with _open_edit("split") as session:
        actions.split_sense(session, request.args["label"], part_count)
    return _render_status(f"Split {request.args['label']} into {part_count} senses.")


@editing.post("/edit/discard")
def discard_sense() -> str:
    with _open_edit("discard") as session:
        actions.discard_sense(session, request.args["label"])
    return _render_status(f"Discarded {request.args['label']}. Undo restores it.")


@editing.post("/edit/move")
def move_lines() -> str:
    occurrences, target = request.form.getlist("occurrence"), request.args["to"]
    if not occurrences:
        raise InputError("There is no line to move. Select at least one.")
    with _open_edit("move") as session:
        actions.move_occurrences(
            session, [Correction(parse_occurrence_id(value), target) for value in occurrences]
        )
    target_name = "a new sense" if target == "new" else target
    return _render_status(f"Assigned {format_count(len(occurrences), 'line')} to {target_name}.")


@editing.post("/edit/add")
def add_sense() -> str:
    examples = [text for text in request.form.getlist("example") if text.strip()]
    edit_add(request.args["word"], request.form["name"], examples, **get_connection())
    return _render_status(f"Added the sense “{request.form['name']}”.")


@editing.post("/edit/approve")
def approve_word() -> str:
    return _render_status(f"Approved {edit_approve(request.args['word'], **get_connection()).word}.")


@editing.post("/edit/undo")
def undo_edit() -> str:
    entry = edit_undo(request.args["word"], **get_connection())
    return _render_status(f"Undid the last edit of {entry.word}.")


@editing.post("/edit/import")
def import_corrections() -> str:
    request.max_content_length = _MAX_UPLOAD_BYTES
    upload = request.files["file"]
    with tempfile.TemporaryDirectory() as directory:
        # The suffixes select the reader. `secure_filename` can reduce a stem to nothing.
        path = Path(
            directory, secure_filename("upload" + "".join(Path(upload.filename or "").suffixes[-2:]))[:99]
        )
        upload.save(path)
        try:
            edit_import(path, **get_connection())
        except SensegraphError as error:
            raise InputError(str(error).replace(str(path), upload.filename or "The file")) from error
    return _render_status(f"Imported {upload.filename}.")


@editing.post("/edit/encode")
def encode_word() -> str:
    cluster(words=[request.args["word"]], **get_connection())
    return _render_status(f"Found the senses of {request.args['word']}.")

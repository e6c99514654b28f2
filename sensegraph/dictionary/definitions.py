"""Fills in the definitions of senses from their confident matches."""

from collections import defaultdict
from collections.abc import Sequence

from sensegraph.cypher.store import Store
from sensegraph.dictionary.matches import Match
from sensegraph.editing import actions
from sensegraph.editing.session import EditSession, open_edit_session
from sensegraph.graph.lookup import find_labelled_word
from sensegraph.utils.progress import track_progress


def fill_definitions(store: Store, matches: Sequence[Match], credit: str) -> None:
    """Define the confident `matches` whose senses have no definition, in one edit, and set `defined`."""
    if not (confident_matches := [match for match in matches if match.confident and match.definition]):
        return
    with open_edit_session(store) as session:
        matches_by_key = _group_undefined_matches(session, confident_matches)
        if not matches_by_key:
            return
        with track_progress("Defining senses", len(matches_by_key)) as advance_progress:
            for key, word_matches in matches_by_key.items():
                definitions = {match.label: f"{match.definition} ({credit})" for match in word_matches}
                actions.define_senses(session, key, definitions)
                advance_progress(1)
            session.commit_edits("define")
            session.refresh_details(edit.word.word for edit in session.edits.values())
    for word_matches in matches_by_key.values():
        for match in word_matches:
            match.defined = True


def _group_undefined_matches(session: EditSession, matches: list[Match]) -> dict[str, list[Match]]:
    """Group by word key. The senses are read again under the lock, since an edit may have intervened."""
    matches_by_key = defaultdict(list)
    for match in matches:
        word = find_labelled_word(session.writer, session.metadata, match.label, [])
        sense = next((sense for sense in word.senses if sense.label == match.label), None) if word else None
        if sense and not (sense.annotation and sense.annotation.definition):
            matches_by_key[sense.word].append(match)
    return matches_by_key

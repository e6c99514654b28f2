"""The edits as users request them: validation, reading the corpus, and the description for the log."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.ambiguity import find_dominant_pos
from sensegraph.analysis.senses.corrections import rank_by_similarity
from sensegraph.core.occurrences import format_occurrence_id
from sensegraph.editing.corrections_table import Correction
from sensegraph.editing.inventory import Pin
from sensegraph.editing.session import EditSession, WordEdit
from sensegraph.editing.snippets import Snippets, read_snippets, scan_word, tokenize_examples
from sensegraph.errors import InputError, UnknownWordError
from sensegraph.loader.counting.lexemes import build_lexeme_mask
from sensegraph.loader.storage.passage_table import hash_contexts

#: As the target of a move, it creates a sense.
NEW_TARGET = "new"

# Of the occurrences that one edit moves to a sense, at most this many are encoded and join its sample.
_MAX_SAMPLED_MOVE_COUNT = 100
_ON_DEMAND_SAMPLE_SIZE = 200
# Adding a sense compares the cheap embeddings of this many occurrences, and encodes the most similar ones.
_SEARCHED_COUNT = 4000
_ENCODED_MATCH_COUNT = 100


def rename_sense(session: EditSession, label: str, name: str) -> None:
    edit, label = session.open_label(label)
    name = _clean_text(name)
    edit.editor.rename_sense(edit.resolve_label(label), name)
    edit.describe_edit(f"{label}: {name}", [label])


def define_sense(session: EditSession, label: str, text: str) -> None:
    edit, label = session.open_label(label)
    text = _clean_text(text)
    edit.editor.define_sense(edit.resolve_label(label), text)
    edit.describe_edit(f"{label}: {text}", [label])


def define_senses(session: EditSession, key: str, definitions: Mapping[str, str]) -> None:
    """Define several senses of the word `key`. `definitions` has their current labels as keys."""
    edit = session.open_word(key)
    texts = {edit.resolve_label(label): _clean_text(text) for label, text in definitions.items()}
    for label, text in texts.items():
        edit.editor.define_sense(label, text)
    edit.describe_edit("; ".join(f"{label}: {text}" for label, text in texts.items()), list(texts))


def discard_sense(session: EditSession, label: str) -> None:
    edit, label = session.open_label(label)
    edit.editor.discard_sense(edit.resolve_label(label))
    edit.describe_edit(label, [label])


def approve_word(session: EditSession, key: str) -> None:
    edit = session.open_word(key)
    edit.editor.approve_senses()
    labels = edit.inventory.list_labels("edited")
    edit.describe_edit(", ".join(labels), labels)


def merge_senses(session: EditSession, labels: Sequence[str]) -> None:
    distinct_labels = list(dict.fromkeys(session.open_label(label)[1] for label in labels))
    if len(distinct_labels) < 2 or len(session.edits) > 1:
        raise InputError(f"Cannot merge {list(labels)}. Specify two or more different labels of one word.")
    [edit] = session.edits.values()
    merged_label = edit.editor.merge_senses(list(map(edit.resolve_label, distinct_labels)))
    edit.describe_edit(f"{', '.join(distinct_labels)} → {merged_label}", [merged_label])


def split_sense(session: EditSession, label: str, part_count: int) -> None:
    edit, label = session.open_label(label)
    _encode_lexeme(edit, edit.inventory.senses[edit.resolve_label(label)].pos)
    part_labels = edit.editor.split_sense(label, part_count)
    edit.describe_edit(f"{label} → {', '.join(part_labels)}", part_labels)


def add_sense(session: EditSession, key: str, pos: str, name: str, examples: Sequence[str]) -> None:
    """Without `pos`, the sense has the part of speech of the word in most of `examples`."""
    name, texts = _clean_text(name), list(dict.fromkeys(map(_clean_text, examples)))
    if not name or not texts:
        raise InputError(
            "A new sense needs --name, and at least one --example: a sentence that uses the word."
        )
    edit = session.open_word(key)
    snippets = tokenize_examples(texts, session.metadata, key)
    pos = pos or _select_pos(edit, snippets)
    _encode_lexeme(edit, pos)
    inventory = edit.inventory
    inventory.examples.update(zip(snippets.ids.tolist(), texts, strict=True))
    edit.word.features.add_snippets(snippets)
    match_ids = _search_corpus(edit, pos, snippets)
    edit.editor.add_occurrences(match_ids, pos)
    label = edit.editor.create_sense(pos, name)
    edit.editor.move_occurrences(_create_pins(snippets, [label] * len(texts)))
    # The matches are a biased sample, so only those of the new sense are kept.
    inventory.select_rows(inventory.build_sense_mask([label]) | ~np.isin(inventory.ids, match_ids))
    edit.describe_edit(f"{label}: {name}", [label])


def move_occurrences(session: EditSession, corrections: Sequence[Correction]) -> None:
    """Pin each occurrence to its sense. The occurrences may belong to several words."""
    corrections_by_id = {correction.occurrence_id: correction for correction in corrections}
    snippets = read_snippets(session.writer, session.metadata, np.array(list(corrections_by_id), np.int64))
    keys = np.array(snippets.list_word_keys(session.metadata), object)
    word_ids = {key for key, word_key in zip(snippets.ids.tolist(), keys, strict=True) if word_key}
    for occurrence_id, _, location in corrections:
        if occurrence_id not in word_ids:
            raise InputError(
                f"{location}{format_occurrence_id(occurrence_id)} is not an occurrence of a word in graph "
                f"{session.metadata.name!r}. Its text may have been removed. `sensegraph concordance WORD` "
                "lists the current ids."
            )
    for key in dict.fromkeys(keys):
        word_snippets = snippets.select_rows(keys == key)
        word_corrections = [corrections_by_id[occurrence_id] for occurrence_id in word_snippets.ids.tolist()]
        _move_within_word(session.open_word(key), word_snippets, word_corrections)


def _move_within_word(edit: WordEdit, snippets: Snippets, corrections: list[Correction]) -> None:
    rows_by_target = defaultdict(list)
    for row, correction in enumerate(corrections):
        rows_by_target[_resolve_target(edit, correction)].append(row)
    labels = np.zeros(len(corrections), object)
    is_sampled = np.zeros(len(corrections), bool)
    for target, rows in rows_by_target.items():
        if target == NEW_TARGET:
            mask = np.isin(np.arange(len(labels)), rows)
            target = edit.editor.create_sense(_select_pos(edit, snippets.select_rows(mask)))
        _encode_lexeme(edit, edit.inventory.senses[target].pos)
        labels[rows] = target
        is_sampled[rows[:: -(-len(rows) // _MAX_SAMPLED_MOVE_COUNT)]] = True
    edit.word.features.add_snippets(snippets.select_rows(is_sampled))
    edit.editor.move_occurrences(_create_pins(snippets, labels.tolist()), snippets.ids[is_sampled])
    edit.description = ", ".join(
        f"{count} {'line' if count == 1 else 'lines'} → {label}" for label, count in Counter(labels).items()
    )
    edit.anchor_ids = snippets.ids


def _resolve_target(edit: WordEdit, correction: Correction) -> str:
    """Return a coarse label or NEW_TARGET. A fine label stands for its parent."""
    text = correction.sense.strip().lower()
    senses = edit.inventory.senses
    named_labels = [label for label, state in senses.items() if state.name and state.name.lower() == text]
    if text not in senses and len(named_labels) == 1:
        return named_labels[0]
    if text == NEW_TARGET:
        return text
    try:
        return edit.resolve_label(edit.inventory.parents.get(text, text), accepts_discarded=True)
    except UnknownWordError as error:
        occurrence = format_occurrence_id(correction.occurrence_id)
        raise UnknownWordError(f"{correction.location}Cannot move {occurrence}. {error}") from None


def _create_pins(snippets: Snippets, labels: list[str]) -> dict[int, Pin]:
    pins = map(Pin, labels, hash_contexts(snippets.block, snippets.token_indices), strict=True)
    return dict(zip(snippets.ids.tolist(), pins, strict=True))


def _select_pos(edit: WordEdit, snippets: Snippets) -> str:
    """Return the most frequent part of speech of `snippets` that has senses, or else the dominant one."""
    known_pos = {state.pos for state in edit.inventory.senses.values()}
    counts = Counter(filter(known_pos.__contains__, snippets.block.tokens.pos[snippets.type_ids].tolist()))
    return counts.most_common(1)[0][0] if counts else find_dominant_pos(edit.word.word.senses)


def _scan_lexeme(edit: WordEdit, pos: str, max_count: int) -> Snippets:
    """Return occurrences of the lexeme `pos` that are not in the sample."""
    word = edit.word
    snippets = scan_word(word.store, word.metadata, word.word.key, max_count)
    is_in_lexeme = build_lexeme_mask(snippets.block.tokens, snippets.token_indices, pos)
    is_word = np.array([key == word.word.key for key in snippets.list_word_keys(word.metadata)], bool)
    return snippets.select_rows(is_in_lexeme & is_word & ~np.isin(snippets.ids, edit.inventory.ids))


def _encode_lexeme(edit: WordEdit, pos: str) -> None:
    """Enlarge the small sample of a lexeme that was past the budget of the method `contextual`."""
    inventory = edit.inventory
    mask = inventory.build_lexeme_mask(pos)
    is_encoded = all(sense.is_encoded for sense in edit.word.word.senses if sense.pos == pos)
    if is_encoded or not 0 < mask.sum() < min(_ON_DEMAND_SAMPLE_SIZE, edit.word.word.count):
        return
    share = inventory.weights[mask].sum()
    snippets = _scan_lexeme(edit, pos, _ON_DEMAND_SAMPLE_SIZE)
    snippets = snippets.select_rows(np.arange(len(snippets.ids)) < _ON_DEMAND_SAMPLE_SIZE)
    edit.word.features.add_snippets(snippets)
    edit.editor.add_occurrences(snippets.ids, pos)
    mask = inventory.build_lexeme_mask(pos)
    inventory.weights[mask] = share / mask.sum()


def _search_corpus(edit: WordEdit, pos: str, examples: Snippets) -> NDArray[np.int64]:
    """Return the unsampled occurrences whose contexts are most like those of `examples`, with features."""
    if (edit.inventory.ids >= 0).sum() >= edit.word.word.count:
        return np.zeros(0, np.int64)
    snippets = _scan_lexeme(edit, pos, _SEARCHED_COUNT)
    if len(snippets.ids) > _ENCODED_MATCH_COUNT:
        embed_contexts = edit.word.fitter.embed_contexts
        rows = rank_by_similarity(embed_contexts(snippets), embed_contexts(examples))[:_ENCODED_MATCH_COUNT]
        snippets = snippets.select_rows(np.isin(np.arange(len(snippets.ids)), rows))
    edit.word.features.add_snippets(snippets)
    return snippets.ids


def _clean_text(text: str) -> str:
    """Collapse white space. A terminal that is not UTF-8 can supply lone surrogates, which are replaced."""
    return " ".join(text.encode(errors="replace").decode().split())

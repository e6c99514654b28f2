"""The similarities in meaning between the sampled occurrences of each lexeme."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.change.divergence import build_usable_mask
from sensegraph.analysis.change.drift import estimate_drift, remove_drift
from sensegraph.analysis.change.similarity import compute_similarities, find_candidates
from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.comparison.groups import Grouping
from sensegraph.comparison.samples import WordSample
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.comparisons import read_reference_samples
from sensegraph.cypher.repositories.encodings import EncodedOccurrences, read_encodings
from sensegraph.cypher.store import Store
from sensegraph.methods.contextual.encoding import encode_occurrences
from sensegraph.methods.contextual.lexicon import load_lexicon

# The drift is estimated on the lexemes of this many frequent words.
_REFERENCE_WORD_COUNT = 50


class Lexeme(NamedTuple):
    """The occurrences of one part of speech, without names. `rows` (n,) index the word's sample."""

    rows: NDArray[np.intp]
    similarities: NDArray[np.float32]


class LexemeComparer:
    """Computes the lexemes that have enough occurrences for one of `contrasts`. It is thread-safe."""

    def __init__(
        self,
        store: Store,
        metadata: GraphMetadata,
        grouping: Grouping,
        contrasts: NDArray[np.bool],
        models: set[str],
    ) -> None:
        self._store = store
        self._metadata = metadata
        self._contrasts = contrasts
        self._drifts = {model: _read_drift(store, grouping, model) for model in models}
        self._lexicons = {
            model: load_lexicon(model, metadata.language, metadata.is_jurgens_preset) for model in models
        }

    def compare_occurrences(self, samples: Sequence[WordSample]) -> list[list[Lexeme]]:
        """Return the lexemes of each of `samples`."""
        lexemes: list[list[Lexeme]] = [[] for _ in samples]
        rows_by_model = defaultdict(list)
        for index, sample in enumerate(samples):
            for rows in self._select_lexeme_rows(sample):
                if sample.has_vectors:
                    rows_by_model[sample.word.model or ""].append((index, rows))
                else:
                    lexemes[index].append(Lexeme(rows, compare_categories(sample.rows["sense"][rows])))
        for model, items in rows_by_model.items():
            matrices = self._compare_substitutes(model, [(samples[index], rows) for index, rows in items])
            for (index, rows), similarities in zip(items, matrices, strict=True):
                lexemes[index].append(Lexeme(rows, _apply_edits(similarities, samples[index], rows)))
        return lexemes

    def _select_lexeme_rows(self, sample: WordSample) -> Iterator[NDArray[np.intp]]:
        pos_codes, is_common = sample.pos, ~sample.is_name
        for pos in np.unique(pos_codes):
            rows = np.flatnonzero((pos_codes == pos) & is_common)
            if build_usable_mask(sample.rows["group"][rows], self._contrasts).any():
                yield rows

    def _compare_substitutes(
        self, model: str, items: list[tuple[WordSample, NDArray[np.intp]]]
    ) -> Iterator[NDArray[np.float32]]:
        lexicon = self._lexicons[model]
        encodings = read_encodings(self._store, model, {sample.word.key for sample, _ in items})
        queries = []
        for sample, rows in items:
            vectors = self._gather_vectors(sample, rows, encodings.get(sample.word.key))
            corrected_vectors = remove_drift(vectors, sample.rows["group"][rows], self._drifts[model])
            queries.append(lexicon.encoder.compute_queries(corrected_vectors))
        for (sample, _), lexeme_queries, form_ids in zip(
            items, queries, find_candidates(queries, lexicon.word_vectors), strict=True
        ):
            form_ids = form_ids[~np.isin(form_ids, lexicon.get_own_forms(sample.word.key))]
            yield compute_similarities(
                lexeme_queries, lexicon.word_vectors[form_ids], lexicon.lemma_ids[form_ids]
            )

    def _gather_vectors(
        self, sample: WordSample, rows: NDArray[np.intp], stored: EncodedOccurrences | None
    ) -> NDArray[np.int8]:
        """The stored occurrences of a lexeme that was past the budget of `cluster` are encoded now."""
        model = sample.word.model or ""
        ids, is_added = sample.rows["id"][rows], sample.rows["is_added"][rows]
        vectors = np.empty((len(rows), self._drifts[model].shape[1]), np.int8)
        is_stored = np.isin(ids, stored.ids if stored else ()) & ~is_added
        if stored:
            vectors[is_stored] = stored.get_vectors(ids[is_stored])
        if sample.added_vectors is not None:
            vectors[is_added] = sample.added_vectors[rows[is_added] - len(sample.rows)]
        if (is_missing := ~is_stored & ~is_added).any():
            vectors[is_missing] = encode_occurrences(self._store, self._metadata, model, ids[is_missing])
        return vectors


def compare_categories(categories: NDArray[np.generic]) -> NDArray[np.float32]:
    """Return (n, n) similarities that are 1 within a category and 0 between categories."""
    return np.equal(categories[:, None], categories).astype(np.float32)


def _apply_edits(
    similarities: NDArray[np.float32], sample: WordSample, rows: NDArray[np.intp]
) -> NDArray[np.float32]:
    """A sense that the editor made by merging or splitting is one meaning, whatever its substitutes are."""
    word = sample.word
    successors = {label for labels in word.retired_labels.values() for label in labels}
    decided_labels = [
        sense.label for sense in word.senses if sense.status == "edited" and sense.label in successors
    ]
    if not decided_labels:
        return similarities
    labels = np.array([sense.parent or sense.label for sense in sample.senses])[sample.rows["sense"][rows]]
    is_decided = np.isin(labels, decided_labels)
    return np.where(is_decided[:, None] | is_decided, compare_categories(labels), similarities)


def _read_drift(store: Store, grouping: Grouping, model: str) -> NDArray[np.float32]:
    """The reference words do not depend on the request, so a named word is corrected as in a ranking."""
    samples = read_reference_samples(store, model, _REFERENCE_WORD_COUNT)
    encodings = read_encodings(store, model, {key for key, _ in samples})
    lexemes = []
    for key, ids in samples:
        ids = ids[np.isin(ids, encodings[key].ids if key in encodings else ())]
        group_ids = grouping.find_groups(ids)
        if (has_group := group_ids >= 0).any():
            lexemes.append((encodings[key].get_vectors(ids[has_group]), group_ids[has_group]))
    return estimate_drift(lexemes, len(grouping.groups), load_encoder(model).dimension)

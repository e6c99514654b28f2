"""A sense is a set of occurrences. `fit_senses` derives its name, examples and classifiers from that set."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.classifier import (
    FAST_RIDGE,
    fit_classifier,
    fit_typicality,
    prepare_features,
)
from sensegraph.analysis.contextual.clustering import MIN_NAME_PROPORTION
from sensegraph.analysis.contextual.substitutes import Substitutes
from sensegraph.analysis.linalg import encode_one_hot
from sensegraph.core.records import Level
from sensegraph.core.senses import Community, Sense
from sensegraph.methods.contextual.lexicon import SubstituteLexicon

_KEYWORD_COUNTS: dict[Level, int] = {"coarse": 10, "fine": 5}
# A substitute that also fits the word's other senses is a poor name for this one.
_CONTRAST_WEIGHT = 0.5


class EncodedLexeme(NamedTuple):
    """The sample of a word in one part of speech, which has `share` of the word's occurrences.

    Each array has one row per occurrence. `vectors` are the encoder's, and `contexts` are the input of the
    fast classifier. `is_name` marks tokens of proper names. `weights` sum to 1, and undo the sampling's bias.
    """

    word_key: str
    pos: str
    share: float
    ids: NDArray[np.int64]
    vectors: NDArray[np.int8]
    contexts: NDArray[np.int8]
    is_name: NDArray[np.bool]
    weights: NDArray[np.float64]


class Partition(NamedTuple):
    """Occurrence i has the fine sense `fine_labels[i]`, and fine sense j the coarse sense `parent_labels[j]`.

    Both are numbered consecutively from 0.
    """

    fine_labels: NDArray[np.intp]
    parent_labels: NDArray[np.intp]


def fit_senses(
    lexeme: EncodedLexeme,
    partition: Partition,
    substitutes: Substitutes,
    lexicon: SubstituteLexicon,
    emphasis: NDArray[np.float64] | None = None,
) -> list[Sense]:
    """Return the coarse senses in the order of their labels, and then the fine ones.

    `emphasis` (n,) multiplies each occurrence's loss in the classifiers.
    """
    fine_labels, parent_labels = partition
    features = prepare_features(lexeme.vectors)
    coarse_senses = _describe_senses(
        lexeme, features, parent_labels[fine_labels], "coarse", substitutes, lexicon
    )
    fine_senses = _describe_senses(lexeme, features, fine_labels, "fine", substitutes, lexicon)
    for label, sense in enumerate(fine_senses):
        sense.parent = coarse_senses[parent_labels[label]]
        sense.is_name = sense.is_name or sense.parent.is_name
        sense.community.vector = fit_typicality(features[fine_labels == label])
    if len(fine_senses) > 1:
        weights = fit_classifier(features, fine_labels, emphasis)
        fast_weights = fit_classifier(prepare_features(lexeme.contexts), fine_labels, emphasis, FAST_RIDGE)
        for sense, row, fast_row in zip(fine_senses, weights, fast_weights, strict=True):
            assert sense.community.vector is not None
            sense.community.vector = np.concatenate([sense.community.vector, row])
            sense.community.fast_vector = fast_row
    return coarse_senses + fine_senses


def _describe_senses(
    lexeme: EncodedLexeme,
    features: NDArray[np.float32],
    labels: NDArray[np.intp],
    level: Level,
    substitutes: Substitutes,
    lexicon: SubstituteLexicon,
) -> list[Sense]:
    membership = encode_one_hot(labels)
    mean_weights = membership @ substitutes.weights / membership.sum(axis=1, keepdims=True)
    similarities = membership @ features @ features.T
    senses = []
    for label, weights in enumerate(mean_weights):
        rows = np.flatnonzero(labels == label)
        scores = weights - _CONTRAST_WEIGHT * np.delete(mean_weights, label, axis=0).max(axis=0, initial=0)
        senses.append(
            Sense(
                word=lexeme.word_key,
                pos=lexeme.pos,
                level=level,
                share=lexeme.share * float(lexeme.weights[rows].sum()),
                community=_build_community(lexeme.word_key, level, scores, substitutes, lexicon),
                occurrences=lexeme.ids[rows[np.argsort(-similarities[label, rows], kind="stable")]],
                is_name=bool(lexeme.is_name[rows].mean() >= MIN_NAME_PROPORTION),
            )
        )
    return senses


def _build_community(
    word_key: str,
    level: Level,
    scores: NDArray[np.floating],
    substitutes: Substitutes,
    lexicon: SubstituteLexicon,
) -> Community:
    """A substitute outside the graph's vocabulary is still a keyword, but gets no relationship."""
    keywords: list[str] = []
    members = {word_key: 1.0}
    for column in np.argsort(-scores, kind="stable")[: 4 * _KEYWORD_COUNTS[level]].tolist():
        lemma = lexicon.lemmas[substitutes.lemma_ids[column]]
        if (
            scores[column] > 0
            and lemma not in lexicon.language.stopwords
            and len(keywords) < _KEYWORD_COUNTS[level]
        ):
            keywords.append(lemma)
            members.setdefault(lexicon.to_key(lemma), float(scores[column]))
    return Community(keywords, members)

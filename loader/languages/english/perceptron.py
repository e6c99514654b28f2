"""The weights of Honnibal's averaged perceptron tagger, as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

START_PADDING = ("-START-", "-START2-")
END_PADDING = ("-END-", "-END2-")

#: Weights are stored as bytes in units of 1 / WEIGHT_SCALE, which is faster to load and to look up.
WEIGHT_SCALE = 2.9
#: The feature templates that take a word or a suffix, in the column order of their tables.
WORD_TEMPLATES = ("i word", "i-1 word", "i-2 word", "i+1 word", "i+2 word")
SUFFIX_TEMPLATES = ("i suffix", "i-1 suffix", "i+1 suffix")


class TaggerWeights(NamedTuple):
    """Each `*_features` table maps (value id, template) to a row of `feature_weights`. Id 0 means unknown.

    `word_features` has a column per WORD_TEMPLATES, then one per previous tag, then one per START_PADDING.
    """

    feature_weights: NDArray[np.int8]  # (feature_count + 1, tag_count)
    history_weights: NDArray[np.int16]  # (previous tag, second previous tag, tag_count), with the bias.
    word_features: NDArray[np.int32]
    suffix_features: NDArray[np.int32]
    initial_features: NDArray[np.int32]


def build_tagger_weights(
    features: dict[str, dict[str, float]], tag_to_id: dict[str, int]
) -> tuple[TaggerWeights, dict[str, dict[str, int]]]:
    """Convert features named like "i-1 word the" to arrays, and the id mappings of `EnglishData` by name."""
    exact_weights = np.zeros((len(features) + 1, len(tag_to_id)), np.float32)
    for feature_id, tag_weights in enumerate(features.values(), 1):
        exact_weights[feature_id, [tag_to_id[tag] for tag in tag_weights]] = list(tag_weights.values())
    feature_weights = np.clip(np.rint(exact_weights * WEIGHT_SCALE), -127, 127).astype(np.int8)
    feature_ids = {name: feature_id for feature_id, name in enumerate(features, 1)}
    history_tags = [*tag_to_id, *START_PADDING]
    history_features = [
        [
            _list_history_features(feature_ids, previous_tag, second_previous_tag)
            for second_previous_tag in history_tags
        ]
        for previous_tag in history_tags
    ]
    word_templates = (*WORD_TEMPLATES, *(f"i-1 tag+i word {tag}" for tag in history_tags))
    word_features, word_ids = _build_feature_table(feature_ids, word_templates)
    suffix_features, suffix_ids = _build_feature_table(feature_ids, SUFFIX_TEMPLATES)
    initial_features, initial_ids = _build_feature_table(feature_ids, ("i pref1",))
    weights = TaggerWeights(
        feature_weights=feature_weights,
        history_weights=feature_weights[np.array(history_features)].sum(axis=2, dtype=np.int16),
        word_features=word_features,
        suffix_features=suffix_features,
        initial_features=initial_features,
    )
    return weights, {"word_ids": word_ids, "suffix_ids": suffix_ids, "initial_ids": initial_ids}


def _list_history_features(
    feature_ids: dict[str, int], previous_tag: str, second_previous_tag: str
) -> list[int]:
    names = (
        "bias",
        f"i-1 tag {previous_tag}",
        f"i-2 tag {second_previous_tag}",
        f"i tag+i-2 tag {previous_tag} {second_previous_tag}",
    )
    return [feature_ids.get(name, 0) for name in names]


def _build_feature_table(
    feature_ids: dict[str, int], templates: Sequence[str]
) -> tuple[NDArray[np.int32], dict[str, int]]:
    """Return the feature ids, of shape (value_count + 1, len(templates)), and the row of each value."""
    template_columns = {template: column for column, template in enumerate(templates)}
    value_ids: dict[str, int] = {}
    cells = []
    for name, feature_id in feature_ids.items():
        template, _, value = name.rpartition(" ")
        if template in template_columns:
            cells.append(
                (value_ids.setdefault(value, len(value_ids) + 1), template_columns[template], feature_id)
            )
    table = np.zeros((len(value_ids) + 1, len(templates)), np.int32)
    for row, column, feature_id in cells:
        table[row, column] = feature_id
    return table, value_ids

"""Senseval's special answer tags."""

from sensegraph.core.records import WeightedLabels

_PROPER_NAME_TAG = "P"


def drop_proper_name_tag(labels: WeightedLabels) -> WeightedLabels:
    """Remove the tag P, which marks a proper name in addition to its sense, unless it is the only label."""
    return [label for label in labels if label[0] != _PROPER_NAME_TAG] or labels

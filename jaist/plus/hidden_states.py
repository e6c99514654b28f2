"""A language model's hidden states of targets, as an additional kernel component of `plus`."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.encoder.hub import ENGLISH_MODEL, PARAPHRASE_MODEL
from sensegraph.analysis.encoder.model import Encoder, load_encoder
from sensegraph.analysis.encoder.targets import encode_states
from sensegraph.jaist.data.instances import TokenizedInstance
from sensegraph.jaist.plus.kernels import StateEncoder


def select_default_model(language_code: str) -> str:
    """The paraphrase model is a fine-tuned XLM-R, which separates senses better than the original."""
    return ENGLISH_MODEL if language_code == "en" else PARAPHRASE_MODEL


def load_state_encoder(model: str, *, is_truncated: bool = True) -> StateEncoder:
    """Load `model` immediately, so that an unusable one is reported before any other work."""
    return functools.partial(_encode_instances, load_encoder(model, is_truncated=is_truncated))


def _encode_instances(encoder: Encoder, instances: Sequence[TokenizedInstance]) -> NDArray[np.float32]:
    """Return shape (instance_count, hidden_size), with zeros for a text without a target."""
    indices = [index for index, instance in enumerate(instances) if instance.has_target]
    target_states = encode_states(
        encoder, [(instances[index].text, *instances[index].span) for index in indices]
    )
    hidden_states = np.zeros((len(instances), target_states.shape[1]), np.float32)
    hidden_states[indices] = target_states
    return hidden_states

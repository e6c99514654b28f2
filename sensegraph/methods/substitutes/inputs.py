"""The inputs of `analysis.substitutes`, which induction and tagging must build identically."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.encoder.outputs import TargetSpan
from sensegraph.analysis.substitutes.features import Lemmatizer
from sensegraph.loader.blocks import Block
from sensegraph.loader.vocabulary import VocabularyPolicy

# In tokens. It suffices to fill the encoder's window from one side of the target.
_WINDOW_RADIUS = 48


def extract_target_spans(block: Block, token_indices: NDArray[np.int64]) -> list[TargetSpan]:
    # The second word of a treebank contraction has an empty span, so it takes the preceding character.
    return [
        (text, min(start, end - 1), end)
        for text, start, end, _ in block.extract_excerpts(token_indices, _WINDOW_RADIUS)
    ]


def create_lemmatizer(policy: VocabularyPolicy, word_key: str) -> Lemmatizer:
    """The lemmatiser maps every possible form of the target to `word_key`, which the features exclude."""

    def lemmatize_form(form: str) -> str:
        lemmas = policy.language.list_lemmas(form)
        return word_key if word_key in map(policy.to_key, lemmas) else lemmas[0]

    return lemmatize_form

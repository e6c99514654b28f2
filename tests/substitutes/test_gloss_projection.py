"""The map from hidden states to definitions, on a few invented synsets and a small pretrained model."""

import numpy as np
from sklearn.linear_model import Ridge
from support.checkpoints import TINY_BERT

from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.analysis.encoder.targets import encode_states
from sensegraph.loader.datasets.wordnet_files import Synset
from sensegraph.methods.substitutes import gloss_projection

SYNSETS = [
    Synset("1-n", "n", ("slope",), "a piece of rising ground"),
    Synset("2-n", "n", ("bank",), 'land by a river; "they sat on the Banks"; "the shore"', "@ 1 n 0000"),
    Synset("3-n", "n", ("bank", "lender"), 'a firm that holds money; "my bank closed"; "a lender called"'),
    Synset("4-v", "v", ("run",), 'move fast on foot; "she ran home"; "they run in the park"'),
    Synset("5-v", "v", ("run",), 'manage a business; "he runs a shop"'),
    Synset("6-v", "v", ("bank",), 'tilt in a turn; "the plane banked"'),
]


def test_examples_are_grouped_by_lexeme_with_several_synsets():
    groups = gloss_projection.collect_examples(SYNSETS)
    targets = [[text[start:end] for (text, start, end), _, _ in group] for group in groups]
    assert targets == [["Banks", "bank"], ["ran", "run", "runs"]]
    assert " ".join(groups[0][0].gloss_words) == "land by a river slope a piece of rising ground"


def test_projection_matches_reference_ridge_regression():
    encoder = load_encoder(TINY_BERT)
    groups = gloss_projection.collect_examples(SYNSETS)
    examples = [example for group in groups for example in group]
    states, glosses = (
        np.vstack([part - part.mean(axis=0) for part in np.split(vectors, [len(groups[0])])])
        for vectors in (
            encode_states(encoder, [example.span for example in examples]),
            gloss_projection._embed_glosses(encoder, [example.gloss_words for example in examples]),
        )
    )
    ridge = Ridge(1.5 * np.square(states).sum(axis=0).mean(), fit_intercept=False).fit(states, glosses)
    np.testing.assert_allclose(
        gloss_projection.fit_gloss_projection(encoder, groups), ridge.coef_.T, atol=1e-4
    )

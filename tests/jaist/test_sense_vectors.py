"""Equation 4 sums over whole definitions, but only over the window of an instance."""

import numpy as np
from scipy.sparse import csr_array

from sensegraph.jaist.data.instances import WINDOW_RADIUS, TokenizedInstance
from sensegraph.jaist.jaist1.corpus_model import CorpusModel
from sensegraph.jaist.jaist1.sense_matching import EXAMPLE_WEIGHT, compute_sense_word_weights
from sensegraph.loader.tokens import NOUN, TokenType

CORPUS_MODEL = CorpusModel(["mud", "river"], csr_array((1, 2)), np.empty((2, 1)), [])
TOKENS = [TokenType(word, word, NOUN, "NN") for word in ["mud"] * (2 * WINDOW_RADIUS) + ["river"]]
EMPTY_DEFINITION = TokenizedInstance([], target_index=-1)


def test_text_without_a_target_contributes_all_its_words():
    text = TokenizedInstance(TOKENS, target_index=-1)
    weights = compute_sense_word_weights(CORPUS_MODEL, [text, EMPTY_DEFINITION], [[], [text]])
    expected = [[2 * WINDOW_RADIUS, 1], [EXAMPLE_WEIGHT * 2 * WINDOW_RADIUS, EXAMPLE_WEIGHT]]
    assert weights.toarray().tolist() == expected


def test_instance_contributes_only_the_window_around_its_target():
    instance = TokenizedInstance(TOKENS, target_index=0)
    weights = compute_sense_word_weights(CORPUS_MODEL, [EMPTY_DEFINITION], [[instance]])
    assert weights.toarray().tolist() == [[EXAMPLE_WEIGHT * WINDOW_RADIUS, 0]]

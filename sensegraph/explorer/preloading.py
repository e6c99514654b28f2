"""Loading of the models and modules that edits need, so that the first edit is as fast as the others."""

from contextlib import suppress

import numpy as np

from sensegraph.core.occurrences import Segment
from sensegraph.core.records import Passage
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.cypher.repositories.senses import read_ambiguous_keys, require_senses
from sensegraph.cypher.store import Store
from sensegraph.editing.review import read_review_lines
from sensegraph.errors import SensegraphError
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.methods.contextual.lexicon import load_lexicon

_SAMPLE_TEXT = "Words"


def preload_models(store: Store) -> None:
    """An error is ignored, since the first edit reports it."""
    with suppress(SensegraphError), translate_errors():
        metadata = require_senses(store)
        for key in read_ambiguous_keys(store, 1):
            read_review_lines(store, key)
        tokenize_passages([Passage(_SAMPLE_TEXT)], metadata.language)
        if metadata.model:
            lexicon = load_lexicon(metadata.model, metadata.language, metadata.is_jurgens_preset)
            vectors = lexicon.encoder.encode_segments(
                [Segment(_SAMPLE_TEXT, np.array([[0, len(_SAMPLE_TEXT)]]))]
            )
            lexicon.predict_substitutes(_SAMPLE_TEXT, vectors)

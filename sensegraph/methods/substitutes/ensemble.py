"""The models that clustering runs. Tagging needs only the first."""

from collections.abc import Sequence

from sensegraph.analysis.encoder.hub import BERT_BASE_MODEL, ROBERTA_BASE_MODEL
from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.analysis.encoder.outputs import EncoderOutput, TargetSpan
from sensegraph.analysis.encoder.targets import encode_patterns, encode_targets
from sensegraph.analysis.substitutes.similarities import ClusteringEvidence
from sensegraph.methods.substitutes.gloss_projection import load_gloss_projection

#: The second model that joins a model in English. Any other model runs alone, and needs no further download.
SECOND_MODELS = {BERT_BASE_MODEL: ROBERTA_BASE_MODEL}

# "X (or even Y)" asks for a near synonym of X (Amrami and Goldberg 2019).
_ENGLISH_PATTERN = (" (or even", ")")


class Ensemble:
    """Construction downloads and prepares everything that `encode_occurrences` needs."""

    def __init__(self, model: str, language_code: str, use_wordnet: bool) -> None:
        second_model = SECOND_MODELS.get(model) if language_code == "en" else None
        self._encoder = load_encoder(model)
        self._pattern_encoder = load_encoder(second_model) if second_model else None
        self._projection = load_gloss_projection(self._encoder) if second_model and use_wordnet else None

    def encode_occurrences(self, spans: Sequence[TargetSpan]) -> tuple[EncoderOutput, ClusteringEvidence]:
        forms = [text[start:end].lower() for text, start, end in spans]
        pattern_output = None
        if self._pattern_encoder:
            pattern_output = encode_patterns(self._pattern_encoder, spans, _ENGLISH_PATTERN)
        evidence = ClusteringEvidence(forms, pattern_output, self._projection)
        return encode_targets(self._encoder, spans), evidence

"""The options and entry points of the method `substitutes`."""

from dataclasses import dataclass
from typing import ClassVar

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.loader.vocabulary import Vocabulary
from sensegraph.methods.base import (
    InductionContext,
    InductionMethod,
    InductionOutput,
    InductionPlan,
    SenseScorer,
    check_max_contexts,
)
from sensegraph.methods.source import SenseSource
lazy from sensegraph.methods.substitutes.ensemble import Ensemble
lazy from sensegraph.methods.substitutes.induction import induce_from_substitutes
lazy from sensegraph.methods.substitutes.planning import select_model, select_words
lazy from sensegraph.methods.substitutes.scoring import SubstituteScorer


@dataclass(frozen=True)
class SubstitutesMethod(InductionMethod):
    name: ClassVar[str] = "substitutes"
    supports_spark: ClassVar[bool] = False
    returns_probabilities: ClassVar[bool] = True

    model: str | None = None
    max_contexts: int = 500
    no_wordnet: bool = False

    def validate_options(self) -> None:
        check_max_contexts(self.max_contexts)

    def prepare_model(self, store: Store, language_code: str) -> None:
        Ensemble(select_model(store, language_code, self.model), language_code, not self.no_wordnet)

    def plan_run(
        self, store: Store, metadata: GraphMetadata, vocabulary: Vocabulary, word_keys: list[str] | None
    ) -> InductionPlan:
        if word_keys is None:
            word_keys = select_words(store, metadata, vocabulary, self.max_contexts)
        return InductionPlan(word_keys, select_model(store, metadata.language, self.model))

    def induce_senses(self, context: InductionContext) -> InductionOutput:
        return InductionOutput(induce_from_substitutes(context, self.max_contexts, not self.no_wordnet))

    @staticmethod
    def create_scorer(source: SenseSource, metadata: GraphMetadata) -> SenseScorer:
        return SubstituteScorer(source, metadata)

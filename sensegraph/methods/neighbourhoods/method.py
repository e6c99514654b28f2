"""The options and entry points of the method `neighbourhoods`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.methods.base import (
    InductionContext,
    InductionMethod,
    InductionOutput,
    SenseScorer,
    check_max_contexts,
)
from sensegraph.methods.source import SenseSource
lazy from sensegraph.methods.neighbourhoods.induction import induce_from_neighbourhoods
lazy from sensegraph.methods.neighbourhoods.scoring import PrototypeScorer
lazy from sensegraph.methods.neighbourhoods.statistics_cache import has_cached_statistics


@dataclass(frozen=True)
class NeighbourhoodsMethod(InductionMethod):
    name: ClassVar[str] = "neighbourhoods"
    supports_spark: ClassVar[bool] = True
    returns_probabilities: ClassVar[bool] = True

    max_contexts: int = 1000

    def validate_options(self) -> None:
        check_max_contexts(self.max_contexts)

    def accepts_partial_corpus(
        self, store: Store, metadata: GraphMetadata, vocabulary_keys: Sequence[str]
    ) -> bool:
        # The jurgens preset selects forms by their frequency, which a part of the corpus does not show.
        return not metadata.is_jurgens_preset and has_cached_statistics(store, metadata, vocabulary_keys)

    def induce_senses(self, context: InductionContext) -> InductionOutput:
        return induce_from_neighbourhoods(context, self.max_contexts)

    @staticmethod
    def create_scorer(source: SenseSource, metadata: GraphMetadata) -> SenseScorer:
        return PrototypeScorer(source, metadata)

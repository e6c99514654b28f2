"""The options and entry points of the method `contextual`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from sensegraph.analysis.encoder.hub import get_default_model, resolve_model_name
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.errors import InputError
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
lazy from sensegraph.analysis.encoder.model import load_encoder
lazy from sensegraph.methods.contextual.induction import ContextualRun
lazy from sensegraph.methods.contextual.scoring import EncoderScorer

DEFAULT_BUDGET = 1_000_000


@dataclass(frozen=True)
class ContextualMethod(InductionMethod):
    name: ClassVar[str] = "contextual"
    supports_spark: ClassVar[bool] = True
    returns_probabilities: ClassVar[bool] = True
    detects_new_senses: ClassVar[bool] = True

    model: str | None = None
    max_contexts: int = 400
    budget: int | str = DEFAULT_BUDGET

    def validate_options(self) -> None:
        check_max_contexts(self.max_contexts)
        parse_budget(self.budget)

    def prepare_model(self, store: Store, language_code: str) -> None:
        load_encoder(self._resolve_model(language_code))

    def accepts_partial_corpus(
        self, store: Store, metadata: GraphMetadata, vocabulary_keys: Sequence[str]
    ) -> bool:
        return True

    def plan_run(
        self, store: Store, metadata: GraphMetadata, vocabulary: Vocabulary, word_keys: list[str] | None
    ) -> InductionPlan:
        return InductionPlan(word_keys, self._resolve_model(metadata.language))

    def induce_senses(self, context: InductionContext) -> InductionOutput:
        return ContextualRun(context, self.max_contexts, parse_budget(self.budget)).induce_senses()

    @staticmethod
    def create_scorer(source: SenseSource, metadata: GraphMetadata) -> SenseScorer:
        return EncoderScorer(metadata.model or "")

    def _resolve_model(self, language_code: str) -> str:
        return resolve_model_name(self.model) if self.model else get_default_model(language_code)


def parse_budget(budget: int | str) -> float:
    """Return the number of tokens, or infinity for "all". Commas and underscores may group digits."""
    text = str(budget).strip().lower().replace(",", "").replace("_", "")
    if text == "all":
        return math.inf
    if not text.isdecimal() or int(text) == 0:
        raise InputError(f"--budget is {budget!r}. Use a positive number of tokens, such as 500000, or all.")
    return int(text)

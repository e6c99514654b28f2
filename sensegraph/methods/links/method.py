"""The options and entry points of the method `links`."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.errors import InputError
from sensegraph.methods.base import (
    InductionContext,
    InductionMethod,
    InductionOutput,
    SenseScorer,
)
from sensegraph.methods.source import SenseSource
lazy from sensegraph.analysis.links.cuts import parse_cut
lazy from sensegraph.methods.links.induction import induce_link_senses
lazy from sensegraph.methods.links.scoring import CommunityScorer


@dataclass(frozen=True)
class LinksMethod(InductionMethod):
    name: ClassVar[str] = "links"
    supports_spark: ClassVar[bool] = False
    returns_probabilities: ClassVar[bool] = False

    cut: str = "density"
    weighted: bool = False
    similarities: Literal["python", "cypher"] = "python"

    def validate_options(self) -> None:
        parse_cut(self.cut)
        if self.similarities not in ("python", "cypher"):
            raise InputError(f"--similarities is {self.similarities!r}. Use python or cypher.")

    def induce_senses(self, context: InductionContext) -> InductionOutput:
        return induce_link_senses(context, parse_cut(self.cut), self.weighted, self.similarities)

    @staticmethod
    def create_scorer(source: SenseSource, metadata: GraphMetadata) -> SenseScorer:
        return CommunityScorer(source)

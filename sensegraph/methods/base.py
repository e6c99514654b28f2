"""The protocol that every induction method implements, and the values that it receives and returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import Field
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.senses import Sense, SenseBatch
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.engines.base import Engine
from sensegraph.errors import InputError
from sensegraph.loader.blocks import Block
from sensegraph.loader.vocabulary import Vocabulary
from sensegraph.methods.source import SenseSource
from sensegraph.utils.ragged import gather_ranges, group_indices
lazy from sensegraph.graph.counting import TokenizedCorpus

# An alias is resolved only when used, so tagging does not import the counting code and numba.
type _Corpus = TokenizedCorpus


class InductionPlan(NamedTuple):
    """The words to cluster (None for all), and the language model that tagging them will need."""

    word_keys: list[str] | None
    model: str | None = None


class InductionContext(NamedTuple):
    """The input of a run. `word_ids` (n,) index `corpus.vocabulary`, and exclude finished words."""

    store: Writer
    engine: Engine
    metadata: GraphMetadata
    corpus: _Corpus
    word_ids: NDArray[np.int64]
    plan: InductionPlan
    seed: int


class InductionOutput(NamedTuple):
    """The senses of a run, computed as `batches` is consumed.

    `feature_embeddings` are keys with their (key_count, dimension) vectors, which replace the stored ones.
    `density` and `threshold` describe the cut of a dendrogram. `encoded_token_count` is the part of the
    budget that the run uses, for the senses of `encoded_word_count` words.
    """

    batches: Iterator[SenseBatch]
    feature_embeddings: tuple[list[str], NDArray[np.float16]] | None = None
    density: float | None = None
    threshold: float | None = None
    encoded_token_count: int = 0
    encoded_word_count: int = 0


class ScoringBatch(NamedTuple):
    """Tokens to disambiguate. The candidates of token i are `candidate_sets[candidate_set_ids[i]]`.

    A token index of -1 is an instance whose target was not found; `context_indices[i]` is valid even then.
    `type_keys` has the word key of each token type of the block, or None.
    """

    block: Block
    type_keys: list[str | None]
    token_indices: NDArray[np.int64]
    context_indices: NDArray[np.int64]
    candidate_sets: Sequence[list[Sense]]
    candidate_set_ids: NDArray[np.int64]

    def select_tokens(self, mask: NDArray[np.bool_]) -> ScoringBatch:
        """Return the batch of the tokens in `mask`, without unreferenced candidate sets."""
        set_ids = self.candidate_set_ids[mask]
        referenced_ids = np.bincount(set_ids).nonzero()[0]
        return ScoringBatch(
            block=self.block,
            type_keys=self.type_keys,
            token_indices=self.token_indices[mask],
            context_indices=self.context_indices[mask],
            candidate_sets=[self.candidate_sets[set_id] for set_id in referenced_ids.tolist()],
            candidate_set_ids=referenced_ids.searchsorted(set_ids),
        )

    def compute_priors(self) -> NDArray[np.float64]:
        """Return the normalised share of each candidate of each token, concatenated in token order."""
        shares = np.array([sense.share for senses in self.candidate_sets for sense in senses])
        offsets = np.cumsum([0, *map(len, self.candidate_sets)])
        shares /= np.repeat(np.add.reduceat(shares, offsets[:-1]), np.diff(offsets))
        return shares[gather_ranges(offsets, self.candidate_set_ids)[0]]

    def group_by_candidates(self) -> Iterator[tuple[list[Sense], NDArray[np.int64], NDArray[np.int64]]]:
        """Yield each candidate set, its tokens' rows (n,), and their (n, len(set)) indices in the scores."""
        sense_counts = np.array(list(map(len, self.candidate_sets)))[self.candidate_set_ids]
        offsets = np.cumsum(sense_counts) - sense_counts
        for set_id, rows in group_indices(self.candidate_set_ids):
            senses = self.candidate_sets[set_id]
            yield senses, rows, offsets[rows, None] + np.arange(len(senses))


#: Returns the non-negative score of each candidate of each token, concatenated in token order.
type SenseScorer = Callable[[ScoringBatch], NDArray[np.float64]]


class InductionMethod(Protocol):
    """A frozen dataclass whose fields are the method's options, named as the keywords of `cluster`."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    name: ClassVar[str]
    supports_spark: ClassVar[bool]
    #: If false, a token has raw scores for hundreds of candidates, and a single candidate is scored too.
    returns_probabilities: ClassVar[bool]
    #: If true, the probabilities sum to the chance that a token has any stored sense, even a word's only one.
    detects_new_senses: ClassVar[bool] = False

    def validate_options(self) -> None:
        """Raise InputError for an unusable option. Called before anything is written."""

    def prepare_model(self, store: Store, language_code: str) -> None:
        """Download and check the model that the run will need, if any. Called before any long work."""
        return  # With only a docstring, a protocol's method would be abstract.

    def accepts_partial_corpus(
        self, store: Store, metadata: GraphMetadata, vocabulary_keys: Sequence[str]
    ) -> bool:
        """Whether a run on requested words may get a corpus that has only the contexts of those words."""
        return False

    def plan_run(
        self, store: Store, metadata: GraphMetadata, vocabulary: Vocabulary, word_keys: list[str] | None
    ) -> InductionPlan:
        """Resolve the words and the model. `word_keys` are the requested words, or None."""
        return InductionPlan(word_keys)

    def induce_senses(self, context: InductionContext) -> InductionOutput:
        """Find the senses of `context.word_ids`, without storing them."""

    @staticmethod
    def create_scorer(source: SenseSource, metadata: GraphMetadata) -> SenseScorer:
        """A scorer is valid for one `senses_version`, so it may cache stored data.

        `metadata.model` is the model of the words that it will score.
        """


def check_max_contexts(max_contexts: int) -> None:
    if max_contexts < 1:
        raise InputError(f"--max-contexts is {max_contexts}. It must be 1 or more.")

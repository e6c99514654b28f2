"""A run of `compare`: group the documents, sample the words, then score and test them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from sensegraph.analysis.change.divergence import MIN_OCCURRENCE_COUNT, build_usable_mask, list_contrasts
from sensegraph.analysis.change.significance import FALSE_DISCOVERY_RATE, adjust_p_values, run_tests
from sensegraph.comparison.details import add_examples, find_group_collocations
from sensegraph.comparison.documents import read_document_index
from sensegraph.comparison.groups import Grouping, create_grouping
from sensegraph.comparison.lexemes import Lexeme, LexemeComparer, compare_categories
from sensegraph.comparison.names import mark_names
from sensegraph.comparison.periods import Bins
from sensegraph.comparison.results import ChangeKind, Comparison, WordComparison
from sensegraph.comparison.samples import WordSample, build_stored_sample
from sensegraph.comparison.scoring import Difference, measure_difference, measure_shift
from sensegraph.comparison.shares import compare_shares
from sensegraph.comparison.supplements import supplement_samples
from sensegraph.core.records import Level
from sensegraph.core.senses import Word
from sensegraph.core.validation import check_level
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.comparisons import read_comparable_keys
from sensegraph.cypher.repositories.senses import SenseField, read_senses, read_with_retry
from sensegraph.cypher.store import Store
from sensegraph.errors import InputError
from sensegraph.graph.lookup import look_up_word, warn_if_stale
from sensegraph.utils.progress import logger, track_progress
lazy from sensegraph.utils.parallel import map_in_threads

_SENSE_FIELDS: list[SenseField] = ["keywords", "occurrences"]
_READ_BATCH_SIZE = 1000
_SCORING_BATCH_SIZE = 24
# The groups of a named word share this many occurrences, which bounds the encoding to about a second.
_NAMED_SAMPLE_SIZE = 120
_MIN_SAMPLE_SIZE = 2 * MIN_OCCURRENCE_COUNT
# A ranking supplements only the groups that have less than this proportion of the corpus.
_SMALL_GROUP_PROPORTION = 0.1
# A ranking tags at most this many contexts for each occurrence of `sample_size`.
_CONTEXTS_PER_SAMPLE_SIZE = 75
_NAMED_MIN_P_VALUE = 0.001
_RANKING_MIN_P_VALUE = 0.005


@dataclass(frozen=True, kw_only=True)
class ComparisonRequest:
    """The arguments of `compare`, which documents them. Without `words`, the vocabulary is ranked."""

    words: Sequence[str] = ()
    field: str = "date"
    group_names: Sequence[str] = ()
    bins: Bins | None = None
    kind: ChangeKind = "meaning"
    level: Level = "coarse"
    sample_size: int | None = None
    is_exact: bool = False

    def __post_init__(self) -> None:
        check_level(self.level)
        if self.kind not in get_args(ChangeKind.__value__):
            raise InputError(f"--kind is {self.kind!r}. Use meaning, names or pos.")
        if self.sample_size is not None and self.sample_size < 0:
            raise InputError(f"--sample is {self.sample_size}. It must be 0 or more.")


def run_comparison(store: Store, request: ComparisonRequest) -> Comparison:
    def compare_current_senses(metadata: GraphMetadata) -> Comparison:
        documents = read_document_index(store, metadata)
        grouping = create_grouping(documents, request.field, request.group_names, request.bins)
        comparer = Comparer(store, metadata, request, grouping)
        return comparer.compare_samples(comparer.sample_words(comparer.read_words()))

    return read_with_retry(store, compare_current_senses)


class Comparer:
    def __init__(
        self, store: Store, metadata: GraphMetadata, request: ComparisonRequest, grouping: Grouping
    ) -> None:
        self._store = store
        self._metadata = metadata
        self._request = request
        self._grouping = grouping
        self._contrasts = list_contrasts(len(grouping.groups), grouping.is_ordered)

    def read_words(self) -> list[Word]:
        """Return the named words, or all that are frequent enough and were within the budget of `cluster`."""
        store, metadata = self._store, self._metadata
        if self._request.words:
            lookups = (
                look_up_word(store, metadata, query, _SENSE_FIELDS, self._request.is_exact)
                for query in self._request.words
            )
            words = list({tuple(sense.label for sense in word.senses): word for word, _ in lookups}.values())
        else:
            keys = read_comparable_keys(store, 2 * MIN_OCCURRENCE_COUNT)
            batches = itertools.batched(keys, _READ_BATCH_SIZE, strict=False)
            words = [word for batch in batches for word in read_senses(store, batch, _SENSE_FIELDS).values()]
        warn_if_stale(words, metadata)
        return words

    def sample_words(self, words: Sequence[Word]) -> list[WordSample]:
        """Return the stored samples, supplemented in the groups in which they are small."""
        request, grouping = self._request, self._grouping
        samples = [build_stored_sample(word, request.level, grouping) for word in words]
        if not samples:
            return []
        mark_names(self._store, self._metadata, samples)
        group_count = len(grouping.groups)
        counts = np.array([np.bincount(sample.rows["group"], minlength=group_count) for sample in samples])
        sample_size = request.sample_size
        if sample_size is None:
            sample_size = max(_MIN_SAMPLE_SIZE, _NAMED_SAMPLE_SIZE // group_count if request.words else 0)
            counts[counts >= 0.6 * sample_size] = sample_size  # A few more are not worth loading the model.
        quotas = (sample_size - counts).clip(min=0)
        quotas[[_is_fully_sampled(word) for word in words]] = 0
        max_context_count = int(quotas.sum()) * group_count
        if not request.words:
            max_context_count = _CONTEXTS_PER_SAMPLE_SIZE * sample_size
            max_token_count = _SMALL_GROUP_PROPORTION * self._metadata.token_count
            quotas[:, [group.tokens >= max_token_count for group in grouping.groups]] = 0
        return supplement_samples(
            self._store, self._metadata, grouping, request.level, samples, quotas, max_context_count
        )

    def compare_samples(self, samples: Sequence[WordSample]) -> Comparison:
        request, grouping = self._request, self._grouping
        _log_limitations(grouping, samples, request.kind)
        differences = self._measure_differences(samples)
        pairs = [pair for pair in zip(samples, differences, strict=True) if pair[1] or request.words]
        results = [self._build_result(*pair) for pair in pairs]
        tests = {index: difference.test for index, (_, difference) in enumerate(pairs) if difference}
        p_values = run_tests(
            list(tests.values()), _NAMED_MIN_P_VALUE if request.words else _RANKING_MIN_P_VALUE
        )
        for index, p_value, q_value in zip(tests, p_values, adjust_p_values(p_values), strict=True):
            results[index].p_value, results[index].q_value = float(f"{p_value:.3g}"), float(f"{q_value:.3g}")
            results[index].significant = bool(q_value <= FALSE_DISCOVERY_RATE)
        for sample, result in zip(samples, results, strict=True) if request.words else ():
            add_examples(self._store, self._metadata, grouping, sample, result)
            result.collocates = find_group_collocations(self._store, self._metadata, grouping, sample)
        return Comparison(
            sorted(results, key=lambda result: (result.score is None, -(result.score or 0), result.word)),
            field=grouping.field,
            kind=request.kind,
            groups=grouping.groups,
            is_ordered=grouping.is_ordered,
            missing_documents=grouping.missing_count,
            invalid_documents=grouping.invalid_count,
            unscored_words=(len(samples) if request.words else self._metadata.word_count) - len(tests),
        )

    def _measure_differences(self, samples: Sequence[WordSample]) -> list[Difference | None]:
        kind = self._request.kind
        models = {sample.word.model or "" for sample in samples if sample.has_vectors and kind == "meaning"}
        comparer = LexemeComparer(self._store, self._metadata, self._grouping, self._contrasts, models)

        def measure_batch(batch: Sequence[WordSample]) -> list[Difference | None]:
            lexemes = (
                comparer.compare_occurrences(batch) if kind == "meaning" else map(self._compare_forms, batch)
            )
            return [
                measure_difference(sample.grouped_sample, sample_lexemes, self._contrasts)
                for sample, sample_lexemes in zip(batch, lexemes, strict=True)
            ]

        if len(samples) <= _SCORING_BATCH_SIZE:
            return measure_batch(samples)
        differences = []
        with track_progress("Comparing words", len(samples)) as advance:
            for batch in map_in_threads(
                measure_batch, itertools.batched(samples, _SCORING_BATCH_SIZE, strict=False)
            ):
                differences += batch
                advance(len(batch))
        return differences

    def _compare_forms(self, sample: WordSample) -> list[Lexeme]:
        """Return all the occurrences as one lexeme, in which only names or parts of speech differ."""
        if not build_usable_mask(sample.rows["group"], self._contrasts).any():
            return []
        categories = sample.is_name if self._request.kind == "names" else sample.pos
        return [Lexeme(np.arange(len(categories)), compare_categories(categories))]

    def _build_result(self, sample: WordSample, difference: Difference | None) -> WordComparison:
        """The p-value is set later, when all words have been scored."""
        names = self._grouping.names
        counts = np.bincount(sample.rows["group"], minlength=len(names)).tolist()
        sides = difference.contrast if difference else ()
        return WordComparison(
            word=sample.word.name,
            key=sample.word.key,
            score=round(difference.score, 4) if difference else None,
            p_value=None,
            q_value=None,
            significant=False,
            between=[list(itertools.compress(names, side)) for side in sides],
            basis="substitutes" if sample.has_vectors else "senses",
            name_shift=round(measure_shift(sample.grouped_sample, sample.is_name, self._contrasts), 3),
            pos_shift=round(measure_shift(sample.grouped_sample, sample.pos, self._contrasts), 3),
            sample=dict(zip(names, counts, strict=True)),
            senses=compare_shares(sample, self._grouping),
            note=self._explain_result(sample, difference),
        )

    def _explain_result(self, sample: WordSample, difference: Difference | None) -> str:
        if difference is None:
            note = f"Too little data: a score needs {MIN_OCCURRENCE_COUNT} occurrences in each of two groups"
            if build_usable_mask(sample.rows["group"], self._contrasts).any():
                note += ", with one part of speech and outside names"
            return f"{note}."
        if not any(sense.is_encoded for sense in sample.word.senses):
            return (
                "The word was past the budget, so its senses are not separated. `cluster --words` does that."
            )
        return ""


def _is_fully_sampled(word: Word) -> bool:
    """The other occurrences then have rare parts of speech, so searching the corpus would find nothing."""
    return sum(len(sense.occurrences) for sense in word.get_senses("coarse")) >= 0.95 * word.count


def _log_limitations(grouping: Grouping, samples: Sequence[WordSample], kind: ChangeKind) -> None:
    field = grouping.field
    if grouping.missing_count:
        logger.warning(
            "Documents without a value of %s, which are left out: %d.", field, grouping.missing_count
        )
    if grouping.invalid_count:
        logger.warning(
            "Documents whose %s is unparseable or too imprecise, which are left out: %d.",
            *(field, grouping.invalid_count),
        )
    if grouping.omitted_count:
        logger.warning(
            "Only the %d values of %s with the most text are compared, and %d are left out. "
            "--groups selects others.",
            *(len(grouping.groups), field, grouping.omitted_count),
        )
    if max(group.documents for group in grouping.groups) < 4:
        logger.warning(
            "No group has 4 documents, and a document is the unit of the test, so it has almost no power. "
            "Load each text as a file or a record of its own."
        )
    if kind == "meaning" and (
        methods := {sample.word.method or "" for sample in samples if not sample.has_vectors}
    ):
        logger.warning(
            "Words of the method %s are scored only by the shares of their senses, so a change of topic can "
            "count as one of meaning. `sensegraph cluster --method contextual` avoids that.",
            " and ".join(sorted(methods)),
        )

"""Aligns the induced senses of a graph with the senses of a dictionary, and reports the missing ones."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sensegraph.core.records import DictionarySense, Level
from sensegraph.core.senses import Sense, Word
from sensegraph.cypher.metadata import GraphMetadata, require_counts
from sensegraph.cypher.repositories.senses import SenseField, read_senses
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import Store
from sensegraph.dictionary.dictionaries import Dictionary
from sensegraph.dictionary.expressions import EXPRESSION_SAMPLE_SIZE, find_expression_keys
from sensegraph.dictionary.matches import Match, MatchScorer, MatchStatus, SenseScore, WordEntry
from sensegraph.errors import InputError
from sensegraph.graph.lookup import find_word, warn_if_stale
from sensegraph.graph.occurrences import read_examples
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.utils.progress import logger, track_progress
lazy from sensegraph.dictionary.encoder.scorer import EncoderMatchScorer
lazy from sensegraph.dictionary.sense_vectors import CountMatchScorer

#: An induced sense may be missing if its similarity to every dictionary sense of its word is below this.
DEFAULT_SIMILARITY_THRESHOLD = 0.33

_WORD_BATCH_SIZE = 100
_SENSE_FIELDS: tuple[SenseField, ...] = ("keywords", "occurrences")
_MAX_LISTED_SENSE_COUNT = 10


class MatchRequest(NamedTuple):
    """The validated options of `match`."""

    dictionary: Dictionary
    level: Level = "coarse"
    threshold: float = DEFAULT_SIMILARITY_THRESHOLD
    example_count: int = 3


class _Result(NamedTuple):
    match: Match
    word: Word
    sense: Sense


def match_senses(
    store: Store, metadata: GraphMetadata, request: MatchRequest, queries: Sequence[str]
) -> list[Match]:
    """Match the senses of `queries`, or of all words. The caller retries after a publication."""
    if not queries:
        entries = request.dictionary.select_entries(metadata, set(read_words(store).keys))
        return match_entries(store, metadata, request, entries)
    words = [find_word(store, metadata, query, _SENSE_FIELDS) for query in queries]
    entries = request.dictionary.select_entries(metadata, {word.key for word in words})
    word_batches = itertools.batched(words, _WORD_BATCH_SIZE, strict=False)
    return _SenseMatcher(store, metadata, request, entries).match_batches(word_batches, len(words))


def match_entries(
    store: Store, metadata: GraphMetadata, request: MatchRequest, entries: dict[str, list[DictionarySense]]
) -> list[Match]:
    """Match the senses of the words whose keys are in `entries`, a part of the request's dictionary."""
    word_batches = (
        list(read_senses(store, keys, _SENSE_FIELDS).values())
        for keys in itertools.batched(sorted(entries), _WORD_BATCH_SIZE, strict=False)
    )
    return _SenseMatcher(store, metadata, request, entries).match_batches(word_batches, len(entries))


class _SenseMatcher:
    """Scores each word with the model of its method, or with the graph's counts if that has none."""

    def __init__(
        self,
        store: Store,
        metadata: GraphMetadata,
        request: MatchRequest,
        entries: dict[str, list[DictionarySense]],
    ) -> None:
        self._store = store
        self._metadata = metadata
        self._request = request
        self._entries = entries
        self._scorers: dict[str | None, MatchScorer] = {}

    def match_batches(self, word_batches: Iterable[Sequence[Word]], word_count: int) -> list[Match]:
        results: dict[str, _Result] = {}  # By label: two queries may resolve to the same word.
        has_warned = False
        with track_progress("Matching senses", word_count) as advance_progress:
            for words in word_batches:
                has_warned = has_warned or warn_if_stale(words, self._metadata)
                results |= {result.match.label: result for result in self._match_words(words)}
                advance_progress(len(words))
        skipped_names = [name for scorer in self._scorers.values() for name in scorer.skipped_sense_names]
        _check_coverage(skipped_names, bool(results), self._metadata)
        missing_results = [result for result in results.values() if result.match.status == "missing"]
        self._attach_examples(missing_results)
        matches = {label: result.match for label, result in results.items()}
        matches |= {match.label: match for match in self._match_expressions(missing_results)}
        for match in matches.values():
            del match.examples[self._request.example_count :]
        return list(matches.values())

    def _match_words(self, words: Sequence[Word]) -> Iterator[_Result]:
        level = self._request.level
        entries_by_model = defaultdict(list)
        for word in words:
            if senses := [sense for sense in word.get_senses(level) if sense.is_encoded]:
                entries_by_model[word.model].append(WordEntry(word, senses, self._entries.get(word.key, [])))
        scores = {
            score.sense: score
            for model, entries in entries_by_model.items()
            for score in self._load_scorer(model).score_entries(entries)
        }
        for word in words:
            for sense in word.get_senses(level):
                if score := scores.get(sense) if sense.is_encoded else SenseScore(sense):
                    yield _Result(self._create_match(word, score), word, sense)

    def _match_expressions(self, missing_results: list[_Result]) -> Iterator[Match]:
        """Yield the matches of those missing senses that the entry of a phrase or an inflected form fits."""
        policy = create_vocabulary_policy(self._metadata)
        key_lists = [
            find_expression_keys(word.key, match.examples[:EXPRESSION_SAMPLE_SIZE], policy)
            if word.model
            else []
            for match, word, _ in missing_results
        ]
        if not any(key_lists):
            return
        entries = self._request.dictionary.select_entries(self._metadata, set(itertools.chain(*key_lists)))
        for (_, word, sense), keys in zip(missing_results, key_lists, strict=True):
            # A phrase has its own part of speech: "take place" is a verb.
            if candidates := [item._replace(pos="") for key in keys for item in entries.get(key, ())]:
                for score in self._load_scorer(word.model).score_entries(
                    [WordEntry(word, [sense], candidates)]
                ):
                    # The definition is that of the expression, so it must not be copied to the word.
                    if (match := self._create_match(word, score._replace(is_confident=False))).sense:
                        yield match

    def _load_scorer(self, model: str | None) -> MatchScorer:
        if model not in self._scorers:
            metadata = require_counts(self._store)
            self._scorers[model] = (
                EncoderMatchScorer(self._store, metadata, model, self._request.dictionary)
                if model
                else CountMatchScorer(self._store, metadata)
            )
        return self._scorers[model]

    def _select_status(self, score: SenseScore) -> MatchStatus:
        if score.is_name or score.sense.is_name:
            return "name"
        if not score.sense.is_encoded:
            return "not_encoded"
        is_distant = score.is_reportable and score.similarity < self._request.threshold
        return "missing" if is_distant or score.nearest is None else "matched"

    def _create_match(self, word: Word, score: SenseScore) -> Match:
        status = self._select_status(score)
        is_distant = score.nearest is not None and score.similarity < self._request.threshold
        if status == "name":
            # Names of one kind share their substitutes, so a high similarity does not identify one.
            score = SenseScore(score.sense)
        sense, nearest = score.sense, score.nearest
        return Match(
            word=word.name,
            label=sense.label,
            sense=nearest.sense if nearest and status == "matched" else None,
            similarity=round(score.similarity, 4),
            nearest=nearest.sense if nearest else None,
            definition=nearest.definition if nearest else None,
            focus=round(score.focus, 4),
            pos=sense.pos,
            share=sense.share,
            count=word.count,
            words=[keyword for keyword in sense.community.keywords if keyword != word.name],
            examples=[],
            status=status,
            confident=score.is_confident and status == "matched",
            priority=round(score.priority, 4) if status == "missing" else 0,
            unlisted_name=is_distant and status == "name",
        )

    def _attach_examples(self, results: list[_Result]) -> None:
        """A word with a model gets enough examples to find its expressions."""
        samples = []
        for match, word, sense in results:
            count = max(self._request.example_count, EXPRESSION_SAMPLE_SIZE if word.model else 0)
            samples.append((match, sense.occurrences[:count].tolist()))
        all_ids = itertools.chain.from_iterable(ids for _, ids in samples)
        examples_by_id = read_examples(self._store, self._metadata, all_ids)
        for match, occurrence_ids in samples:
            match.examples = [examples_by_id[occurrence_id] for occurrence_id in occurrence_ids]


def _check_coverage(skipped_names: list[str], has_matches: bool, metadata: GraphMetadata) -> None:
    """Warn about dictionary senses that were not compared, and raise InputError if there is no result."""
    if skipped_names:
        listed_names = skipped_names[:_MAX_LISTED_SENSE_COUNT]
        if len(skipped_names) > _MAX_LISTED_SENSE_COUNT:
            listed_names.append("…")
        message = (
            f"{len(skipped_names):,} dictionary senses cannot be compared, since their definitions and "
            f"examples have no word that graph {metadata.name!r} can use: {', '.join(listed_names)}."
        )
        if not has_matches:
            raise InputError(f"{message} Add examples in the graph's language, or load more text.")
        logger.warning("%s A word with only such senses is omitted.", message)
    if not has_matches:
        raise InputError(
            f"No word of the dictionary has senses in graph {metadata.name!r}. Check the dictionary's "
            "language, or induce the senses of its words with `sensegraph cluster --words`."
        )

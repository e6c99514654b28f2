"""Matches the senses of words with a model by meaning: contextual vectors, and substitutes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sensegraph.analysis.encoder.hub import MULTILINGUAL_MODEL
from sensegraph.analysis.senses.gloss_matching import (
    GlossProfiles,
    SenseProfile,
    choose_gloss,
    compute_match_logits,
    compute_missing_priority,
)
from sensegraph.core.records import DictionarySense
from sensegraph.core.senses import Sense
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.dictionary.dictionaries import Dictionary
from sensegraph.dictionary.encoder.glosses import get_defining_text
from sensegraph.dictionary.encoder.occurrence_vectors import OccurrenceSample, read_samples
from sensegraph.dictionary.encoder.profiles import ProfileBuilder
from sensegraph.dictionary.matches import SenseScore, WordEntry

# A word that has no entry in a part of speech is often mistagged, so it ranks as a typical flag.
_MISSING_ENTRY_LOGIT = -2.0


class _Calibration(NamedTuple):
    """The defaults are those of the English model, on which the weights were fitted."""

    logit_bias: float = 0
    median_headword_cosine: float = 0.26


# In this model, all uses of a word are more similar.
_CALIBRATIONS = {MULTILINGUAL_MODEL: _Calibration(-2.5, 0.48)}


class _Comparison(NamedTuple):
    """`lexeme_share` is the sense's proportion of the occurrences of its word in its part of speech."""

    sense: Sense
    sample: OccurrenceSample
    candidates: list[DictionarySense]
    lexeme_share: float
    is_name: bool


class EncoderMatchScorer:
    """Skips a dictionary sense without text. A name is compared only with capitalised entries."""

    def __init__(self, store: Store, metadata: GraphMetadata, model: str, dictionary: Dictionary) -> None:
        self._store = store
        self._metadata = metadata
        self._model = model
        self._profiles = ProfileBuilder(metadata, model, dictionary)
        self.skipped_sense_names: list[str] = []

    def score_entries(self, entries: Sequence[WordEntry]) -> Iterator[SenseScore]:
        senses = [
            sense
            for entry in entries
            for sense in entry.senses
            if not sense.is_name or _select_names(entry.list_candidates(sense))
        ]
        samples = read_samples(self._store, self._metadata, self._model, senses)
        comparisons = []
        for entry in entries:
            self.skipped_sense_names += [
                f"{entry.word.name} {item.sense}"
                for item in entry.dictionary_senses
                if not get_defining_text(item)
            ]
            for sense in entry.senses:
                sample, listed_senses = samples.get(sense), entry.list_candidates(sense)
                candidates = list(filter(get_defining_text, listed_senses))
                # The method `substitutes` does not mark names.
                if is_name := sense.is_name or bool(sample and sample.is_name):
                    candidates = _select_names(candidates)
                if sample and (candidates or not (is_name or listed_senses)):
                    lexeme_share = _compute_lexeme_share(entry, sense)
                    comparisons.append(_Comparison(sense, sample, candidates, lexeme_share, is_name))
                elif is_name or not listed_senses:
                    yield SenseScore(sense, is_name=is_name)
        if comparisons:
            yield from self._compare_senses(comparisons)

    def _compare_senses(self, comparisons: list[_Comparison]) -> Iterator[SenseScore]:
        keyed_senses = dict.fromkeys(
            (item.sense.word, candidate) for item in comparisons for candidate in item.candidates
        )
        rows = {keyed_sense: row for row, keyed_sense in enumerate(keyed_senses)}
        glosses = self._profiles.profile_glosses(list(rows)) if rows else None
        profiles = self._profiles.profile_senses({item.sense: item.sample for item in comparisons})
        for item, profile in zip(comparisons, profiles, strict=True):
            candidate_rows = [rows[item.sense.word, candidate] for candidate in item.candidates]
            candidate_glosses = glosses.select_rows(candidate_rows) if glosses and candidate_rows else None
            yield self._score_sense(item, profile, candidate_glosses)

    def _score_sense(
        self, comparison: _Comparison, profile: SenseProfile, glosses: GlossProfiles | None
    ) -> SenseScore:
        sense, sample, candidates, lexeme_share, is_name = comparison
        logit_bias, median_cosine = _CALIBRATIONS.get(self._model, _Calibration())
        focus = sample.compute_focus()
        if glosses is None:
            priority = compute_missing_priority(profile, _MISSING_ENTRY_LOGIT, focus, median_cosine)
            return SenseScore(sense, focus=focus, priority=priority)
        logits = compute_match_logits(profile, glosses) + logit_bias
        choice = choose_gloss(logits, lexeme_share, profile.sample_size)
        return SenseScore(
            sense=sense,
            nearest=candidates[choice.row],
            similarity=choice.similarity,
            focus=focus,
            is_name=is_name,
            is_confident=choice.is_confident,
            priority=compute_missing_priority(profile, choice.logit, focus, median_cosine),
        )


def _select_names(senses: list[DictionarySense]) -> list[DictionarySense]:
    return [sense for sense in senses if sense.lemma != sense.lemma.lower()]


def _compute_lexeme_share(entry: WordEntry, sense: Sense) -> float:
    shares = [
        other.share for other in entry.word.senses if (other.pos, other.level) == (sense.pos, sense.level)
    ]
    return sense.share / (sum(shares) or 1)

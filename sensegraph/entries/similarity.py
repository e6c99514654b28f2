"""The senses of other words that are most similar to a sense.

A pair is a candidate if one sense has the other's word as a keyword, so the work is linear in the senses.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.entries import SimilarSense
from sensegraph.core.records import Level
from sensegraph.core.senses import Sense, Word, format_sense_name
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.repositories.similarity import (
    SimilarityEdge,
    read_referring_keys,
    read_similar_senses,
    replace_similarity_edges,
)
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.graph.lookup import fold_form
from sensegraph.loader.vocabulary import get_key_function

_MAX_SIMILAR_COUNT = 5
_MIN_SCORE = 0.3
_MAX_REFERRING_WORD_COUNT = 20
_WORD_BATCH_SIZE = 500
# A keyword's weight is 1 / (_RANK_OFFSET + rank), and the headword counts as the first.
_RANK_OFFSET = 3


class _Profile(NamedTuple):
    """`weights` maps word keys to weights with unit norm. `kind` is equal for comparable senses."""

    word_key: str
    community_id: int
    kind: tuple[str | None, str | None, str, bool]
    weights: dict[str, float]
    centroid: NDArray[np.float16] | None
    reference: SimilarSense


def find_similar_senses(
    store: Store, metadata: GraphMetadata, word: Word, level: Level
) -> dict[str, list[SimilarSense]]:
    """Return the similar senses by label: the stored ones, or else those that are computed now."""
    if level == "coarse" and (stored := read_similar_senses(store, word.key, _MAX_SIMILAR_COUNT)):
        return stored
    if not any(sense.level and sense.is_encoded for sense in word.senses):
        return {}
    return {
        profile.reference.label: [replace(other.reference, score=score) for score, other in matches]
        for profile, matches in _match_words(store, metadata, [word.key], level)
    }


def store_similar_senses(writer: Writer, metadata: GraphMetadata, word_keys: Sequence[str] | None) -> None:
    """Replace the SIMILAR_TO relationships of the coarse senses of `word_keys`, or of all words."""
    edges = set()
    for profile, matches in _match_words(writer, metadata, word_keys, "coarse"):
        for score, other in matches:
            first, second = sorted((item.word_key, item.community_id) for item in (profile, other))
            edges.add(SimilarityEdge(*first, *second, score))
    replace_similarity_edges(writer, word_keys or (), sorted(edges))


def _match_words(
    store: Store, metadata: GraphMetadata, word_keys: Sequence[str] | None, level: Level
) -> Iterator[tuple[_Profile, list[tuple[float, _Profile]]]]:
    """Yield each sense of `word_keys` with its best matches, one for each other word."""
    profiles = _read_profiles(
        store, metadata, read_words(store).keys if word_keys is None else word_keys, level
    )
    other_profiles = []
    if word_keys is not None:
        other_keys = {key for profile in profiles for key in profile.weights}
        other_keys.update(read_referring_keys(store, word_keys, _MAX_REFERRING_WORD_COUNT))
        other_profiles = _read_profiles(store, metadata, sorted(other_keys - set(word_keys)), level)
    profiles_by_word, profiles_by_keyword = defaultdict(list), defaultdict(list)
    for profile in profiles + other_profiles:
        profiles_by_word[profile.word_key].append(profile)
        for key in profile.weights:
            profiles_by_keyword[key].append(profile)
    for profile in profiles:
        candidates = itertools.chain(
            profiles_by_keyword[profile.word_key], *map(profiles_by_word.__getitem__, profile.weights)
        )
        distinct_candidates = {other.community_id: other for other in candidates}.values()
        yield profile, _select_matches(profile, profiles_by_word[profile.word_key], distinct_candidates)


def _select_matches(
    profile: _Profile, own_profiles: list[_Profile], candidates: Iterable[_Profile]
) -> list[tuple[float, _Profile]]:
    """A candidate that is closer to another of the word's `own_profiles` shares the word, not the meaning."""
    matches = [
        (_compute_similarity(profile, other), other)
        for other in candidates
        if other.kind == profile.kind and other.word_key != profile.word_key
    ]
    rivals = [own for own in own_profiles if own.kind == profile.kind]
    best_matches: dict[str, tuple[float, _Profile]] = {}
    for score, other in sorted(matches, key=lambda match: (-match[0], match[1].reference.label)):
        if score < _MIN_SCORE or len(best_matches) == _MAX_SIMILAR_COUNT:
            break
        if all(_compute_similarity(rival, other) <= score for rival in rivals):
            best_matches.setdefault(other.word_key, (score, other))
    return list(best_matches.values())


def _compute_similarity(first: _Profile, second: _Profile) -> float:
    """Return the cosine of the keywords, or its geometric mean with the cosine of the centroids."""
    shared_keys = sorted(first.weights.keys() & second.weights.keys())
    score = sum(first.weights[key] * second.weights[key] for key in shared_keys)
    if first.centroid is not None and second.centroid is not None:
        cosine = float(first.centroid.astype(np.float32) @ second.centroid.astype(np.float32))
        score = math.sqrt(score * max(cosine, 0))
    return round(min(score, 1.0), 3)


def _read_profiles(
    store: Store, metadata: GraphMetadata, keys: Collection[str], level: Level
) -> list[_Profile]:
    """Omit link communities, which their words share, and unencoded senses, which have no substitutes."""
    profiles: list[_Profile] = []
    for batch in itertools.batched(keys, _WORD_BATCH_SIZE, strict=False):
        for word in read_senses(store, batch, ["keywords", "vectors"]).values():
            senses = (sense for sense in word.senses if sense.level == level and sense.is_encoded)
            profiles += (_build_profile(word, sense, metadata) for sense in senses)
    return profiles


def _build_profile(word: Word, sense: Sense, metadata: GraphMetadata) -> _Profile:
    to_key = get_key_function(metadata.is_jurgens_preset)
    keywords = [keyword for keyword in sense.community.keywords if keyword.lower() != word.name.lower()]
    keys = dict.fromkeys([word.key, *(to_key(fold_form(keyword, metadata)) for keyword in keywords)])
    weights = [1 / (_RANK_OFFSET + rank) for rank in range(len(keys))]
    norm = math.hypot(*weights)
    return _Profile(
        word_key=word.key,
        community_id=sense.community.id,
        kind=(word.method, word.model, sense.pos, sense.is_name),
        weights={key: weight / norm for key, weight in zip(keys, weights, strict=True)},
        centroid=_compute_centroid(word, sense) if word.method == "contextual" else None,
        reference=SimilarSense(
            sense.label, word.name, sense.given_name or format_sense_name(keywords) or word.name, 0
        ),
    )


def _compute_centroid(word: Word, sense: Sense) -> NDArray[np.float16] | None:
    """Return the unit mean of the sense's encoder vectors, from the typicality weights of its fine senses."""
    total = None
    for fine_sense in word.get_senses("fine"):
        if sense in (fine_sense, fine_sense.parent) and (vector := fine_sense.community.vector) is not None:
            # A model's dimension is even. With a bias, it gives an odd length, which a classifier doubles.
            direction = vector[: len(vector) // (2 - len(vector) % 2) - 1].astype(np.float32)
            term = direction * (fine_sense.share / (np.linalg.norm(direction) or 1))
            total = term if total is None else total + term
    return None if total is None else (total / (np.linalg.norm(total) or 1)).astype(np.float16)

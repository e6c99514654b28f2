"""The ambiguity score, by which `ambiguous_words` ranks words."""

import math
from collections import defaultdict
from collections.abc import Sequence

from sensegraph.core.senses import Sense


def find_dominant_pos(senses: Sequence[Sense]) -> str:
    """Return the part of speech whose senses have the highest total share, or "" if there are no senses.

    Fine senses repeat their parents' shares, and are not counted. Ties select the largest single sense.
    """
    shares_by_pos: defaultdict[str, list[float]] = defaultdict(list)
    for sense in senses:
        if sense.level != "fine":
            shares_by_pos[sense.pos].append(sense.share)
    return max(
        shares_by_pos, key=lambda pos: (math.fsum(shares_by_pos[pos]), max(shares_by_pos[pos])), default=""
    )


def compute_ambiguity(
    senses: Sequence[Sense], occurrence_count: int, sense_separation: float | None
) -> float:
    """Score a word highly if it is frequent, and its top two senses are both frequent and well separated.

    Names, and all but the dominant part of speech, are ignored.
    If the method supplies no `sense_separation`, it is 1 minus the
    overlap coefficient of the two senses' community members.
    """
    senses = [sense for sense in senses if not sense.is_name]
    pos = find_dominant_pos(senses)
    ranked_senses = sorted(
        (sense for sense in senses if sense.level != "fine" and sense.pos == pos),
        key=lambda sense: -sense.share,
    )
    if len(ranked_senses) < 2:
        return 0.0
    if sense_separation is None:
        first_keys, second_keys = (
            sense.community.members.keys() - {sense.word} for sense in ranked_senses[:2]
        )
        sense_separation = 1 - len(first_keys & second_keys) / max(min(len(first_keys), len(second_keys)), 1)
    return math.log1p(occurrence_count) * ranked_senses[1].share ** 0.25 * sense_separation**2

"""Saving a comparison in the graph, where the Browser queries read it."""

from sensegraph.comparison.results import Comparison, WordComparison
from sensegraph.cypher.repositories.comparisons import write_comparisons
from sensegraph.cypher.writer import Writer


def save_comparison(writer: Writer, comparison: Comparison, is_ranking: bool) -> None:
    """A ranking replaces all saved results for its field, and named words replace only their own."""
    write_comparisons(writer, comparison.field, list(map(_build_properties, comparison)), is_ranking)


def _build_properties(word: WordComparison) -> dict[str, object]:
    cells = [(sense, group) for sense in word.senses for group in sense.shares]
    return {
        "key": word.key,
        "score": word.score,
        "p_value": word.p_value,
        "significant": word.significant,
        "labels": [sense.label for sense, _ in cells],
        "names": [sense.name for sense, _ in cells],
        "groups": [group for _, group in cells],
        "shares": [sense.shares[group] for sense, group in cells],
    }

"""Finds the dictionary entries of the phrases and inflected forms that a sense's occurrences share.

A dictionary lists the *hole* of astronomy under "black hole", and the *spirit* that is drunk under "spirits".
"""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from sensegraph.core.entries import Example
from sensegraph.loader.vocabulary import VocabularyPolicy

#: The number of a sense's most typical occurrences that are inspected.
EXPRESSION_SAMPLE_SIZE = 8

_MAX_PHRASE_LENGTH = 3
_ADJACENT_WORDS = re.compile(r"(?:[ -]\w+)+")


def find_expression_keys(word_key: str, examples: Sequence[Example], policy: VocabularyPolicy) -> list[str]:
    """Return the keys of the expressions, other than the word itself, in at least half of `examples`."""
    counts = Counter(key for example in examples for key in _list_expression_keys(example, policy))
    return sorted(key for key, count in counts.items() if 2 * count >= len(examples) and key != word_key)


def _list_expression_keys(example: Example, policy: VocabularyPolicy) -> set[str]:
    """Return the word's form, and the phrases that contain the word. Any of their words may be inflected."""
    left_text, form, right_text = example.split_at_target()
    left_words = _list_adjacent_words(left_text[::-1])
    words = [*(word[::-1] for word in reversed(left_words)), form, *_list_adjacent_words(right_text)]
    spellings = [{word, *policy.language.list_lemmas(word)} for word in words]
    phrases = (
        separator.join(phrase_words)
        for start in range(len(left_words) + 1)
        for end in range(max(start + 1, len(left_words)) + 1, start + _MAX_PHRASE_LENGTH + 1)
        if end <= len(words)
        for phrase_words in itertools.product(*spellings[start:end])
        for separator in " -"
    )
    return set(map(policy.get_lemma_key, [form, *phrases]))


def _list_adjacent_words(text: str) -> list[str]:
    """Return the first words of `text`, up to any punctuation."""
    match = _ADJACENT_WORDS.match(text)
    return re.findall(r"\w+", match[0])[: _MAX_PHRASE_LENGTH - 1] if match else []

"""Aligning the answers of a key with the instances of the gold key."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from sensegraph.core.pos import parse_word_name
from sensegraph.core.records import Key, WeightedLabels
from sensegraph.errors import InputError


class Alignment(NamedTuple):
    """A key's answers in the order of the gold key.

    Attributes:
        answers: for each gold word, the answers in the order of its instance ids, followed by the answers
            for instances of that word that are not in the gold key.
        unknown_count: the number of the key's instances that are not in the gold key, over all words.
    """

    answers: dict[str, list[WeightedLabels]]
    unknown_count: int


def align_key(key: Key, gold_ids: Mapping[str, Sequence[str]]) -> Alignment:
    """Match instances by word and id. A gold word that is not in `key` may match an alias: bank for bank.n.

    Ids alone are ambiguous, because some test sets number each word's instances from 1.
    """
    gold_to_key_words = _match_words(key, gold_ids)
    answers: dict[str, list[WeightedLabels]] = {}
    unmatched_key = {key_word: dict(instances) for key_word, instances in key.items()}
    for gold_word, instance_ids in gold_ids.items():
        key_words = gold_to_key_words[gold_word]
        instances = _merge_instances(key, key_words)
        answers[gold_word] = [instances.get(instance_id, []) for instance_id in instance_ids]
        for key_word, instance_id in product(key_words, instance_ids):
            unmatched_key[key_word].pop(instance_id, None)
    for gold_word, key_words in gold_to_key_words.items():
        answers[gold_word] += filter(None, _merge_instances(unmatched_key, key_words).values())
    return Alignment(answers, sum(map(len, unmatched_key.values())))


def _match_words(key: Key, gold_ids: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Map each gold word to itself if it is in `key`, and otherwise to its aliases in `key`."""
    unmatched_by_lemma = defaultdict(list)
    for key_word in key:
        if key_word not in gold_ids:
            unmatched_by_lemma[parse_word_name(key_word)[0]].append(key_word)
    gold_to_key_words = {}
    for gold_word in gold_ids:
        lemma, pos = parse_word_name(gold_word)
        aliases = [
            key_word
            for key_word in unmatched_by_lemma[lemma]
            if not pos or parse_word_name(key_word)[1] in (pos, "")
        ]
        gold_to_key_words[gold_word] = [gold_word] if gold_word in key else aliases
    return gold_to_key_words


def _merge_instances(key: Key, words: Sequence[str]) -> dict[str, WeightedLabels]:
    """Merge the instances of `words`, prefixing labels so that those of different words stay distinct."""
    if len(words) == 1:
        return key[words[0]]
    return {
        instance_id: [(f"{word} {label}", weight) for label, weight in labels]
        for word in reversed(words)
        for instance_id, labels in key[word].items()
    }


def check_overlap(key: Key, gold_ids: Mapping[str, Sequence[str]], alignment: Alignment) -> None:
    """Raise InputError, with an example of the mismatch, if `key` labels no instance of the gold key."""
    if any(any(alignment.answers[word][: len(instance_ids)]) for word, instance_ids in gold_ids.items()):
        return
    labeled_instances = [
        (word, instance_id)
        for word, instances in key.items()
        for instance_id, labels in instances.items()
        if labels
    ]
    if not labeled_instances:
        raise InputError(
            "The key labels no instance. Its lines must have the format: word instance-id label."
        )
    lemma_to_gold_word = {parse_word_name(word)[0]: word for word in gold_ids}
    lemma_matches = [
        (word, instance_id)
        for word, instance_id in labeled_instances
        if parse_word_name(word)[0] in lemma_to_gold_word
    ]
    key_word, instance_id = (lemma_matches or labeled_instances)[0]
    if key_word in gold_ids:
        gold_word = key_word
    else:
        gold_word = lemma_to_gold_word.get(parse_word_name(key_word)[0], next(iter(gold_ids)))
    cause = "instance ids" if lemma_matches and instance_id not in gold_ids[gold_word] else "words"
    raise InputError(
        f"The key shares no instance with the gold key, because their {cause} differ: the key has "
        f"'{key_word} {instance_id}' where the gold key has '{gold_word} {gold_ids[gold_word][0]}'. "
        "Specify two keys for the same test set."
    )

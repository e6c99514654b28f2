"""Each word's training data, in the form that all four systems read."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sensegraph.analysis.scores.alignment import align_key
from sensegraph.core.pos import parse_word_name
from sensegraph.core.records import NEW_SENSE, DictionarySense, Instance, Key, Passage
from sensegraph.errors import InputError
from sensegraph.jaist.data.instances import TokenizedInstance, list_spellings, tokenize_passages_as_instances
from sensegraph.utils.progress import logger

#: Training time is cubic in a word's instance count, so a word with more instances is sampled.
MAX_INSTANCE_COUNT = 3000


class TokenizedSense(NamedTuple):
    """A dictionary sense with its tokenised texts, and the number of its training instances."""

    dictionary_sense: DictionarySense
    instance_count: int
    definition: TokenizedInstance
    examples: list[TokenizedInstance]

    @property
    def label(self) -> str:
        return self.dictionary_sense.sense


class TrainingWord(NamedTuple):
    """`gold_labels[i]` holds the senses of `instances[i]`. `senses` excludes NEW, and is sorted by count."""

    name: str
    instances: list[TokenizedInstance]
    gold_labels: list[list[str]]
    senses: list[TokenizedSense]
    most_frequent_sense: str

    @property
    def sense_labels(self) -> list[str]:
        return [sense.label for sense in self.senses]


def group_by_word(instances: Iterable[Instance]) -> dict[str, list[Instance]]:
    instances_by_word = defaultdict(list)
    for instance in instances:
        instances_by_word[instance.word].append(instance)
    return dict(instances_by_word)


def match_word_name(name: str, trained_names: Collection[str]) -> str | None:
    """Return `name` if it is in `trained_names`, or else the only one with its lemma and a compatible POS."""
    if name in trained_names:
        return name
    lemma, pos = parse_word_name(name)
    matches = []
    for trained_name in trained_names:
        trained_lemma, trained_pos = parse_word_name(trained_name)
        if trained_lemma == lemma and _is_compatible_pos(pos, trained_pos):
            matches.append(trained_name)
    return matches[0] if len(matches) == 1 else None


def _is_compatible_pos(first_pos: str, second_pos: str) -> bool:
    """An unknown part of speech, which is "", is compatible with any other."""
    return first_pos == second_pos or "" in (first_pos, second_pos)


def build_training_words(
    instances_by_word: Mapping[str, Sequence[Instance]],
    gold_key: Key,
    inventory: Sequence[DictionarySense],
    language: str,
) -> list[TrainingWord]:
    """Join the instances with their gold senses and dictionary senses. Untagged instances are skipped."""
    ids_by_word = {name: [instance.id for instance in group] for name, group in instances_by_word.items()}
    answers_by_word = align_key(gold_key, ids_by_word).answers
    senses_by_lemma = defaultdict(list)
    for sense in inventory:
        senses_by_lemma[sense.lemma].append(sense)
    words = []
    untagged_count = 0
    for name, instances in instances_by_word.items():
        answers = answers_by_word[name][: len(instances)]
        tagged_instances = [instance for instance, answer in zip(instances, answers, strict=False) if answer]
        untagged_count += len(instances) - len(tagged_instances)
        if tagged_instances:
            target = instances[0].target
            senses = [
                sense for sense in senses_by_lemma[target.lemma] if _is_compatible_pos(sense.pos, target.pos)
            ]
            gold_labels = [[label for label, _ in answer] for answer in answers if answer]
            words.append(build_training_word(tagged_instances, gold_labels, senses, language))
    _check_training_words(words, untagged_count)
    if inventory:
        _check_inventory(words, inventory)
    return words


def build_training_word(
    instances: Sequence[Instance],
    gold_labels: Sequence[list[str]],
    dictionary_senses: Sequence[DictionarySense],
    language: str,
) -> TrainingWord:
    """Tokenise one word's data. A gold sense that is not in `dictionary_senses` gets an empty definition."""
    name, target = instances[0].word, instances[0].target
    if len(instances) > MAX_INSTANCE_COUNT:
        logger.warning("Training on %d of the %d instances of %s.", MAX_INSTANCE_COUNT, len(instances), name)
    label_counts = Counter(label for labels in gold_labels for label in labels)
    sample_indices = _sample_instance_indices(gold_labels)
    passages = (instances[index].to_passage() for index in sample_indices)
    tokenized_instances = list(
        tokenize_passages_as_instances(passages, language, list_spellings(target.lemma))
    )
    target_forms = {instance.get_token(0).form for instance in tokenized_instances if instance.has_target}
    target_spellings = {*list_spellings(target.lemma), *target_forms}
    senses_by_label = {
        label: DictionarySense(lemma=target.lemma, sense=label, definition="", pos=target.pos)
        for label in label_counts
    }
    senses_by_label |= {sense.sense: sense for sense in dictionary_senses}
    senses_by_label.pop(NEW_SENSE, None)
    senses = [
        TokenizedSense(
            dictionary_sense=sense,
            instance_count=label_counts[sense.sense],
            definition=next(tokenize_passages_as_instances([Passage(sense.definition)], language)),
            examples=list(
                tokenize_passages_as_instances(map(Passage, sense.examples), language, target_spellings)
            ),
        )
        for sense in sorted(senses_by_label.values(), key=lambda sense: -label_counts[sense.sense])
    ]
    return TrainingWord(
        name=name,
        instances=tokenized_instances,
        gold_labels=[gold_labels[index] for index in sample_indices],
        senses=senses,
        most_frequent_sense=label_counts.most_common(1)[0][0],
    )


def _sample_instance_indices(gold_labels: Sequence[list[str]]) -> list[int]:
    """Return up to MAX_INSTANCE_COUNT indices: a seeded sample, stratified by sense, that has every sense."""
    if len(gold_labels) <= MAX_INSTANCE_COUNT:
        return list(range(len(gold_labels)))
    total_counts = Counter(labels[0] for labels in gold_labels)
    visited_counts = Counter[str]()
    quantiles = np.empty(len(gold_labels))
    for index in np.random.default_rng(0).permutation(len(gold_labels)):
        label = gold_labels[index][0]
        quantiles[index] = visited_counts[label] / total_counts[label]
        visited_counts[label] += 1
    return sorted(np.argsort(quantiles, kind="stable")[:MAX_INSTANCE_COUNT].tolist())


def _check_training_words(words: list[TrainingWord], untagged_count: int) -> None:
    if not words:
        raise InputError(
            f"The --gold key has none of the training instances ({untagged_count:,} were read). "
            "Specify a key with the same words and instance ids."
        )
    if untagged_count:
        logger.warning("Skipped %d training instances that have no sense.", untagged_count)
    for word in words:
        if not word.senses:
            raise InputError(
                f"Every training instance of {word.name} has the sense {NEW_SENSE}. Tag at least one with a "
                "dictionary sense, or list the word's senses in --inventory."
            )


def _check_inventory(words: list[TrainingWord], inventory: Sequence[DictionarySense]) -> None:
    inventory_senses = {(sense.lemma, sense.sense) for sense in inventory}
    training_senses = [
        (sense.dictionary_sense.lemma, sense.label)
        for word in words
        for sense in word.senses
        if sense.instance_count
    ]
    missing_senses = [sense for sense in training_senses if sense not in inventory_senses]
    if training_senses and missing_senses == training_senses:
        raise InputError(
            f"--inventory lists none of the training senses: its first sense is '{inventory[0].lemma} "
            f"{inventory[0].sense}', and that of the training data is '{' '.join(training_senses[0])}'. "
            "Use the same lemmas and sense labels in both."
        )
    if missing_senses:
        logger.warning(
            "The inventory lacks %d training senses, such as '%s %s'.",
            len(missing_senses),
            *missing_senses[0],
        )

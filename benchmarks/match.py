"""Tests whether `match` flags a meaning that was removed from WordNet, and chooses the right sense.

Usage: python benchmarks/match.py DATA [--graph NAME] [--semcor-graph NAME] [--semcor-words N] [--tuning]

DATA contains wikipedia/ and semcor/. A graph that is not named is built, and then dropped. In a named one,
only the benchmark's words that are not encoded yet are clustered. Writes the section "match" of
docs/results/accuracy.md, and prints the first flags. With --tuning, it only prints the tuning words' results.
"""

import gzip
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

from harness.arguments import create_parser
from harness.homonyms import TEST_HOMONYMS, TUNING_HOMONYMS, Homonym
from harness.sections import ACCURACY_PAGE, format_table, write_section

import sensegraph
from sensegraph.core.entries import Example
from sensegraph.core.records import DictionarySense
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import open_store
from sensegraph.dictionary.matches import Match, rank_missing_senses
from sensegraph.loader.datasets.wordnet import fetch_wordnet_jar, load_wordnet_senses
from sensegraph.loader.datasets.wordnet_files import read_sense_keys
from sensegraph.loader.languages import get_language
from sensegraph.workflows.match import match

type SenseCategory = Literal["hidden", "retained", "unclear"]
#: The category of each of a word's senses by label, most frequent first.
type CategoriesByLabel = dict[str, SenseCategory]

MAX_OCCURRENCE_COUNT = 100
MIN_VOTE_PROPORTION = 0.25
HOMONYM_CONTEXT_COUNT = 150
SEMCOR_CONTEXT_COUNT = 100
#: The tuning words, as slices of each corpus's words in a fixed random order.
WIKIPEDIA_TUNING_SLICE = slice(300, 1000)
SEMCOR_TUNING_SLICE = slice(40, 80)
PRINTED_FLAG_COUNT = 30
TEMPORARY_GRAPH = "benchmark-match"
HIDDEN_MEANING_DICTIONARY = "WordNet, with the meaning hidden"


def classify_sense(homonym: Homonym, examples: list[Example]) -> SenseCategory:
    """Classify an induced sense by the indicator words in its `examples`, independently of `match`."""
    list_lemmas = get_language("en").list_lemmas
    margins = []
    for example in examples:
        forms = re.findall(r"\w+", example.text.lower())
        words = {word for form in forms for word in (form, *list_lemmas(form))}
        margins.append(len(words & homonym.hidden_indicators) - len(words & homonym.retained_indicators))
    hidden_vote_count = sum(margin > 0 for margin in margins)
    retained_vote_count = sum(margin < 0 for margin in margins)
    min_vote_count = max(MIN_VOTE_PROPORTION * len(examples), 1)
    if hidden_vote_count >= max(min_vote_count, 2 * retained_vote_count):
        return "hidden"
    if retained_vote_count >= max(min_vote_count, 2 * hidden_vote_count):
        return "retained"
    return "unclear"


def classify_noun_senses(homonym: Homonym, graph: str) -> CategoriesByLabel:
    entry = sensegraph.senses(f"{homonym.word}.n", examples=MAX_OCCURRENCE_COUNT, graph=graph)
    return {sense.label: classify_sense(homonym, sense.examples) for sense in entry.senses}


def build_dictionaries(homonyms: Sequence[Homonym]) -> dict[str, list[DictionarySense]]:
    """Return the inventory of each experimental condition, by row label."""
    words = {homonym.word for homonym in homonyms}
    noun_senses = [sense for sense in load_wordnet_senses(words.__contains__) if sense.pos == "n"]
    retained_senses = [
        sense
        for homonym in homonyms
        for rank, sense in enumerate(
            (sense for sense in noun_senses if sense.lemma.lower() == homonym.word), 1
        )
        if rank not in homonym.hidden_sense_ranks
    ]
    return {
        HIDDEN_MEANING_DICTIONARY: retained_senses,
        "The same, without synonyms or related synsets": [
            sense._replace(synonyms=(), hypernyms=(), related_glosses=()) for sense in retained_senses
        ],
        "Control: WordNet with nothing hidden": noun_senses,
    }


def select_labels(categories: CategoriesByLabel, category: SenseCategory) -> list[str]:
    return [label for label in categories if categories[label] == category]


def find_main_hidden_label(categories: CategoriesByLabel) -> str | None:
    """Return the label of the most frequent sense that has the hidden meaning, if one was induced."""
    return next(iter(select_labels(categories, "hidden")), None)


def format_ratio(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({count / max(total, 1):.1%})"


def summarize_flags(categories_by_word: dict[str, CategoriesByLabel], matches: dict[str, Match]) -> list[str]:
    """Return the cells of a row of the table of homonyms."""

    def format_flag_count(labels: Sequence[str | None]) -> str:
        return f"{sum(label in flagged_labels for label in labels)} of {len(labels)}"

    flagged_labels = {label for label, result in matches.items() if result.status == "missing"}
    hidden_labels = list(map(find_main_hidden_label, categories_by_word.values()))
    all_categories = {
        label: category
        for categories in categories_by_word.values()
        for label, category in categories.items()
    }
    return [
        format_flag_count(hidden_labels),
        str(sum(matches[label].unlisted_name for label in hidden_labels if label)),
        format_flag_count(select_labels(all_categories, "retained")),
        format_flag_count(select_labels(all_categories, "unclear")),
    ]


def describe_miss(homonym: Homonym, result: Match | None) -> str:
    """`result` is that of the hidden meaning's sense, or None if that was not induced."""
    if result is None:
        reason = "not induced"
    elif result.status == "name":
        reason = "an unlisted name" if result.unlisted_name else "a name"
    else:
        reason = f"matched at {result.similarity:.2f}"
    return f"*{homonym.word}* ({homonym.hidden_meaning}: {reason})"


def build_homonym_results(homonyms: Sequence[Homonym], graph: str) -> str:
    """Return a table of totals by dictionary, and the list of the meanings that were missed."""
    categories_by_word = {homonym.word: classify_noun_senses(homonym, graph) for homonym in homonyms}
    queries = [f"{homonym.word}.n" for homonym in homonyms]
    matches_by_dictionary = {
        name: {
            result.label: result for result in match(queries, inventory=inventory, examples=0, graph=graph)
        }
        for name, inventory in build_dictionaries(homonyms).items()
    }
    table = format_table(
        [
            "Dictionary",
            "Hidden meanings flagged",
            "Reported as unlisted names instead",
            "Retained senses flagged",
            "Unclear senses flagged",
        ],
        [
            [name, *summarize_flags(categories_by_word, matches)]
            for name, matches in matches_by_dictionary.items()
        ],
    )
    matches = matches_by_dictionary[HIDDEN_MEANING_DICTIONARY]
    misses = []
    for homonym in homonyms:
        result = matches.get(find_main_hidden_label(categories_by_word[homonym.word]))
        if not result or result.status != "missing":
            misses.append(describe_miss(homonym, result))
    return f"{table}\n\nMissed: {', '.join(misses) or 'none'}."


def split_words(words: set[str], tuning_slice: slice, is_tuning: bool) -> list[str]:
    """Return the tuning words or the others, in a fixed random order."""
    shuffled_words = sorted(words)
    random.Random(0).shuffle(shuffled_words)
    if is_tuning:
        return shuffled_words[tuning_slice]
    del shuffled_words[tuning_slice]
    return shuffled_words


def read_encoded_keys(graph: str) -> set[str]:
    with open_store(graph, None) as store:
        words = read_senses(store, read_words(store).keys, [])
    return {key for key, word in words.items() if any(sense.is_encoded for sense in word.senses)}


def summarize_unmodified_wordnet(graph: str, is_tuning: bool) -> str:
    """Match the encoded words that are in WordNet, except the homonyms, and print the first flags."""
    homonyms = {homonym.word for homonym in (*TEST_HOMONYMS, *TUNING_HOMONYMS)}
    words = set(split_words(read_encoded_keys(graph) - homonyms, WIKIPEDIA_TUNING_SLICE, is_tuning))
    listed_words = {sense.lemma.lower() for sense in load_wordnet_senses(words.__contains__)}
    matches = match(sorted(listed_words), graph=graph)
    for result in rank_missing_senses(matches)[:PRINTED_FLAG_COUNT]:
        examples = ["{}[{}]{}".format(*example.split_at_target()) for example in result.examples]
        print(f"{result.label} {result.priority:.2f} {result.words[:4]}", *examples, sep="\n    ")
    counts = Counter(result.status for result in matches)
    flag_ratio = format_ratio(counts["missing"], counts["matched"] + counts["missing"])
    confident_count = sum(result.confident for result in matches)
    unlisted_count = sum(result.unlisted_name for result in matches)
    return (
        f"With nothing hidden, on {len(listed_words):,} other encoded words, `match` flags **{flag_ratio}** "
        f"of the senses that are not names,\nand matches {confident_count:,} confidently. "
        f"Of {counts['name']:,} names, {unlisted_count:,} are reported as unlisted."
    )


def read_semcor_instances(data_directory: Path, word_count: int | None, is_tuning: bool) -> list[dict]:
    with gzip.open(data_directory / "semcor" / "instances.jsonl.gz", "rt", encoding="utf-8") as file:
        instances = list(map(json.loads, file))
    all_lemmas = {instance["lemma"] for instance in instances}
    lemmas = set(split_words(all_lemmas, SEMCOR_TUNING_SLICE, is_tuning)[:word_count])
    return [instance for instance in instances if instance["lemma"] in lemmas]


def label_instances(instances: list[dict], graph: str) -> dict[str, str]:
    """Map the id of each instance to its induced sense."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "instances.jsonl")
        path.write_text("".join(json.dumps(instance) + "\n" for instance in instances), "utf-8")
        key = sensegraph.label(path, best_only=True, graph=graph).key
    return {instance_id: labels[0][0] for word in key.values() for instance_id, labels in word.items()}


def build_semcor_table(instances: list[dict], graph: str) -> str:
    lemmas = {instance["lemma"] for instance in instances}
    synsets = read_sense_keys(fetch_wordnet_jar())
    groups = {(item["lemma"], synsets.get(item["wordnet"], "")): item["sense"] for item in instances}
    first_synsets = {
        (item.lemma.lower(), item.pos): item.sense for item in load_wordnet_senses(lemmas.__contains__)[::-1]
    }
    matches = {result.label: result for result in match(sorted(lemmas), examples=0, graph=graph)}
    labels = label_instances(instances, graph)
    pairs = [(instance, matches.get(labels.get(instance["id"]))) for instance in instances]
    confident_pairs = [(instance, result) for instance, result in pairs if result and result.confident]

    def format_accuracy(answers: list[tuple[dict, str | None]]) -> str:
        correct_count = sum(groups.get((item["lemma"], synset)) == item["sense"] for item, synset in answers)
        return format_ratio(correct_count, len(answers))

    return format_table(
        [f"Instances of {len(lemmas)} words", "`match`", "WordNet's first sense"],
        [
            [
                name,
                format_accuracy([(item, result and result.sense) for item, result in subset]),
                format_accuracy([(item, first_synsets[item["lemma"], item["pos"]]) for item, _ in subset]),
            ]
            for name, subset in (("All", pairs), ("With a confident match", confident_pairs))
        ],
    )


def build_section(graph: str, homonyms: Sequence[Homonym], semcor_table: str, is_tuning: bool) -> str:
    return f"""## Dictionary matching

`python benchmarks/match.py DATA` hides one meaning of each of {len(homonyms)} homonyms from WordNet 3.1, \
and runs
[`match`](../guides/dictionaries.md#matching-induced-senses) with default settings on a graph of 15,044 \
Wikipedia articles.
Homonyms past the budget are clustered on {HOMONYM_CONTEXT_COUNT} occurrences. Model-labelled indicator \
words in its contexts give each induced noun
sense the hidden meaning, a retained one, or neither (unclear). A hidden meaning counts only if its most \
frequent sense is flagged.

{build_homonym_results(homonyms, graph)}

{summarize_unmodified_wordnet(graph, is_tuning)}

On SemCor, each word is clustered on {SEMCOR_CONTEXT_COUNT} occurrences. An instance is correct if the match \
of its induced sense is in its OntoNotes
group; a flag or a name is wrong. WordNet's order comes from SemCor's own frequencies, and `match` uses it \
as a prior.

{semcor_table}"""


@contextmanager
def open_graph(name: str | None, build_graph: Callable[..., object]) -> Iterator[str]:
    """Yield `name`, or else the name of a temporary graph that `build_graph(graph=...)` creates."""
    if name:
        yield name
        return
    build_graph(graph=TEMPORARY_GRAPH)
    try:
        yield TEMPORARY_GRAPH
    finally:
        sensegraph.drop(graph=TEMPORARY_GRAPH)


def encode_words(words: set[str], context_count: int, graph: str) -> None:
    if unencoded_words := sorted(words - read_encoded_keys(graph)):
        sensegraph.cluster(words=unencoded_words, max_contexts=context_count, graph=graph)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--graph", metavar="NAME")
    parser.add_argument("--semcor-graph", metavar="NAME")
    parser.add_argument("--semcor-words", metavar="N", type=int, help="by default, all")
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    data_directory = options.data_directory
    instances = read_semcor_instances(data_directory, options.semcor_words, options.tuning)
    load_semcor = partial(sensegraph.load, data_directory / "semcor" / "corpus.jsonl.gz")
    with open_graph(options.semcor_graph, load_semcor) as graph:
        encode_words({instance["lemma"] for instance in instances}, SEMCOR_CONTEXT_COUNT, graph)
        semcor_table = build_semcor_table(instances, graph)
    homonyms = TUNING_HOMONYMS if options.tuning else TEST_HOMONYMS
    with open_graph(options.graph, partial(sensegraph.induce, data_directory / "wikipedia")) as graph:
        encode_words({homonym.word for homonym in homonyms}, HOMONYM_CONTEXT_COUNT, graph)
        section = build_section(graph, homonyms, semcor_table, options.tuning)
    if options.tuning:
        print(section)
    else:
        write_section(ACCURACY_PAGE, "match", section)


if __name__ == "__main__":
    main()

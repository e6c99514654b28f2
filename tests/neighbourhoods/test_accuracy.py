"""Accuracy of the default method on real text: pseudowords in a subset of WordNet's glosses.

A pseudoword replaces two unrelated nouns, so the replaced noun is the gold sense of each occurrence.
"""

import json
import re

import pytest
from support.snapshots import generate_graph_name

import sensegraph
from sensegraph.loader.datasets.wordnet import load_wordnet_synsets

NOUN_PAIRS = {
    "blicket": ("disease", "river"),
    "daxon": ("flower", "money"),
    "wugget": ("music", "blood"),
    "fendle": ("church", "acid"),
    "toma": ("fish", "law"),
    "zorb": ("ship", "language"),
}
PSEUDOWORDS = {noun: pseudoword for pseudoword, nouns in NOUN_PAIRS.items() for noun in nouns}
NOUN_PATTERN = re.compile(rf"\b({'|'.join(PSEUDOWORDS)})(?:s|es)?\b", re.IGNORECASE)
MONOSEMOUS_WORDS = """
    shrub herb mammal insect vehicle garment poet brain wine century bird island mountain fruit leaf
    meat weapon fabric skin muscle lake writer child woman animal metal coast hair ocean town
""".split()  # noqa: SIM905
GLOSS_STRIDE = 4


def replace_nouns(text):
    return NOUN_PATTERN.sub(lambda match: PSEUDOWORDS[match[1].lower()], text)


@pytest.fixture(scope="module")
def gloss_dataset(server, tmp_path_factory):
    """A graph of every gloss with one of the nouns and a sample of the rest, and a test set of the former."""
    texts, records = [], []
    for index, synset in enumerate(load_wordnet_synsets()):
        nouns = NOUN_PATTERN.findall(synset.gloss)
        if nouns or index % GLOSS_STRIDE == 0:
            texts.append(replace_nouns(synset.gloss))
        if len(nouns) == 1:
            noun = nouns[0].lower()
            records.append(
                {"id": synset.id, "lemma": PSEUDOWORDS[noun], "pos": "n", "text": texts[-1], "sense": noun}
            )
    path = tmp_path_factory.mktemp("glosses") / "test.jsonl"
    graph_name = generate_graph_name()
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    sensegraph.load(texts=texts, context="line", graph=graph_name)
    sensegraph.cluster(words=[*NOUN_PAIRS, *MONOSEMOUS_WORDS], method="neighbourhoods", graph=graph_name)
    yield graph_name, path
    sensegraph.drop(graph=graph_name)


@pytest.mark.parametrize(
    ("level", "min_purity", "sense_count_range"), [("coarse", 0.94, (2, 5)), ("fine", 0.95, (13, 20))]
)
def test_senses_of_pseudowords_separate_their_nouns(gloss_dataset, level, min_purity, sense_count_range):
    """Recorded purity and mean sense count: 0.962 and 4.2 (coarse), 0.965 and 16.3 (fine)."""
    graph_name, path = gloss_dataset
    scores = sensegraph.evaluate(sensegraph.label(path, level=level, graph=graph_name).key, path)
    assert scores.unlabelled == 0 and scores.purity >= min_purity
    assert sense_count_range[0] <= scores.clusters <= sense_count_range[1]


def test_coarse_ari_matches_the_recorded_value(gloss_dataset):
    """Recorded: 0.634. The margin allows for rounding on other processors."""
    graph_name, path = gloss_dataset
    assert sensegraph.evaluate(sensegraph.label(path, graph=graph_name).key, path).ari >= 0.6


def test_monosemous_words_are_rarely_split(gloss_dataset):
    """Recorded: 6 of the 30."""
    entries = [
        sensegraph.senses(f"{word}.n", examples=0, graph=gloss_dataset[0]) for word in MONOSEMOUS_WORDS
    ]
    assert len([entry.word for entry in entries if len(entry.senses) != 1]) <= 7

"""Collocations, examples and similar senses that are computed on demand, for the method `neighbourhoods`."""

import math
import re

import numpy as np
from support import corpora

import sensegraph
from sensegraph.core.occurrences import pack_occurrence_ids
from sensegraph.entries import usages


def test_collocations_equal_the_counts_in_the_senses_sentences(record_graph, records):
    entry = sensegraph.senses("bank", examples=1000, graph=record_graph)
    corpus = " ".join(record["text"] for record in records)
    for sense in entry.senses:
        assert sense.sample_size == len(sense.examples) == round(sense.share * entry.count)
        collocations = [item for item in sense.collocations if item.relation == "object_of"]
        assert collocations == sorted(collocations, key=lambda item: -item.log_dice) != []
        for item in collocations:
            assert item.pattern == f"{item.word} ~"
            assert item.count == sum(
                bool(re.search(rf"{item.word}e?d the bank", example.text)) for example in sense.examples
            )
            collocate_count = len(re.findall(rf" {item.word}(e?d)?\b", corpus))
            assert item.log_dice == round(
                14 + math.log2(2 * item.count / (sense.sample_size + collocate_count)), 2
            )


def test_similar_senses_are_of_other_words_on_the_same_topic(record_graph):
    for sense in sensegraph.senses("bank", graph=record_graph).senses:
        [nouns] = [
            text.split()
            for text in corpora.NOUNS_BY_TOPIC.values()
            if set(sense.words[:5]) & set(text.split())
        ]
        assert len({other.word for other in sense.similar} & set(nouns)) == 5


def test_terminal_and_notebook_name_the_sample(record_graph, run_command):
    entry = sensegraph.senses("bank", graph=record_graph)
    sense = entry.senses[0]
    for output in (entry._repr_html_(), run_command("senses", "bank", "--graph", record_graph).stdout):
        assert f"collocations in {sense.sample_size} sampled lines" in output
        assert sense.similar[0].label in output


def test_examples_are_whole_and_distinct_sentences(graph):
    expected_texts = {
        "A heron waited on the muddy bank of the stream.",
        "The children climbed down the steep bank to swim.",
    }
    texts = [
        *(f"bank, left (see map {index}); river" for index in range(4)),
        *(f"The boat drifted toward the bank in the {time}." for time in ("morning", "evening", "night")),
        *sorted(expected_texts),
    ]
    sensegraph.induce(texts=texts, method="neighbourhoods", graph=graph)
    [sense] = sensegraph.senses("bank", graph=graph).senses
    [other_text] = {example.text for example in sense.examples} - expected_texts
    assert len(sense.examples) == 3 and other_text.startswith("The boat")


def test_the_first_blocks_include_one_of_a_rare_sense():
    frequent_sample = pack_occurrence_ids(np.arange(100).repeat(3), np.arange(300))
    rare_sample = pack_occurrence_ids(np.array([200, 201]), np.arange(2))
    assert 200 in usages._rank_blocks([frequent_sample, rare_sample])[: usages.MAX_BLOCK_COUNT]

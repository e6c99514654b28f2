"""`find_duplicates` against a reference that compares every pair of files."""

import itertools
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from sensegraph.loader.ingest.deduplication import CorpusFile, find_duplicates
from sensegraph.loader.storage.passage_table import PASSAGE_DTYPE

PASSAGE_CHARS = 40
RECORD_THRESHOLD = 1000


def are_copies(first, second, has_same_name):
    first, second = (
        {identity for identity in file if identity < RECORD_THRESHOLD} for file in (first, second)
    )
    shared_count = len(first & second)
    min_proportion = 0.5 if has_same_name else 0.9
    return shared_count * PASSAGE_CHARS >= 256 and shared_count >= min_proportion * min(
        len(first), len(second)
    )


def compute_reference_duplicates(contents, names):
    copies = nx.empty_graph(len(contents))
    for first, second in itertools.combinations(range(len(contents)), 2):
        if are_copies(contents[first], contents[second], names[first] == names[second]):
            copies.add_edge(first, second)
    seen_keys = set()
    for file_id, identities in enumerate(contents):
        ordinals = Counter()
        for identity in identities:
            group = (
                None if identity >= RECORD_THRESHOLD else min(nx.node_connected_component(copies, file_id))
            )
            key = (group, identity, ordinals[identity])
            ordinals[identity] += 1
            yield key in seen_keys
            seen_keys.add(key)


def generate_file(rng):
    """Return passage identities: a range of one of a few texts, with some edits, repeats and records."""
    start = rng.choice([0, 0, 10, 100])
    identities = list(range(start, start + rng.choice([3, 10, 20, 40])))
    for _ in range(rng.randrange(3)):
        identities[rng.randrange(len(identities))] = rng.choice([rng.randrange(200, 900), identities[0]])
    return identities + [RECORD_THRESHOLD + rng.randrange(4) for _ in range(rng.randrange(3))]


@pytest.mark.parametrize("seed", range(100))
def test_duplicates_equal_the_reference(seed):
    rng = random.Random(seed)
    contents = [generate_file(rng) for _ in range(4)]
    names = [rng.choice(["a.txt", "b.txt", "c.txt"]) for _ in contents]
    rows = np.zeros(sum(map(len, contents)), PASSAGE_DTYPE)
    rows["identity_hash"] = list(itertools.chain(*contents))
    rows["is_record"] = rows["identity_hash"] >= RECORD_THRESHOLD
    rows["char_count"] = PASSAGE_CHARS
    file_ids = np.repeat(np.arange(len(contents)), list(map(len, contents)))
    files = [CorpusFile(f"/{index}/{name}", "") for index, name in enumerate(names)]
    assert find_duplicates(rows, file_ids, files).tolist() == list(
        compute_reference_duplicates(contents, names)
    )

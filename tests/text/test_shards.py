import json
import pickle

import pytest
from support import corpora

from sensegraph.loader.ingest import shards
from sensegraph.loader.ingest.deltas import SourceDelta
from sensegraph.loader.ingest.scanning import scan_files, spool_files
from sensegraph.loader.passages import read_passages

SENTENCE_COUNTS = (10, 45_000, 10, 10, 5000)


@pytest.fixture
def deltas(tmp_path):
    paths = [tmp_path / f"{index}.txt" for index in range(len(SENTENCE_COUNTS))]
    for seed, (path, sentence_count) in enumerate(zip(paths, SENTENCE_COUNTS, strict=True)):
        path.write_text("\n".join(corpora.generate_sentences(sentence_count, seed)))
    sources = spool_files(scan_files(paths, read_passages))
    return [SourceDelta(source, index, {}, None) for index, source in enumerate(sources)]


@pytest.mark.parametrize("max_block_count", [1, 4, 100])
def test_split_shards_yield_every_passage_once_in_order(deltas, max_block_count, monkeypatch):
    monkeypatch.setattr(shards, "_MAX_SHARD_BLOCK_COUNT", max_block_count)
    unsplit_shards = shards.create_shards(deltas)
    assert [len(shard.deltas) for shard in unsplit_shards] == [2, 3]
    split_shards = [split_shard for shard in unsplit_shards for split_shard in shard.split_by_block_count()]
    actual = [passage for shard in split_shards for batch in shard.read_batches() for passage in batch]
    assert actual == [passage for delta in deltas for passage in delta.read_new_passages()]


def test_shards_are_unbalanced_if_one_dominates(deltas):
    large_shard, small_shard = shards.create_shards(deltas)
    assert not shards.are_shards_balanced([large_shard, small_shard], worker_count=2)
    assert shards.are_shards_balanced([large_shard] * 8, worker_count=2)


def test_files_within_the_limit_are_spooled_and_others_are_read_again(write_file):
    instance_lines = list(map(json.dumps, corpora.generate_instances(4)))
    paths = [write_file(corpora.generate_sentences(200)), write_file(instance_lines, "instances.jsonl")]
    expected = [list(read_passages(path)) for path in paths]
    sources = spool_files(scan_files(paths, read_passages, max_retained_bytes=5000))
    paths[1].unlink()
    for read_sources in (sources, pickle.loads(pickle.dumps(sources))):
        actual = [list(source.read_passages()) for source in read_sources]
        assert actual == expected
        assert actual[1][0].target.lemma in corpora.TOPICS_BY_HOMONYM

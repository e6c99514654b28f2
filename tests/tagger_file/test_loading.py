"""Loading and using a tagger file, without a server.

format_1.tagger pins the format. It is the export of `corpora.generate_sentences(300)` with the method
`neighbourhoods`, after the river sense of bank was given a name, and it is never regenerated.
"""

import multiprocessing
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from support import corpora

import sensegraph
from sensegraph import InputError
from sensegraph.tagger_file.tables import HashTable, encode_table

CONTENT = (Path(__file__).parents[1] / "compatibility" / "format_1.tagger").read_bytes()
FORMAT_OFFSET = len(b"sensegraph tagger\n")
TEXTS = corpora.generate_sentences(60, seed=1)


@pytest.fixture
def tagger_path(write_file):
    return write_file(CONTENT, "senses.tagger")


@pytest.fixture
def tagger(tagger_path):
    return sensegraph.load_tagger(tagger_path)


def test_a_file_of_format_1_keeps_its_meaning(tagger):
    text = " The boat crossed the stream near the bank.\n\nThe bank financed the loan. "
    tokens = tagger.tag_text(text)
    assert all(text[token.start : token.end].startswith(token.word) for token in tokens)
    names = {sense.label: sense.name for sense in tagger.list_senses()}
    river_name, money_name = (names[token.sense] for token in tokens if token.word == "bank")
    assert river_name == "riverside"
    assert set(money_name.split(", ")) & set(corpora.NOUNS_BY_TOPIC["money"].split())


def test_all_interfaces_agree(tagger, tagger_path):
    frame = pd.DataFrame({"id": ["a", "b"], "body": TEXTS[:2]})
    contexts = tagger.tag(frame, text_field="body")
    assert [context.id for context in contexts] == ["a", "b"]
    assert [context.tokens for context in contexts] == list(map(tagger.tag_text, TEXTS[:2]))
    assert tagger.tag_frame(frame, text_field="body").equals(sensegraph.token_frame(contexts))
    fine_tagger = sensegraph.load_tagger(tagger_path, level="fine")
    expected = list(sensegraph.tag(texts=TEXTS, level="fine", tagger=tagger_path))
    assert expected != tagger.tag(TEXTS) == fine_tagger.tag(TEXTS, level="coarse")
    assert expected == fine_tagger.tag(TEXTS) == list(sensegraph.tag(texts=TEXTS, tagger=fine_tagger))


@pytest.mark.parametrize("text", ["", " \n", "…", "\u200b", "zebra \ud800"])
def test_text_without_known_words_has_no_tokens(tagger, text):
    assert tagger.tag_text(text) == []


def test_threads_share_a_tagger(tagger, tagger_path, request):
    expected = list(map(sensegraph.load_tagger(tagger_path).tag_text, TEXTS))
    request.addfinalizer(lambda interval=sys.getswitchinterval(): sys.setswitchinterval(interval))  # noqa: B008
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tagger.tag_text, TEXTS)) == expected


@pytest.mark.slow
def test_a_worker_process_needs_no_file(tagger, tagger_path):
    tagger_path.unlink()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(tagger.tag_text, TEXTS[:2]) == list(map(tagger.tag_text, TEXTS[:2]))


def test_a_pickle_has_no_caches_and_is_decoded_once(tagger, tagger_path):
    tagger.tag(TEXTS)
    data = pickle.dumps(tagger)
    assert len(data) < len(CONTENT) + 1000 and pickle.loads(data) is pickle.loads(data)
    assert pickle.loads(pickle.dumps(sensegraph.load_tagger(tagger_path, level="fine"))).level == "fine"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is not a tagger file"),
        (pickle.dumps({"senses": []}), "is not a tagger file"),
        (CONTENT[:10], "is truncated"),
        (CONTENT[:-1], "is truncated"),
        (CONTENT + b"\n", "is damaged"),
        (CONTENT[:-9] + bytes([CONTENT[-9] ^ 1]) + CONTENT[-8:], "is damaged"),
        (
            CONTENT[:FORMAT_OFFSET] + (99).to_bytes(4) + b"another layout" * 10,
            "has format 99.* Upgrade sensegraph",
        ),
    ],
    ids=["empty", "pickle", "short header", "short payload", "extended", "changed bit", "newer"],
)
def test_an_invalid_file_is_refused(write_file, content, message):
    with pytest.raises(InputError, match=f"invalid.tagger {message}"):
        sensegraph.load_tagger(write_file(content, "invalid.tagger"))


def test_every_byte_of_the_header_is_checked(write_file):
    for index in range(FORMAT_OFFSET + 44):
        with pytest.raises(InputError):
            sensegraph.load_tagger(
                write_file(CONTENT[:index] + bytes([CONTENT[index] ^ 1]) + CONTENT[index + 1 :])
            )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--tagger missing.tagger", "Cannot read the tagger file missing.tagger"),
        ("--tagger senses.tagger --graph other", "--tagger and --graph 'other'"),
        ("--tagger senses.tagger -o senses.tagger", "it is also the input"),
        ("--tagger senses.tagger --model .", "Omit --model"),
        ("--model .", "only with --tagger"),
    ],
)
def test_invalid_options_are_refused(tagger_path, run_command, monkeypatch, options, message):
    monkeypatch.chdir(tagger_path.parent)
    result = run_command("tag", "--text", "The mouse ran.", *options.split())
    assert result.status == 1 and message in result.stderr and tagger_path.read_bytes() == CONTENT


def test_invalid_arguments_are_refused(tagger):
    with pytest.raises(InputError, match="Unknown level 'medium'"):
        tagger.tag(TEXTS, level="medium")
    with pytest.raises(InputError, match="has the type list"):
        tagger.tag_text(TEXTS)


@pytest.mark.parametrize("key_count", [0, 1, 2, 100])
def test_a_hash_table_equals_a_dictionary(key_count):
    rng = random.Random(key_count)
    keys = ["", "\ud800", "語", *map(str, range(200))]
    mapping = {key: rng.randbytes(rng.randrange(4)) for key in rng.sample(keys, key_count)}
    table = HashTable("words", encode_table("words", mapping))
    assert table.find_values(keys) == mapping
    assert sorted(map(bytes, table.iter_values())) == sorted(mapping.values())

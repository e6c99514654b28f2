"""Small synthetic data sets, in which each sense has a disjoint context vocabulary."""

import json
import random

import pytest

from sensegraph.jaist.data.instances import TokenizedInstance
from sensegraph.loader.tokens import TokenType

# For each sense of "bank": the phrase that precedes the target, and the context words.
SENSE_CONTEXTS = {
    "money": ("robbed the", "loan cash deposit credit interest account mortgage cheque"),
    "river": ("swam to the", "water mud fish reed boat stream willow otter"),
    "plane": ("flew a steep", "pilot wing turn aircraft cockpit rudder engine altitude"),
}


@pytest.fixture(scope="session")
def parse_instance():
    """Parse a text such as "a *b c/f": * marks the target, and / a part of speech other than noun."""

    def parse_text(text, genre=""):
        words = text.split()
        tokens = []
        for word in words:
            form, _, pos = word.lstrip("*").partition("/")
            pos = pos or "n"
            tokens.append(TokenType(form, form, pos, pos.upper()))
        target_index = next((index for index, word in enumerate(words) if word.startswith("*")), -1)
        return TokenizedInstance(tokens, target_index, genre)

    return parse_text


@pytest.fixture(scope="session")
def write_jsonl():
    def write_records(path, records):
        path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
        return path

    return write_records


@pytest.fixture(scope="session")
def generate_bank_records():
    """Generate instances of "bank". `sense_counts` gives their number, and `label_overrides` their labels."""

    def generate_records(id_prefix, sense_counts, genre="", label_overrides=None):
        rng = random.Random(id_prefix)
        records = []
        for sense, instance_count in sense_counts.items():
            phrase, context_words = SENSE_CONTEXTS[sense]
            for _ in range(instance_count):
                nouns = rng.sample(context_words.split(), 3)
                text = f"The {nouns[0]} {phrase} bank with the {nouns[1]} and the {nouns[2]}."
                start = text.index("bank")
                records.append(
                    {
                        "id": f"{id_prefix}.{len(records)}",
                        "lemma": "bank",
                        "pos": "n",
                        "text": text,
                        "start": start,
                        "end": start + len("bank"),
                        "sense": (label_overrides or {}).get(sense, sense),
                        "genre": genre,
                    }
                )
        return records

    return generate_records


@pytest.fixture(scope="session")
def corpus_path(tmp_path_factory, write_jsonl):
    rng = random.Random(0)
    texts = [
        "The {} and the {} of the {} are with the {}.".format(*rng.sample(context_words.split(), 4))
        for _, context_words in SENSE_CONTEXTS.values()
        for _ in range(150)
    ]
    return write_jsonl(tmp_path_factory.mktemp("corpus") / "corpus.jsonl", [{"text": text} for text in texts])

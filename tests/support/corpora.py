"""A seeded synthetic corpus with two homonyms: mouse (animals, computers) and bank (money, rivers)."""

import random

NOUNS_BY_TOPIC = {
    "animals": "cat rat cheese tail whisker trap nest owl barn grain fur rodent",
    "computers": "keyboard screen cursor software button laptop cable icon menu printer monitor driver",
    "money": "loan credit deposit mortgage investor cash debt fund currency cheque profit lender",
    "rivers": "river stream mud reed boat fisherman flood willow ferry bridge valley meadow",
}
TOPICS_BY_HOMONYM = {"mouse": ("animals", "computers"), "bank": ("money", "rivers")}
VERBS_BY_TOPIC = {
    "animals": ["chased", "sniffed", "nibbled"],
    "computers": ["clicked", "installed", "connected"],
    "money": ["financed", "borrowed", "insured"],
    "rivers": ["crossed", "flooded", "reached"],
}


def generate_sentence(topic, rng, word=None):
    """Return a sentence on `topic` that contains `word`, or else its homonym with probability 0.5."""
    nouns = rng.sample(NOUNS_BY_TOPIC[topic].split(), 4)
    homonym = next(lemma for lemma, topics in TOPICS_BY_HOMONYM.items() if topic in topics)
    if word or rng.random() < 0.5:
        nouns[rng.randrange(4)] = word or homonym
    return "The {} near the {} {verb} the {} and the {}.".format(
        *nouns, verb=rng.choice(VERBS_BY_TOPIC[topic])
    )


def generate_sentences(sentence_count=1200, seed=0):
    """Return sentences on uniformly sampled topics."""
    rng = random.Random(seed)
    return [generate_sentence(rng.choice(sorted(NOUNS_BY_TOPIC)), rng) for _ in range(sentence_count)]


def generate_instances(instance_count=40, seed=1):
    """Return test-set records of the homonyms, whose `sense` is the topic."""
    rng = random.Random(seed)
    records = []
    for index in range(instance_count):
        word = rng.choice(sorted(TOPICS_BY_HOMONYM))
        topic = rng.choice(TOPICS_BY_HOMONYM[word])
        text = generate_sentence(topic, rng, word)
        start = text.index(f" {word}") + 1
        span = {"start": start, "end": start + len(word)}
        records.append(
            {"id": f"{word}.{index}", "lemma": word, "pos": "noun", "text": text, "sense": topic} | span
        )
    return records


def generate_dated_records(record_count=600, seed=0):
    """Return records from 1950 to 2009. The topic "computers" starts in 1980, and the others are constant."""
    rng = random.Random(seed)
    records = []
    for index in range(record_count):
        year = 1950 + index * 60 // record_count
        topics = ["animals" if year < 1980 else "computers", "money", "rivers"]
        text = generate_sentence(rng.choices(topics, (2, 1, 1))[0], rng)
        records.append(
            {"id": f"r{index}", "text": text, "date": str(year), "genre": rng.choice(["news", "=1+1 <i>"])}
        )
    return records

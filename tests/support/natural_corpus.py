"""A small corpus of natural sentences for the encoder. natural_corpus.txt has a section for each sense."""

from pathlib import Path

#: The last sentences of each sense are not in the corpus.
HELD_OUT_COUNT = 4


def _read_sections():
    sections = Path(__file__).with_suffix(".txt").read_text("utf-8").split("# ")[1:]
    return {tuple(lines[0].split()): lines[1:] for lines in map(str.splitlines, sections)}


#: The key is a word and the name of its sense. The corpus has no sentence of ("crane", "machine").
SENTENCES_BY_SENSE = _read_sections()


def list_sentences(*words):
    """Return the corpus, or only its sentences for `words`."""
    return [
        sentence
        for (word, _), sentences in SENTENCES_BY_SENSE.items()
        if word in words or not words
        for sentence in sentences[:-HELD_OUT_COUNT]
    ]


def list_held_out_sentences(word, sense):
    return SENTENCES_BY_SENSE[word, sense][-HELD_OUT_COUNT:]


def get_gold_sense(sentence):
    return next(sense for (_, sense), sentences in SENTENCES_BY_SENSE.items() if sentence in sentences)

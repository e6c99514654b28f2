"""Score the analysis of raw text against a Universal Dependencies treebank.

    python benchmarks/treebanks.py en_ewt-ud-test.conllu.gz --language en

Each paragraph of the treebank (each sentence, if it marks none) is one passage. A token is correct if its
character span and its word class match. Lemma accuracy is over the treebank's content words.
"""

import argparse
import gzip
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sensegraph.core.records import Passage
from sensegraph.loader.tokenizer import tokenize_passages

UPOS_TO_POS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a"}
#: These are stop words in the graph whether they are auxiliaries or main verbs.
PRIMARY_VERBS = {"en": {"be", "have", "do"}, "de": {"sein", "haben", "werden"}}

type Span = tuple[int, int]


class Word(NamedTuple):
    pos: str
    lemma: str
    is_name: bool


class Annotation(NamedTuple):
    words: dict[Span, Word]
    sentences: set[Span]


def read_sentence_blocks(path: Path) -> list[str]:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode().strip().split("\n\n")


def align_words(block: str, text: str, offset: int) -> Iterator[tuple[Span, Word]]:
    """Yield the words of one sentence. Those of a contraction such as "zum" have no span and are omitted."""
    last_contracted_id = 0
    for row in (line.split("\t") for line in block.splitlines() if re.match(r"\d+(-\d+)?\t", line)):
        word_id, form, lemma, upos = row[:4]
        if "-" in word_id:
            last_contracted_id = int(word_id.partition("-")[2])
            contraction_end = text.index(form, offset) + len(form)
            continue
        is_contracted = int(word_id) <= last_contracted_id
        start = text.find(form, offset, contraction_end if is_contracted else None)
        if start >= 0:
            offset = start + len(form)
            yield (start, offset), Word(UPOS_TO_POS.get(upos, ""), lemma.lower(), upos == "PROPN")
        if int(word_id) == last_contracted_id:
            offset = contraction_end


def build_reference(blocks: list[str], sentences_per_passage: int) -> tuple[list[str], Annotation]:
    """Return the passages, and their annotation with offsets in the passages joined by line breaks."""
    reference = Annotation({}, set())
    text = ""
    for index, block in enumerate(blocks):
        sentence = re.findall(r"^# text = (.*)", block, re.MULTILINE)[0].strip()
        is_passage_start = (
            index % sentences_per_passage == 0 if sentences_per_passage else "# newpar" in block
        )
        text += ("\n" if is_passage_start else " ") if text else ""
        start = len(text)
        text += sentence
        reference.words.update(align_words(block, text, start))
        reference.sentences.add((start, len(text)))
    return text.split("\n"), reference


def analyze_passages(passages: list[str], language_code: str) -> Annotation:
    block = tokenize_passages([Passage(text) for text in passages], language_code).block
    spans = list(zip(block.starts.tolist(), block.ends.tolist(), strict=True))
    token_types = map(block.tokens.get_token_type, range(len(spans)))
    words = [Word(token_type.pos, token_type.lemma, token_type.is_name) for token_type in token_types]
    offsets = block.tokens.context_offsets.tolist()
    sentences = {(spans[start][0], spans[end - 1][1]) for start, end in itertools.pairwise(offsets)}
    return Annotation(dict(zip(spans, words, strict=True)), sentences)


def compute_f1(expected: set[Span], predicted: set[Span]) -> float:
    return 200 * len(expected & predicted) / max(1, len(expected) + len(predicted))


def compute_scores(
    reference: Annotation, prediction: Annotation, primary_verbs: set[str]
) -> dict[str, float]:
    def select_spans(annotation: Annotation, pos: str, excluded_lemmas: set[str]) -> set[Span]:
        words = annotation.words.items()
        return {span for span, word in words if word.pos == pos and word.lemma not in excluded_lemmas}

    categories = {
        "nouns": ("n", set[str]()),
        "verbs": ("v", set[str]()),
        "verbs without primary verbs": ("v", primary_verbs),
        "adjectives": ("a", set[str]()),
    }
    scores = {
        name: compute_f1(select_spans(reference, *category), select_spans(prediction, *category))
        for name, category in categories.items()
    }
    scores["names"] = compute_f1(
        *({span for span, word in side.words.items() if word.is_name} for side in (reference, prediction))
    )
    lemma_matches = [
        span in prediction.words and prediction.words[span].lemma in word.lemma.split("|")
        for span, word in reference.words.items()
        if word.pos
    ]
    scores["lemma accuracy"] = 100 * sum(lemma_matches) / len(lemma_matches)
    scores["sentences"] = compute_f1(reference.sentences, prediction.sentences)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("treebank", type=Path, help="A CoNLL-U file, optionally gzipped.")
    parser.add_argument("--language", default="en")
    parser.add_argument("--half", type=int, choices=(0, 1), help="Score alternate runs of 50 sentences.")
    parser.add_argument("--sentences-per-passage", type=int, help="Ignore the treebank's paragraphs.")
    arguments = parser.parse_args()
    blocks = read_sentence_blocks(arguments.treebank)
    has_paragraphs = any("# newpar" in block for block in blocks)
    if arguments.half is not None:
        blocks = [block for index, block in enumerate(blocks) if index // 50 % 2 == arguments.half]
    passages, reference = build_reference(blocks, arguments.sentences_per_passage or int(not has_paragraphs))
    prediction = analyze_passages(passages, arguments.language)
    primary_verbs = PRIMARY_VERBS.get(arguments.language, set())
    for name, score in compute_scores(reference, prediction, primary_verbs).items():
        print(f"{name:28} {score:5.1f}")


if __name__ == "__main__":
    main()

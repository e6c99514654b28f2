"""The text of dictionary senses as the encoder's input: segments to encode, and sets of lemmas."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sensegraph.core.occurrences import Segment
from sensegraph.core.records import DictionarySense, Passage
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.graph.terms import get_term_matcher
from sensegraph.loader.blocks import Block, batch_passages
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.loader.vocabulary import VocabularyPolicy

_MAX_DEFINITION_LENGTH = 200
_MAX_ENCODED_EXAMPLE_COUNT = 4
_EXAMPLE_CHARACTER_RADIUS = 150


class Gloss(NamedTuple):
    """The spans of `definition` are the headword and the definition, and that of an example is the headword.

    `lemma_sets` has the content lemmas of the synonyms, hypernyms, definition, examples and related glosses.
    """

    definition: Segment
    examples: list[Segment]
    lemma_sets: list[set[str]]


class _AnalyzedText(NamedTuple):
    """`lemmas` exclude the headword. `segment` is around its first token, or None if the text lacks it."""

    lemmas: set[str]
    segment: Segment | None


def get_defining_text(sense: DictionarySense) -> str:
    """Return the definition, or else the best substitute for one. It is "" if the sense has no word."""
    texts = (sense.definition, ", ".join((*sense.synonyms, *sense.hypernyms)), *sense.examples)
    return next((text.strip() for text in texts if any(map(str.isalnum, text))), "")


def build_glosses(metadata: GraphMetadata, senses: Sequence[tuple[str, DictionarySense]]) -> list[Gloss]:
    """`senses` pairs the key of a word with a dictionary sense that has a defining text."""
    field_lists = [_list_fields(sense) for _, sense in senses]
    keyed_texts = [
        (key, text)
        for (key, _), fields in zip(senses, field_lists, strict=True)
        for text in itertools.chain(*fields)
    ]
    results = _analyze_texts(metadata, keyed_texts)
    glosses = []
    for (_, sense), fields in zip(senses, field_lists, strict=True):
        analyzed_fields = [list(itertools.islice(results, len(texts))) for texts in fields]
        examples = [text.segment for text in analyzed_fields[0] if text.segment]
        lemma_sets = [{lemma for text in texts for lemma in text.lemmas} for texts in analyzed_fields]
        glosses.append(Gloss(_build_definition(sense), examples[:_MAX_ENCODED_EXAMPLE_COUNT], lemma_sets))
    return glosses


def _list_fields(sense: DictionarySense) -> list[Sequence[str]]:
    """Return the texts of each field, with the examples first."""
    joined_fields = (sense.synonyms, sense.hypernyms, [sense.definition], sense.related_glosses)
    return [sense.examples, *([", ".join(texts)] if any(texts) else [] for texts in joined_fields)]


def _build_definition(sense: DictionarySense) -> Segment:
    """The pattern has no words, so it serves any language."""
    text = f"{sense.lemma}: {get_defining_text(sense)[:_MAX_DEFINITION_LENGTH]}"
    return Segment(text, np.array([[0, len(sense.lemma)], [len(sense.lemma) + 2, len(text)]]))


def _analyze_texts(metadata: GraphMetadata, keyed_texts: list[tuple[str, str]]) -> Iterator[_AnalyzedText]:
    policy = create_vocabulary_policy(metadata)
    keys = (key for key, _ in keyed_texts)
    # The full stop gives every passage a token, and completes an example that is a fragment.
    texts = (text if text.endswith((".", "!", "?", "。")) else f"{text}." for _, text in keyed_texts)
    for passages in batch_passages(Passage(text, is_single_context=True) for text in texts):
        block = get_term_matcher(metadata).merge_block(tokenize_passages(passages, metadata.language).block)
        yield from _analyze_block(block, list(itertools.islice(keys, len(passages))), policy)


def _analyze_block(block: Block, keys: list[str], policy: VocabularyPolicy) -> Iterator[_AnalyzedText]:
    """`keys[i]` is the headword of passage i."""
    lemmas, type_ids = block.tokens.lemmas, block.tokens.type_ids.tolist()
    # The tagger often errs on a fragment, so a token also counts as a headword by its form.
    forms = [line.partition("\t")[0] for line in block.tokens.type_lines]
    key_sets = [
        set(map(policy.to_key, [lemma, *policy.language.list_lemmas(form)]))
        for lemma, form in zip(lemmas, forms, strict=True)
    ]
    is_content = [any(map(str.isalpha, lemma)) and not policy.is_stopword(lemma) for lemma in lemmas]
    offsets = [*block.starts.searchsorted(block.passage_starts).tolist(), len(type_ids)]
    for key, (start, end) in zip(keys, itertools.pairwise(offsets), strict=True):
        index = next((index for index in range(start, end) if key in key_sets[type_ids[index]]), None)
        yield _AnalyzedText(
            {lemmas[i] for i in type_ids[start:end] if is_content[i] and key not in key_sets[i]},
            None if index is None else _extract_segment(block, start, index, end),
        )


def _extract_segment(block: Block, start_index: int, index: int, end_index: int) -> Segment:
    """Return the text around token `index`, within the tokens from `start_index` up to `end_index`."""
    span = np.array([[block.starts[index], block.ends[index]]])
    start = max(block.starts[start_index], span[0, 0] - _EXAMPLE_CHARACTER_RADIUS)
    end = min(block.ends[end_index - 1], span[0, 1] + _EXAMPLE_CHARACTER_RADIUS)
    return Segment(block.text[start:end], span - start)

"""spaCy Docs and Spans as pretokenized passages. spaCy is never imported."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from sensegraph.core.records import ContextUnit, Passage, PretokenizedToken
from sensegraph.loader.formats.annotated.tagsets import convert_tag, detect_tagset
from sensegraph.loader.formats.text.plain_text import is_single_context_unit, join_lines, split_record

_DOC_MODULES = ("spacy.tokens.doc", "spacy.tokens.span")
# spaCy's multilingual pipeline, and a bare Vocab, have no ISO 639 code.
_ISO_CODES = {"xx": "mul", "": None}


def is_doc(value: object) -> bool:
    return type(value).__module__ in _DOC_MODULES


def get_doc_language(doc: Any) -> str | None:
    return _ISO_CODES.get(doc.vocab.lang, doc.vocab.lang)


def split_doc(doc: Any, record: Passage, context: ContextUnit | None) -> Iterator[Passage]:
    """Yield the passages of `doc` with its tokens. `record` supplies every field but the text."""
    doc = doc.as_doc() if hasattr(doc, "as_doc") else doc
    tokens = _convert_tokens(doc)
    starts = [token.start for token in tokens]
    for passage in _split_text(doc, record._replace(text=doc.text), context):
        offset, length = passage.offset, len(passage.text)
        passage_tokens = tokens[bisect_left(starts, offset) : bisect_left(starts, offset + length)]
        yield passage._replace(
            tokens=tuple(
                PretokenizedToken(start - offset, min(end - offset, length), lemma, upos)
                for start, end, lemma, upos, _ in passage_tokens
            )
        )


def _convert_tokens(doc: Any) -> list[PretokenizedToken]:
    """A pipeline with a tagger but no attribute ruler sets only the fine-grained tags."""
    words = [token for token in doc if not token.text.isspace()]
    tags = [token.pos_ for token in words]
    if not any(tags) and doc.has_annotation("TAG"):
        tagset = detect_tagset(token.tag_ for token in words)
        tags = [convert_tag(token.tag_, tagset) for token in words]
    return [
        PretokenizedToken(token.idx, token.idx + len(token), token.lemma_.strip(), tag)
        for token, tag in zip(words, tags, strict=True)
    ]


def _split_text(doc: Any, record: Passage, context: ContextUnit | None) -> Iterable[Passage]:
    if is_single_context_unit(context) or not doc.has_annotation("SENT_START"):
        return split_record(record, context)
    boundaries = [*(sentence.start_char for sentence in doc.sents), len(record.text)]
    sentences = ((record.text[start:end], True) for start, end in pairwise(boundaries))
    return join_lines(sentences, record._replace(is_single_context=True))

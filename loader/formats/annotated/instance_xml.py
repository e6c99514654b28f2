"""The XML formats of the Senseval and SemEval lexical-sample and all-words tasks."""

import re
from collections.abc import Iterator
lazy from xml.etree.ElementTree import Element

from sensegraph.core.names import normalize_name
from sensegraph.core.pos import format_word_name, parse_pos, parse_word_name
from sensegraph.core.records import Target
from sensegraph.errors import InputError
from sensegraph.loader.formats.annotated.annotations import (
    AnnotatedText,
    TargetAnnotation,
    check_offset_unit,
    parse_target,
)
from sensegraph.loader.io.files import TextFile
lazy from sensegraph.loader.formats.xml_stream import MatchedElement, find_elements

_TOKEN_TAGS = ("wf", "instance", "head")
_SEMEVAL_2010_TAG = re.compile(r"(.+\.[a-z])\.\d+")


def read_annotated_xml(file: TextFile) -> Iterator[AnnotatedText]:
    """Yield one text per instance or, in all-words and Japanese XML, per sentence."""
    is_empty = True
    for match in find_elements(file, _is_text_tag):
        is_empty = False
        yield _parse_element(file, match)
    if is_empty:
        raise InputError(
            f"{file.name} is XML, but contains no SemEval or Senseval instances. Save its text as plain text "
            "or JSON Lines, or remove it from the input directory."
        )


def _is_text_tag(tag: str) -> bool:
    return tag in ("instance", "sentence") or _SEMEVAL_2010_TAG.fullmatch(tag) is not None


def _parse_element(file: TextFile, match: MatchedElement) -> AnnotatedText:
    if match.element.tag == "sentence":
        tags = {element.tag for element in match.element.iter()}
        is_all_words = "mor" not in tags and not tags.isdisjoint(_TOKEN_TAGS)
        return _parse_all_words_sentence(file, match) if is_all_words else _parse_japanese_sentence(match)
    if match.element.tag != "instance":
        return _parse_semeval_2010_instance(match)
    if (context := match.element.find("context")) is not None:
        return _parse_senseval_instance(file, match, context)
    return _parse_semeval_2013_instance(file, match)


def _extract_text(
    element: Element, target_tag: str, *, separate_at_tags: bool
) -> tuple[str, tuple[int, int] | None]:
    """Return an element's text, and the span of its first non-blank child with `target_tag`.

    With `separate_at_tags`, a space is inserted where only a tag separates two words.
    """
    segments = [(element.text or "", False)]
    for child in element:
        segments += [("".join(child.itertext()), child.tag == target_tag), (child.tail or "", False)]
    text = ""
    span = None
    for segment, is_target in segments:
        if not text:
            segment = segment.lstrip()
        elif separate_at_tags and segment[:1].strip() and not text[-1].isspace():
            text += " "
        if is_target and span is None and segment.strip():
            span = _compute_stripped_span(segment, len(text))
        text += segment
    return text.rstrip(), span


def _compute_stripped_span(segment: str, offset: int) -> tuple[int, int]:
    """Return the span of `segment`, which starts at `offset`, without leading and trailing whitespace."""
    return offset + len(segment) - len(segment.lstrip()), offset + len(segment.rstrip())


def _parse_word_attributes(file: TextFile, match: MatchedElement) -> str:
    """Return the word's name in a key, such as "bank.n"."""
    lemma = match.get_attribute("item") or match.get_attribute("lemma")
    pos = match.get_attribute("partOfSpeech") or match.get_attribute("pos")
    if not lemma:
        raise file.build_error(
            match.line_number, 'the instance has no lemma. Add lemma="…" or a <lexelt item="…">.'
        )
    # The official keys use the file's part-of-speech letter, which is "j" for an adjective.
    if pos == "j" and not lemma.endswith(".j"):
        return normalize_name(f"{lemma}.j")
    return normalize_name(format_word_name(lemma, pos))


def _parse_semeval_2010_instance(match: MatchedElement) -> AnnotatedText:
    instance_id = normalize_name(match.element.tag)
    word = instance_id.rpartition(".")[0]
    text, span = _extract_text(match.element, "TargetSentence", separate_at_tags=True)
    start, end = span or (0, len(text))
    target = Target(*parse_word_name(word), start=start, end=end, has_exact_span=False)
    return AnnotatedText(text, [TargetAnnotation(instance_id, word, target)], match.line_number)


def _parse_senseval_instance(file: TextFile, match: MatchedElement, context: Element) -> AnnotatedText:
    word = _parse_word_attributes(file, match)
    text, span = _extract_text(context, "head", separate_at_tags=False)
    start, end = span or (0, len(text))
    target = Target(*parse_word_name(word), start=start, end=end, has_exact_span=span is not None)
    labels = (normalize_name(answer.get("senseid", "")) for answer in match.element.iter("answer"))
    instance_id = normalize_name(match.element.get("id", ""))
    annotation = TargetAnnotation(instance_id, word, target, tuple(filter(None, labels)))
    return AnnotatedText(text, [annotation], match.line_number)


def _parse_semeval_2013_instance(file: TextFile, match: MatchedElement) -> AnnotatedText:
    element = match.element
    word = _parse_word_attributes(file, match)
    text = "".join(element.itertext())
    raw_span = (element.get("tokenStart", ""), element.get("tokenEnd", ""))
    target = parse_target(file, match.line_number, text, parse_word_name(word), raw_span)
    token = element.get("token")
    if token and normalize_name(text[target.start : target.end]) != normalize_name(token):
        target = _relocate_target(target, token, text)
    annotation = TargetAnnotation(normalize_name(element.get("id", "")), word, target)
    check_offset_unit(file, match.line_number, text, annotation)
    return AnnotatedText(text, [annotation], match.line_number)


def _relocate_target(target: Target, token: str, text: str) -> Target:
    """Move `target` to the nearest occurrence of `token`. Reformatting a file invalidates its offsets."""
    offsets = [match.start() for match in re.finditer(re.escape(token), text)]
    if not offsets:
        return target
    start = min(offsets, key=lambda offset: abs(offset - target.start))
    return target._replace(start=start, end=start + len(token), has_exact_span=True)


def _parse_all_words_sentence(file: TextFile, match: MatchedElement) -> AnnotatedText:
    """Parse a sentence whose targets are some of its token elements."""
    text = ""
    annotations = []
    for segment, element in _iterate_text_segments(match.element):
        if not text:
            segment = segment.lstrip()
        elif element is not None and segment[:1].strip() and not text[-1].isspace():
            text += " "
        if element is not None and _is_all_words_target(element):
            word = _parse_word_attributes(file, MatchedElement(element, match.line_number, {}))
            instance_id = normalize_name(element.get("id", ""))
            if not segment.strip():
                raise file.build_error(
                    match.line_number, f"instance {instance_id!r} has no text. Add it, or remove the element."
                )
            target = Target(*parse_word_name(word), *_compute_stripped_span(segment, len(text)))
            annotations.append(TargetAnnotation(instance_id, word, target))
        text += segment
    return AnnotatedText(text.rstrip(), annotations, match.line_number, match.get_attribute("genre"))


def _iterate_text_segments(parent: Element) -> Iterator[tuple[str, Element | None]]:
    """Yield each text segment in document order, with its token element if it has one."""
    yield parent.text or "", None
    for child in parent:
        if child.tag in _TOKEN_TAGS:
            yield "".join(child.itertext()), child
        else:
            yield from _iterate_text_segments(child)
        yield child.tail or "", None


def _is_all_words_target(element: Element) -> bool:
    if element.tag == "wf":  # SemEval-2015 has no <instance>: its targets are the lemmatised content words.
        return bool(element.get("id") and element.get("lemma") and parse_pos(element.get("pos", "")))
    return element.tag == "instance" or "id" in element.attrib


def _parse_japanese_sentence(match: MatchedElement) -> AnnotatedText:
    """Parse a sentence of <mor> elements. Those with a `sense` attribute, even an empty one, are targets."""
    text = ""
    annotations = []
    for morpheme in match.element.iter("mor"):
        surface = "".join(morpheme.itertext()).strip()
        if surface and (sense := morpheme.get("sense")) is not None:
            lemma = normalize_name(morpheme.get("bfm") or surface)
            pos = morpheme.get("pos", "")
            annotation = TargetAnnotation(
                id=normalize_name(morpheme.get("id", "")),
                word=format_word_name(lemma, pos),
                target=Target(*parse_word_name(lemma, pos), len(text), len(text) + len(surface)),
                senses=(normalize_name(sense),) if sense.strip() else (),
            )
            annotations.append(annotation)
        text += surface
    text = text or "".join(match.element.itertext()).strip()
    return AnnotatedText(text, annotations, match.line_number, match.get_attribute("genre"))

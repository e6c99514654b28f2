"""A glossary in the JSON serialisation of OASIS DMLex 1.0, with its controlled values and linking modules."""

import json
from pathlib import Path
from typing import Any

from sensegraph.core.entries import Collocation, Entry, Example, SenseEntry
from sensegraph.core.pos import POS_NAMES
from sensegraph.output.glossary.content import Glossary, format_citation
from sensegraph.utils.text import replace_control_characters

type _Object = dict[str, Any]

_LABEL_DESCRIPTIONS = {
    "approved": "An editor has approved the entry.",
    "name": "The word is part of a proper name.",
    "collocation": "The example is a collocation in citation form, and not a quotation.",
}
_SIMILARITY_TYPE = {
    "type": "similar",
    "scopeRestriction": "sameResource",
    "description": "The senses have similar substitutes and contexts in the corpus.",
    "memberTypes": [{"type": "sense", "min": 2, "max": 2, "hint": "navigate"}],
}


def write_dmlex(path: Path, glossary: Glossary) -> None:
    entries = [dmlex_entry for entry in glossary.entries for dmlex_entry in _build_entries(entry)]
    pos_tags = {tag for entry in entries for tag in entry.get("partsOfSpeech", ())}
    resource = _build_object(
        title=glossary.title,
        langCode=glossary.language,
        entries=entries,
        partOfSpeechTags=[{"tag": tag} for tag in sorted(pos_tags)],
        labelTags=[{"tag": tag, "description": text} for tag, text in _LABEL_DESCRIPTIONS.items()],
        relations=_build_relations(glossary),
        relationTypes=[_SIMILARITY_TYPE],
    )
    path.write_text(json.dumps(resource, ensure_ascii=False, indent=2) + "\n", "utf-8", "backslashreplace")


def _build_object(**properties: Any) -> _Object:
    """Omit empty properties: the schema forbids most empty strings."""
    return {name: value for name, value in properties.items() if value}


def _build_entries(entry: Entry) -> list[_Object]:
    """Return one DMLex entry for each part of speech, since a DMLex sense has none of its own."""
    return [
        _build_object(
            headword=entry.word,
            partsOfSpeech=[POS_NAMES[pos]] if pos else [],
            labels=["approved"] if entry.approved else [],
            senses=[_build_sense(entry.word, sense) for sense in entry.senses if sense.pos == pos],
        )
        for pos in dict.fromkeys(sense.pos for sense in entry.senses)
    ]


def _build_sense(headword: str, sense: SenseEntry) -> _Object:
    return _build_object(
        id=sense.label,
        indicator=sense.name,
        labels=["name"] if sense.is_name else [],
        definitions=[{"text": sense.definition}] if sense.definition else [],
        examples=[
            *map(_build_example, sense.examples),
            *{item.pattern: _build_collocation(headword, item) for item in sense.collocations}.values(),
        ],
    )


def _build_example(example: Example) -> _Object:
    return _build_object(
        text=replace_control_characters(example.text),
        headwordMarkers=[{"startIndex": example.start, "endIndex": example.end}],
        sourceElaboration=format_citation(example),
    )


def _build_collocation(headword: str, collocation: Collocation) -> _Object:
    start = 0 if collocation.pattern.startswith("~ ") else len(collocation.pattern) - 1
    return _build_object(
        text=collocation.pattern[:start] + headword + collocation.pattern[start + 1 :],
        headwordMarkers=[{"startIndex": start, "endIndex": start + len(headword)}],
        labels=["collocation"],
    )


def _build_relations(glossary: Glossary) -> list[_Object]:
    """A reference must resolve, so only pairs within the glossary are included."""
    senses = {sense.label: sense for entry in glossary.entries for sense in entry.senses}
    pairs = {
        (min(label, other.label), max(label, other.label))
        for label, sense in senses.items()
        for other in sense.similar
        if other.label in senses
    }
    return [{"type": "similar", "members": [{"ref": label} for label in pair]} for pair in sorted(pairs)]

"""Dictionaries in the JSON serialisation of OASIS DMLex 1.0: a lexicographic resource, or single entries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sensegraph.core.names import normalize_name
from sensegraph.core.pos import parse_pos
from sensegraph.core.records import DictionarySense
from sensegraph.errors import InputError
from sensegraph.loader.formats.tables.fields import format_scalar

type _Object = dict[str, Any]


def is_dmlex(fields: _Object) -> bool:
    """Return whether a record is a resource or an entry. In a table, `senses` holds labels, not objects."""
    senses = fields.get("senses")
    has_senses = isinstance(senses, list) and any(isinstance(sense, dict) for sense in senses)
    is_entry = "headword" in fields and (has_senses or isinstance(fields.get("partsofspeech"), list))
    return is_entry or isinstance(fields.get("entries"), list)


def parse_dmlex(file_name: str, records: Iterable[_Object]) -> tuple[str, list[DictionarySense]]:
    """Return the title or "", and the senses. The top-level keys of `records` are in lower case."""
    parser = _DmlexParser(file_name)
    title = ""
    entries, relations = [], []
    for record in records:
        if "entries" in record:
            title = title or normalize_name(format_scalar(record.get("title")))
            entries += parser.get_items(record, "entries", dict)
            relations += parser.get_items(record, "relations", dict)
        else:
            entries.append(record | {"partsOfSpeech": record.get("partsofspeech")})
    return title, list(parser.parse_entries(entries, relations))


class _DmlexParser:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._sense_counts: Counter[str] = Counter()

    def get_items[T](self, parent: _Object, name: str, item_type: type[T]) -> list[T]:
        """Return the optional array `parent[name]`. Raises InputError if it has another type."""
        items = parent.get(name) or []
        if not isinstance(items, list) or not all(isinstance(item, item_type) for item in items):
            expected_type = "objects" if item_type is dict else "strings"
            raise InputError(
                f"{self._file_name}: {name!r} is {str(items)[:60]!r}, but DMLex requires an array of "
                f"{expected_type}. Validate the file against the DMLex 1.0 JSON schema."
            )
        return items

    def parse_entries(self, entries: list[_Object], relations: list[_Object]) -> Iterator[DictionarySense]:
        """An entry with several parts of speech yields each of its senses once for each."""
        for entry_number, entry in enumerate(entries, 1):
            if not _get_text(entry, "headword"):
                raise InputError(f"{self._file_name}: entry {entry_number} has no 'headword'. Add one.")
        synonyms_by_id = self._collect_synonyms(entries, relations)
        for entry in entries:
            headword = _get_text(entry, "headword")
            pos_letters = dict.fromkeys(map(parse_pos, self.get_items(entry, "partsOfSpeech", str) or [""]))
            for sense in self.get_items(entry, "senses", dict):
                synonyms = synonyms_by_id[_get_text(sense, "id")] | synonyms_by_id[_get_text(entry, "id")]
                parsed_sense = self._parse_sense(headword, sense, sorted(synonyms - {headword}))
                yield from (parsed_sense._replace(pos=pos) for pos in pos_letters)

    def _parse_sense(self, headword: str, sense: _Object, synonyms: list[str]) -> DictionarySense:
        """An indicator is a few words that identify the sense, so it counts as synonyms."""
        self._sense_counts[headword] += 1
        indicators = filter(None, map(str.strip, _get_text(sense, "indicator").split(",")))
        return DictionarySense(
            lemma=headword,
            sense=_get_text(sense, "id") or f"{headword}_{self._sense_counts[headword]}",
            definition="; ".join(self._list_texts(sense, "definitions")),
            examples=self._list_texts(sense, "examples"),
            synonyms=(*synonyms, *indicators),
        )

    def _list_texts(self, sense: _Object, name: str) -> tuple[str, ...]:
        return tuple(filter(None, (_get_text(item, "text") for item in self.get_items(sense, name, dict))))

    def _collect_synonyms(
        self, entries: list[_Object], relations: list[_Object]
    ) -> defaultdict[str, set[str]]:
        """Map the id of a sense or entry to the headwords that a relation of synonymy links to it."""
        headwords_by_id = {
            item_id: _get_text(entry, "headword")
            for entry in entries
            for item in (entry, *self.get_items(entry, "senses", dict))
            if (item_id := _get_text(item, "id"))
        }
        synonyms_by_id: defaultdict[str, set[str]] = defaultdict(set)
        for relation in relations:
            if "synonym" in _get_text(relation, "type").lower():
                references = {
                    _get_text(member, "ref") for member in self.get_items(relation, "members", dict)
                }
                references &= headwords_by_id.keys()
                for reference in references:
                    synonyms_by_id[reference].update(map(headwords_by_id.__getitem__, references))
        return synonyms_by_id


def _get_text(parent: _Object, name: str) -> str:
    return normalize_name(format_scalar(parent.get(name)))

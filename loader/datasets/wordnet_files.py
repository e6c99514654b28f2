"""Princeton WordNet's database files, as the extJWNL project packages them in a jar."""

import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

from sensegraph.utils.files import PathLike

_FILE_SUFFIXES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_POS_BY_SYNSET_TYPE = dict(zip("12345", "nvara", strict=True))
_SYNTACTIC_MARKER = re.compile(r"\((?:a|p|ip)\)$")


class Synset(NamedTuple):
    """A set of synonyms. `id` is its offset and part of speech (n, v, a or r), such as "09236472-n".

    `gloss` is the definition, followed by any examples in double quotes. `pointers` is the unparsed
    relations to other synsets, which `list_relations` parses.
    """

    id: str
    pos: str
    words: tuple[str, ...]
    gloss: str
    pointers: str = ""

    @property
    def definition(self) -> str:
        return re.split(r'[;:,]\s*"', self.gloss, maxsplit=1)[0].rstrip("; ")

    @property
    def examples(self) -> tuple[str, ...]:
        return tuple(re.findall(r'"([^"]+)"', self.gloss[len(self.definition) :]))

    def list_relations(self) -> list[tuple[str, str]]:
        """Return each relation's symbol, such as "@" for a hypernym, and the id of its target synset."""
        fields = self.pointers.split()
        triples = zip(fields[::4], fields[1::4], fields[2::4], strict=True)
        return [(symbol, f"{offset}-{pos.replace('s', 'a')}") for symbol, offset, pos in triples]


def read_synsets(jar_path: PathLike) -> list[Synset]:
    """Read all synsets: nouns, verbs, adjectives, then adverbs, each in the order of its file."""
    return [
        _parse_synset(line, pos)
        for pos, suffix in _FILE_SUFFIXES.items()
        for line in _read_records(jar_path, f"data.{suffix}")
    ]


def read_index(jar_path: PathLike) -> dict[tuple[str, str], list[str]]:
    """Map each (lower-case word, part of speech) to its synset ids, most frequent sense first."""
    index = {}
    for pos, suffix in _FILE_SUFFIXES.items():
        for fields in map(str.split, _read_records(jar_path, f"index.{suffix}")):
            offsets = fields[-int(fields[2]) :]
            index[fields[0].replace("_", " "), pos] = [f"{offset}-{pos}" for offset in offsets]
    return index


def read_sense_keys(jar_path: PathLike) -> dict[str, str]:
    """Map each sense key, such as "bank%1:17:01::", to its synset id. Keys are stable across versions."""
    return {
        key: f"{offset}-{_POS_BY_SYNSET_TYPE[key.partition('%')[2][0]]}"
        for key, offset, *_ in map(str.split, _read_records(jar_path, "index.sense"))
    }


def _read_records(jar_path: PathLike, file_name: str) -> Iterator[str]:
    """Yield a file's records, skipping the licence header, whose lines are indented."""
    with zipfile.ZipFile(jar_path) as archive:
        path = next(path for path in archive.namelist() if path.endswith(f"/{file_name}"))
        return (line for line in archive.read(path).decode().splitlines() if not line.startswith(" "))


def _parse_synset(line: str, pos: str) -> Synset:
    data, _, gloss = line.partition(" | ")
    fields = data.split()
    pointer_count_index = 4 + 2 * int(fields[3], 16)
    words = tuple(
        _SYNTACTIC_MARKER.sub("", word).replace("_", " ") for word in fields[4:pointer_count_index:2]
    )
    pointers = " ".join(
        fields[pointer_count_index + 1 : pointer_count_index + 1 + 4 * int(fields[pointer_count_index])]
    )
    return Synset(id=f"{fields[0]}-{pos}", pos=pos, words=words, gloss=gloss.strip(), pointers=pointers)

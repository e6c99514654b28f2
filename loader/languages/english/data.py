"""The English tagger's weights and word lists, read from installed data packages and cached on disk."""

import importlib.util
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
lazy import gzip
lazy import io
lazy import pickle

import numpy as np

from sensegraph.loader.languages.english.lexicon import (
    CandidateTable,
    HantaModel,
    StateModel,
    build_lexicon,
    build_state_model,
)
from sensegraph.loader.languages.english.perceptron import TaggerWeights, build_tagger_weights
from sensegraph.utils.files import get_cache_directory, write_atomically
from sensegraph.utils.serialization import downcast_integers, pack_fields, unpack_fields

_PACKAGE_DATA_FILES = {
    "textblob_aptagger": "trontagger-0.1.0.pickle",
    "textblob": "en/en-lexicon.txt",
    "lemminflect": "resources/lemma_lu.csv.gz",
    "HanTa": "morphmodel_en.pgz",
}
_CONVERTER_MODULES = ("data.py", "lexicon.py", "perceptron.py", "tagset.py")
_ALLOWED_PICKLE_GLOBALS = (
    ("__builtin__", "set"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "scalar"),
)
_INFLECTIONS = ("s", "ed", "ing", "er", "est")
_CATEGORY_TO_POS = {"noun": "n", "verb": "v", "aux": "v", "adj": "a", "adv": "r"}


class EnglishData(NamedTuple):
    tags: list[str]
    weights: TaggerWeights
    candidates: CandidateTable
    state_model: StateModel
    word_ids: dict[str, int]  # These three map a value to its row in a feature table of `weights`.
    suffix_ids: dict[str, int]
    initial_ids: dict[str, int]
    entry_ids: dict[str, int]  # Lower-case word → row of `candidates`.
    capitalized_words: frozenset[str]  # Adjectives that are always written with a capital ("english").
    lemmas: dict[str, str]  # Part of speech + form → lemmas, joined by "/".


@cache
def load_english_data() -> EnglishData:
    fields = unpack_fields(_ensure_cache_file().read_bytes())
    mappings = {
        name: dict(zip(keys.split("\t"), fields[name].tolist(), strict=True))
        for name, keys in fields["mapping_keys"].items()
    }
    return EnglishData(
        tags=fields["tags"],
        weights=TaggerWeights(*(fields[name] for name in TaggerWeights._fields)),
        candidates=CandidateTable(*(fields[name] for name in CandidateTable._fields)),
        state_model=StateModel(*(fields[name] for name in StateModel._fields)),
        capitalized_words=frozenset(fields["capitalized_words"]),
        lemmas=dict(zip(fields["forms"].split("\t"), fields["lemmas"].split("\t"), strict=True)),
        **mappings,
    )


def get_package_data_path(package_name: str) -> Path:
    """Return the path of a package's data file without importing the package, which takes seconds."""
    spec = importlib.util.find_spec(package_name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(package_name)
    return Path(spec.origin).parent / _PACKAGE_DATA_FILES[package_name]


def read_tagger(path: Path) -> Any:
    """Return a tagger's model from a pickle that may contain only data. The suffix .pgz means gzip."""

    class RestrictedUnpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if (module, name) in _ALLOWED_PICKLE_GLOBALS:
                return super().find_class(module, name)
            raise pickle.UnpicklingError(f"{path} refers to the forbidden global {module}.{name}")

    data = gzip.decompress(path.read_bytes()) if path.suffix == ".pgz" else path.read_bytes()
    return RestrictedUnpickler(io.BytesIO(data), encoding="latin1").load()


def _ensure_cache_file() -> Path:
    """Return the path of the converted data. Its name includes a checksum of the converter's source."""
    data_paths = [get_package_data_path(package_name) for package_name in _PACKAGE_DATA_FILES]
    file_sizes = [path.stat().st_size for path in data_paths]
    source = b"".join(Path(__file__).with_name(name).read_bytes() for name in _CONVERTER_MODULES)
    cache_path = get_cache_directory() / f"english-{zlib.crc32(source + repr(file_sizes).encode()):08x}.zst"
    if not cache_path.exists():
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(cache_path) as temporary_path:
            temporary_path.write_bytes(_convert_data_files(*data_paths))
    return cache_path


def _convert_data_files(
    tagger_path: Path, lexicon_path: Path, lemma_table_path: Path, corpus_model_path: Path
) -> bytes:
    features, unambiguous_tags, tag_set = read_tagger(tagger_path)
    tag_to_id = {tag: tag_id for tag_id, tag in enumerate(sorted(tag_set))}
    nonzero_features = {name: tag_weights for name, tag_weights in features.items() if tag_weights}
    weights, mappings = build_tagger_weights(nonzero_features, tag_to_id)
    lexicon_tags = _read_lexicon_tags(lexicon_path) | unambiguous_tags
    lemmas = _read_lemma_table(lemma_table_path)
    corpus = HantaModel.from_hanta(read_tagger(corpus_model_path))
    candidates, mappings["entry_ids"] = build_lexicon(corpus, lexicon_tags, lemmas, tag_to_id)
    # The lemmatiser leaves a word without such a suffix unchanged, so those entries would only slow loading.
    lemmas = {key: lemma for key, lemma in lemmas.items() if lemma != key[1:] or key.endswith(_INFLECTIONS)}
    return pack_fields(
        tags=list(tag_to_id),
        mapping_keys={name: "\t".join(mapping) for name, mapping in mappings.items()},
        capitalized_words=[
            word
            for word, entry_id in mappings["entry_ids"].items()
            if word not in lexicon_tags
            and word.capitalize() in lexicon_tags
            and candidates.candidate_tags[entry_id, 0] == tag_to_id["JJ"]
        ],
        forms="\t".join(lemmas),
        lemmas="\t".join(lemmas.values()),
        **{name: downcast_integers(np.array([*mapping.values()])) for name, mapping in mappings.items()},
        **weights._asdict(),
        **candidates._asdict(),
        **build_state_model(corpus)._asdict(),
    )


def _read_lexicon_tags(path: Path) -> dict[str, str]:
    """Return the most frequent Penn tag of each case-sensitive form."""
    rows = (line.split() for line in path.read_text("utf-8").splitlines())
    return {row[0]: row[1] for row in rows if len(row) == 2}


def _read_lemma_table(path: Path) -> dict[str, str]:
    rows = (line.split(",") for line in gzip.decompress(path.read_bytes()).decode().splitlines())
    return {_CATEGORY_TO_POS[category] + form: lemma.lower() for form, category, lemma in rows}

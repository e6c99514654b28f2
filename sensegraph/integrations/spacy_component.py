"""The spaCy pipeline component "sensegraph".

spaCy imports this module through an entry point for every pipeline, so all else is imported lazily.
"""

import os
import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import batched
from pathlib import Path
from typing import Any, Self, cast

from spacy.language import Language
from spacy.tokens import Doc, Token

from sensegraph.core.records import Level
from sensegraph.core.validation import check_level
from sensegraph.errors import InputError
from sensegraph.utils.files import PathLike, write_atomically
from sensegraph.utils.progress import logger
lazy from sensegraph.cypher.error_translation import translate_errors
lazy from sensegraph.cypher.store import open_store
lazy from sensegraph.tagger_file.opening import open_tagger
lazy from sensegraph.tagger_file.tagger import FileTagger, load_tagger, parse_tagger
lazy from sensegraph.tagger_file.writing import serialize_tagger
lazy from sensegraph.tagging.tagger import Tagger
lazy from sensegraph.tagging.text import TaggedContext, tag_blocks

_TAGGER_FILE_NAME = "senses.tagger"
# For each of a graph's `given_annotations`, the attributes of which a Doc needs one.
_ATTRIBUTES_BY_ANNOTATION = {"lemmas": ("LEMMA",), "tags": ("POS", "TAG")}


class SenseComponent:
    """Sets `token._.sense` and `token._.sense_score`, which are None for a token without a sense.

    The senses are opened at first use: `spacy.load` creates the component from its original configuration,
    whose graph or file may not exist on this machine, before it calls `from_disk`.
    """

    def __init__(
        self, graph: str, tagger_path: str | None, level: Level, fast: bool, models: list[str]
    ) -> None:
        self._graph = graph
        self._tagger_path = tagger_path
        self._options: dict[str, Any] = {"level": level, "fast": fast, "model": models}
        self._file_tagger: FileTagger | None = None
        self._graph_taggers: dict[int, Tagger] = {}  # By process id, since a fork cannot share a connection.
        self._has_warned = False

    def __call__(self, doc: Doc) -> Doc:
        self._annotate_docs([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in batched(docs, batch_size, strict=False):
            self._annotate_docs(batch)
            yield from batch

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the content of the tagger file. A graph is exported, so the result needs no server."""
        if file_tagger := self._get_file_tagger():
            return file_tagger.to_bytes()
        with open_store(self._graph) as store:
            return serialize_tagger(store)[0]

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._file_tagger = parse_tagger(content, Path(_TAGGER_FILE_NAME), **self._options)
        return self

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        content = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        with write_atomically(Path(path, _TAGGER_FILE_NAME)) as temporary_path:
            temporary_path.write_bytes(content)

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        self._file_tagger = load_tagger(Path(path, _TAGGER_FILE_NAME), **self._options)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_file_tagger": self._get_file_tagger(), "_graph_taggers": {}}

    def _get_file_tagger(self) -> FileTagger | None:
        if self._file_tagger is None and self._tagger_path is not None:
            self._file_tagger = load_tagger(self._tagger_path, **self._options)
        return self._file_tagger

    def _get_tagger(self) -> Tagger:
        if file_tagger := self._get_file_tagger():
            return file_tagger.get_block_tagger()
        if os.getpid() not in self._graph_taggers:
            stack = ExitStack()
            weakref.finalize(self, stack.close)
            self._graph_taggers[os.getpid()] = stack.enter_context(
                open_tagger(self._graph, None, None, self._options["level"], self._options["fast"])
            )
        return self._graph_taggers[os.getpid()]

    def _annotate_docs(self, docs: Sequence[Doc]) -> None:
        """Analyse the text as the graph's corpus was analysed, so that the lemmas are the graph's words."""
        _register_extensions()  # An unpickled component has not been through the factory.
        tagger = self._get_tagger()
        given_annotations = tagger.metadata.given_annotations
        self._warn_of_missing_annotations(docs, given_annotations)
        texts = docs if given_annotations else [doc.text for doc in docs]
        contexts_by_doc: list[list[TaggedContext]] = [[] for _ in docs]
        with translate_errors():
            for block in tag_blocks(tagger, texts=texts, use_processes=False, keep_fields=False):
                for context in block.contexts:
                    contexts_by_doc[int(context.id) - 1].append(context)
        for doc, contexts in zip(docs, contexts_by_doc, strict=True):
            _set_senses(doc, contexts)

    def _warn_of_missing_annotations(self, docs: Sequence[Doc], given_annotations: Sequence[str]) -> None:
        for name in () if self._has_warned else given_annotations:
            attributes = _ATTRIBUTES_BY_ANNOTATION.get(name)
            if attributes and not all(any(map(doc.has_annotation, attributes)) for doc in docs):
                self._has_warned = True
                logger.warning(
                    "The senses were induced from text with its own %s, which a Doc lacks, so sensegraph "
                    "predicts them. Add the component after those that set %s.",
                    name,
                    " or ".join(attributes),
                )


@Language.factory(
    "sensegraph",
    default_config={"graph": None, "tagger": None, "level": "coarse", "fast": False, "models": []},
    assigns=["token._.sense", "token._.sense_score"],
)
def create_component(
    nlp: Language, name: str, graph: str | None, tagger: str | None, level: str, fast: bool, models: list[str]
) -> SenseComponent:
    """Create the component.

    Args:
        graph: the graph whose senses are assigned. Without `graph` and `tagger`, the graph "default".
        tagger: the path of a tagger file, to use instead of a graph.
        level: the sense granularity, "coarse" or "fine".
        fast: use classifiers that need no language model, and are faster and less accurate.
        models: copies of the model directories with which the senses of a tagger file were induced.
    """
    check_level(cast("Level", level))
    if graph is not None and tagger is not None:
        raise InputError(f"graph={graph!r} and tagger={tagger!r} both select the senses. Omit one of them.")
    _register_extensions()
    return SenseComponent("default" if graph is None else graph, tagger, cast("Level", level), fast, models)


def _register_extensions() -> None:
    for name in ("sense", "sense_score"):
        if not Token.has_extension(name):
            Token.set_extension(name, default=None)


def _set_senses(doc: Doc, contexts: Iterable[TaggedContext]) -> None:
    """Set a sense on each token that overlaps a tagged word. Of several such words, the last one applies."""
    for token in doc if doc.user_data else ():  # An earlier run may have set other tokens.
        if token._.sense is not None:
            token._.sense = token._.sense_score = None
    starts = doc.to_array("IDX").tolist()
    for context in contexts:
        for start, end, _, sense, score in context.tokens:
            first_index = bisect_right(starts, context.offset + start) - 1
            for token in doc[first_index : bisect_left(starts, context.offset + end)]:
                extensions = token._
                extensions.sense = sense
                extensions.sense_score = score

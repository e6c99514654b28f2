"""The public function `load_tagger`, and the tagger that it returns."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import pandas as pd

from sensegraph.core.records import ContextUnit, Level
from sensegraph.core.validation import check_level
from sensegraph.errors import InputError
from sensegraph.tagger_file.container import get_header, read_file
from sensegraph.tagger_file.models import check_model_directories
from sensegraph.tagger_file.source import FileSource
from sensegraph.tagging.tagger import Tagger
from sensegraph.tagging.text import TaggedContext, TaggedToken, tag_blocks
from sensegraph.utils.files import PathLike, Paths, to_path_list
from sensegraph.utils.notebook import TableRows
lazy from sensegraph.entries.building import build_entry
lazy from sensegraph.output.token_table import token_frame

# A worker unpickles its function for every task, and would otherwise begin each with empty caches.
_MAX_UNPICKLED_COUNT = 4
_unpickled_taggers: dict[tuple[object, ...], FileTagger] = {}
_unpickling_lock = threading.Lock()


@dataclass(frozen=True)
class SenseDescription:
    """A label of a tagger file. `share` is the proportion of the occurrences of `word` in the corpus."""

    word: str
    label: str
    pos: str
    parent: str | None
    share: float
    name: str
    definition: str
    words: list[str]


class FileTagger:
    """Tags text with the senses of a tagger file, without a server.

    Threads can share it. Its pickle contains the file, so a process that receives it needs no copy.
    `level` and `fast` are the defaults of its methods.
    """

    def __init__(self, source: FileSource, level: Level, fast: bool) -> None:
        check_level(level)
        self.level = level
        self.fast = fast
        self.path = source.path
        self.language = source.read_metadata().language
        self._source = source
        self._taggers: dict[tuple[Level, bool], Tagger] = {}

    def tag_text(
        self, text: str, *, level: Level | None = None, fast: bool | None = None
    ) -> list[TaggedToken]:
        """Return the tokens of `text` that have a sense. A token is `text[token.start:token.end]`."""
        if not isinstance(text, str):
            raise InputError(f"`text` has the type {type(text).__name__}. Pass a string, or call `tag`.")
        return [
            token._replace(start=token.start + offset, end=token.end + offset) if offset else token
            for _, _, tokens, _, offset in self.tag(text, level=level, fast=fast)
            for token in tokens
        ]

    def tag(
        self,
        texts: Iterable[Any],
        *,
        level: Level | None = None,
        fast: bool | None = None,
        context: ContextUnit | None = None,
        text_field: str | None = None,
    ) -> list[TaggedContext]:
        """Return the contexts that `sensegraph.tag` yields for `texts`. No worker process is started.

        Args:
            texts: a string, strings, spaCy Docs, dict records, a Series or a DataFrame.
            level: the sense granularity, "coarse" or "fine".
            fast: use classifiers that need no language model, and are faster and less accurate.
            context: the context unit. Defaults to that of the exported graph.
            text_field: the key or column that holds the text in records and tables.
        """
        tagger = self.get_block_tagger(level, fast)
        blocks = tag_blocks(tagger, (), texts, context, text_field, use_processes=False)
        return [tagged_context for block in blocks for tagged_context in block.contexts]

    def tag_frame(self, texts: Iterable[Any], **options: Any) -> pd.DataFrame:
        """Return the result of `tag`, whose `options` it takes, with one row per tagged token."""
        return token_frame(self.tag(texts, **options))

    def list_senses(self, level: Level | None = None) -> TableRows[SenseDescription]:
        """Return a description of every label at `level`, by word."""
        return TableRows(
            SenseDescription(
                word.name,
                sense.label,
                sense.pos,
                sense.parent,
                sense.share,
                sense.name,
                sense.definition,
                sense.words,
            )
            for word in sorted(self._source.iter_words(), key=lambda word: word.key)
            for sense in build_entry(word, self.level if level is None else level, False, {}).senses
        )

    def get_block_tagger(self, level: Level | None = None, fast: bool | None = None) -> Tagger:
        """Return the internal tagger for these options, which keeps the caches."""
        key = self.level if level is None else level, self.fast if fast is None else bool(fast)
        return self._taggers.get(key) or self._taggers.setdefault(key, Tagger(self._source, *key))

    def to_bytes(self) -> bytes:
        """Return the content of the tagger file."""
        return self._source.content

    def __reduce__(self) -> tuple[Callable[..., FileTagger], tuple[object, ...]]:
        source = self._source
        return _restore_tagger, (source.content, source.path, source.model_directories, self.level, self.fast)

    def __repr__(self) -> str:
        return f"<FileTagger {str(self.path)!r}, level={self.level!r}, fast={self.fast}>"


def load_tagger(
    path: PathLike, *, level: Level = "coarse", fast: bool = False, model: Paths = ()
) -> FileTagger:
    """Read a file that `export` wrote in the format "tagger". Tagging with it needs no server and no Java.

    Args:
        path: the tagger file.
        level: the default sense granularity, "coarse" or "fine".
        fast: by default, use classifiers that need no language model, and so no download.
        model: if the senses were induced with a model in a directory, a copy of it, or a list of several.
    """
    return parse_tagger(read_file(Path(path)), Path(path), level=level, fast=fast, model=model)


def parse_tagger(content: bytes, path: Path, *, level: Level, fast: bool, model: Paths) -> FileTagger:
    """As `load_tagger`, for a file's `content`. `path` names it in messages."""
    directories = [directory.expanduser().resolve() for directory in to_path_list(model)]
    source = FileSource(content, path.absolute(), directories)
    check_model_directories(directories, source.local_models, source.path)
    return FileTagger(source, level, fast)


def _restore_tagger(
    content: bytes, path: Path, model_directories: tuple[Path, ...], level: Level, fast: bool
) -> FileTagger:
    key = get_header(content), path, model_directories, level, fast
    with _unpickling_lock:
        if key not in _unpickled_taggers:
            if len(_unpickled_taggers) == _MAX_UNPICKLED_COUNT:
                del _unpickled_taggers[next(iter(_unpickled_taggers))]
            _unpickled_taggers[key] = FileTagger(FileSource(content, path, model_directories), level, fast)
        return _unpickled_taggers[key]

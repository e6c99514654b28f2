"""Public functions that assign senses to text: `tag`, `write_tagged` and `label`."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

lazy import neo4j

from sensegraph.core.records import ContextUnit, Key, Level
from sensegraph.loader.datasets.instances import read_instances
from sensegraph.loader.datasets.keys import write_key
from sensegraph.output.destination import DELIMITERS, TaggedFormat, resolve_format
from sensegraph.output.tagged_text import write_tagged_blocks
from sensegraph.tagger_file.opening import list_tagger_paths, open_tagger
from sensegraph.tagger_file.tagger import FileTagger
from sensegraph.tagging.instances import label_instances
from sensegraph.tagging.text import TaggedContext, tag_blocks
from sensegraph.utils.files import PathLike, Paths, is_pipe, to_path_list
from sensegraph.utils.output_checks import KEY_SUFFIXES, check_not_input, check_stdout_not_input
from sensegraph.utils.progress import logger


def tag(
    paths: Paths = (),
    *,
    texts: Iterable[Any] | None = None,
    level: Level | None = None,
    fast: bool | None = None,
    context: ContextUnit | None = None,
    text_field: str | None = None,
    encoding: str = "utf-8",
    graph: str = "default",
    driver: neo4j.Driver | None = None,
    tagger: PathLike | FileTagger | None = None,
) -> Iterator[TaggedContext]:
    """Yield each context of the input, with a sense and a confidence for every word that has senses.

    Args:
        paths: input files and directories.
        texts: a string, strings, spaCy Docs, dict records, a Series or a DataFrame. Tagged after `paths`.
        level: the sense granularity, "coarse" (the default) or "fine".
        fast: use classifiers that need no language model, and are faster and less accurate.
        context: the context unit. Defaults to the graph's.
        text_field: the key or column that holds the text in records and tables.
        encoding: the encoding of the input files.
        graph: the name of the graph whose senses are assigned.
        driver: an open connection to use instead of the configured server.
        tagger: a tagger file to use instead of a graph, or the result of `load_tagger`, whose `level` and
            `fast` are then the defaults.
    """
    with open_tagger(graph, driver, tagger, level, fast) as block_tagger:
        for tagged_block in tag_blocks(block_tagger, paths, texts, context, text_field, encoding):
            yield from tagged_block.contexts


def write_tagged(
    output: PathLike | None,
    paths: Paths = (),
    *,
    texts: Iterable[Any] | None = None,
    form: TaggedFormat | None = None,
    level: Level | None = None,
    fast: bool | None = None,
    context: ContextUnit | None = None,
    text_field: str | None = None,
    encoding: str = "utf-8",
    graph: str = "default",
    driver: neo4j.Driver | None = None,
    tagger: PathLike | FileTagger | None = None,
) -> None:
    """Tag the input as `tag` does, and stream the result to a file or to standard output.

    Args:
        output: the output file, or None for standard output. A final suffix .gz, .bz2, .xz or .zst selects
            compression.
        paths: input files and directories.
        texts: a string, strings, spaCy Docs, dict records, a Series or a DataFrame. Tagged after `paths`.
        form: the output format. Defaults to "text" for standard output, to the suffix for a .conllu, .csv or
            .tsv file, and otherwise to "jsonl".
        level: the sense granularity, "coarse" (the default) or "fine".
        fast: use classifiers that need no language model, and are faster and less accurate.
        context: the context unit. Defaults to the graph's.
        text_field: the key or column that holds the text in records and tables.
        encoding: the encoding of the input files.
        graph: the name of the graph whose senses are assigned.
        driver: an open connection to use instead of the configured server.
        tagger: a tagger file to use instead of a graph, or the result of `load_tagger`, whose `level` and
            `fast` are then the defaults.
    """
    paths = to_path_list(paths)
    if output is None:
        check_stdout_not_input([*paths, *list_tagger_paths(tagger)])
    else:
        check_not_input(output, [*paths, *list_tagger_paths(tagger)])
    output_format = resolve_format(output, form)
    with open_tagger(graph, driver, tagger, level, fast) as block_tagger:
        blocks = tag_blocks(
            block_tagger, paths, texts, context, text_field, encoding, keep_fields=output_format in DELIMITERS
        )
        has_pipe_input = any(is_pipe(path) for path in paths if not path.is_dir())
        write_tagged_blocks(blocks, output, output_format, has_pipe_input)


@dataclass
class LabelReport:
    """The result of `label`. `instances` and `labelled` are instance counts.

    `unlabelled_words` have no senses in the graph, so their instances are not in `key`.
    """

    instances: int = 0
    labelled: int = 0
    seconds: float = 0
    unlabelled_words: list[str] = field(default_factory=list)
    key: Key = field(default_factory=dict, repr=False)


def label(
    testsets: Paths,
    output: PathLike | None = None,
    *,
    level: Level | None = None,
    fast: bool | None = None,
    best_only: bool = False,
    encoding: str = "utf-8",
    graph: str = "default",
    driver: neo4j.Driver | None = None,
    tagger: PathLike | FileTagger | None = None,
) -> LabelReport:
    """Assign weighted senses to each instance of a test set, in descending order of weight.

    Args:
        testsets: files and directories of instances.
        output: the key file to write, if any.
        level: the sense granularity, "coarse" (the default) or "fine".
        fast: use classifiers that need no language model, and are faster and less accurate.
        best_only: whether to keep only the highest-scoring label of each instance, with weight 1.
        encoding: the encoding of the input files.
        graph: the name of the graph whose senses are assigned.
        driver: an open connection to use instead of the configured server.
        tagger: a tagger file to use instead of a graph, or the result of `load_tagger`, whose `level` and
            `fast` are then the defaults.
    """
    start_time = time.perf_counter()
    paths = to_path_list(testsets)
    if output is not None:
        check_not_input(output, [*paths, *list_tagger_paths(tagger)], ignored_suffixes=KEY_SUFFIXES)
    instances = list(read_instances(paths, encoding))
    with open_tagger(graph, driver, tagger, level, fast) as block_tagger:
        key, labelled_count, unlabelled_words = label_instances(block_tagger, instances, best_only)
    if output is not None:
        write_key(output, key)
    if unlabelled_words:
        logger.warning(
            "%d words are in no community, and so unlabelled: %s",
            len(unlabelled_words),
            " ".join(unlabelled_words),
        )
    return LabelReport(
        instances=len(instances),
        labelled=labelled_count,
        seconds=time.perf_counter() - start_time,
        unlabelled_words=unlabelled_words,
        key=key,
    )

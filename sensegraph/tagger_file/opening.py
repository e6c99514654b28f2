"""The choice between a graph and a tagger file, for every function that tags."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import neo4j

from sensegraph.core.records import Level
from sensegraph.cypher.store import open_store
from sensegraph.errors import InputError
from sensegraph.methods.source import GraphSource
from sensegraph.tagger_file.tagger import FileTagger, load_tagger
from sensegraph.tagging.tagger import Tagger
from sensegraph.utils.files import PathLike


@contextmanager
def open_tagger(
    graph: str,
    driver: neo4j.Driver | None,
    tagger: PathLike | FileTagger | None,
    level: Level | None,
    fast: bool | None,
) -> Iterator[Tagger]:
    """Yield the tagger of `tagger`, or of `graph` if that is None. An option that is None has its default."""
    if tagger is None:
        with open_store(graph, driver) as store:
            yield Tagger(GraphSource(store), "coarse" if level is None else level, bool(fast))
    elif graph != "default" or driver is not None:
        option = "`driver`" if graph == "default" else f"--graph {graph!r}"
        raise InputError(f"--tagger and {option} both select the senses. Omit one of them.")
    else:
        yield (tagger if isinstance(tagger, FileTagger) else load_tagger(tagger)).get_block_tagger(
            level, fast
        )


def list_tagger_paths(tagger: PathLike | FileTagger | None) -> list[Path]:
    """Return the file of `tagger`, if any, which is an input that no output may overwrite."""
    if tagger is None:
        return []
    return [tagger.path if isinstance(tagger, FileTagger) else Path(tagger)]

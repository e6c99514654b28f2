"""Storing the usages of newly induced senses, while the corpus is in memory."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.collocations import Usages
from sensegraph.core.senses import Sense, SenseBatch
from sensegraph.cypher.repositories.usages import write_usages
from sensegraph.cypher.writer import Writer
from sensegraph.graph.counting import TokenizedCorpus
from sensegraph.loader.counting.usages import UsageExtractor


def store_usages(
    writer: Writer, corpus: TokenizedCorpus, language_code: str, batches: Iterable[SenseBatch]
) -> Iterator[SenseBatch]:
    """Yield each batch, after replacing its words' usages by those of their senses' occurrences."""
    extractor = UsageExtractor(corpus.tokens, language_code)
    for batch in batches:
        if batch.senses:
            write_usages(writer, _extract_word_usages(extractor, corpus, batch.senses))
        yield batch


def _extract_word_usages(
    extractor: UsageExtractor, corpus: TokenizedCorpus, senses: list[Sense]
) -> dict[str, Usages]:
    samples_by_key: dict[str, list[NDArray[np.int64]]] = {}
    for sense in senses:
        samples_by_key.setdefault(sense.word, []).append(sense.occurrences)
    word_samples = [np.unique(np.concatenate(samples)) for samples in samples_by_key.values()]
    ids = np.concatenate(word_samples)
    usages = extractor.extract_usages(ids, corpus.get_token_indices(ids))
    word_rows = np.split(np.arange(len(ids)), np.cumsum(list(map(len, word_samples)))[:-1])
    return dict(zip(samples_by_key, map(usages.select_rows, word_rows), strict=True))

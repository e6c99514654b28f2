"""The routes of a word's timeline, and of the page of the words that differ most between groups."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from flask import Blueprint, current_app, request

from sensegraph.comparison.comparer import Comparer, ComparisonRequest
from sensegraph.comparison.documents import DocumentIndex, read_document_index
from sensegraph.comparison.groups import create_grouping, list_comparable_fields
from sensegraph.comparison.results import (
    MIN_NOTABLE_SHIFT,
    Comparison,
    WordComparison,
    describe_change,
    describe_trend,
    format_contrast,
    select_main_senses,
)
from sensegraph.comparison.samples import WordSample
from sensegraph.core.entries import Entry
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_with_retry, require_senses
from sensegraph.errors import UnknownWordError
from sensegraph.explorer.lines import create_pagination
from sensegraph.explorer.request_context import (
    get_line_cache,
    get_requested_level,
    get_store,
    is_exact_requested,
    render_with_language,
)
from sensegraph.output.diagram.svg import assign_sense_colors

_RANKED_WORD_COUNT = 48
_LINE_PAGE_SIZE = 8
_MAX_CACHED_RESULT_COUNT = 32

comparisons = Blueprint("comparisons", __name__)
for _function in (describe_change, describe_trend, format_contrast, select_main_senses):
    comparisons.add_app_template_global(_function)


class _Result(NamedTuple):
    """`samples` has the sample of each word of `comparison`, by key."""

    comparison: Comparison
    samples: dict[str, WordSample]

    def assign_colors(self, word: WordComparison) -> dict[str, str]:
        """Return the colours of the word's page."""
        entry = Entry(word.word, 0, None, "coarse", stale=False, senses=self.samples[word.key].senses)
        return assign_sense_colors(entry, request.args.getlist("order"))


class ResultCache:
    """A thread-safe cache. Concurrent requests for one key compute it once, and other keys do not wait."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: dict[object, tuple[threading.Lock, list[_Result]]] = {}

    def get_or_compute(self, key: object, compute_result: Callable[[], _Result]) -> _Result:
        with self._lock:
            lock, results = self._slots[key] = self._slots.pop(key, (threading.Lock(), []))
            if len(self._slots) > _MAX_CACHED_RESULT_COUNT:
                del self._slots[next(iter(self._slots))]
        with lock:
            if not results:
                results.append(compute_result())
            return results[0]


@comparisons.get("/timeline/<path:query>")
def show_timeline(query: str) -> str:
    """Return a fragment. Without the parameter `by`, dates are compared and other fields are offered."""

    def render_timeline(metadata: GraphMetadata) -> str:
        documents = read_document_index(get_store(), metadata)
        fields = list_comparable_fields(documents)
        field = request.args.get("by") or ("date" if "date" in fields else None)
        result = _compare_words(metadata, documents, field, query) if field else None
        return _render_result("timeline.html", result, query=query, fields=fields, field=field)

    return read_with_retry(get_store(), render_timeline)


@comparisons.get("/group-lines/<path:query>")
def show_group_lines(query: str) -> str:
    """Return a page of the sampled occurrences in the group `group`, or only those of the sense `sense`."""
    field, group, label = (request.args.get(name, "") for name in ("by", "group", "sense"))

    def render_lines(metadata: GraphMetadata) -> str:
        comparison, samples = _compare_words(
            metadata, read_document_index(get_store(), metadata), field, query
        )
        [sample] = samples.values()
        names = [item.name for item in comparison.groups]
        if group not in names:
            raise UnknownWordError(f"The field {field!r} has no group {group!r}. Reload the page.")
        sense_indices = [index for index, sense in enumerate(sample.senses) if label in ("", sense.label)]
        ids = [
            occurrence_id
            for occurrence_id, sense_index, group_index in sample.rows[["id", "sense", "group"]].tolist()
            if sense_index in sense_indices and names[group_index] == group
        ]
        pagination = create_pagination(request.args.get("page", 1, int), _LINE_PAGE_SIZE, len(ids))
        lines = get_line_cache().read_lines(metadata, ids[pagination.item_slice])
        return render_with_language("concordance.html", lines=lines, pagination=pagination)

    return read_with_retry(get_store(), render_lines)


@comparisons.get("/changes")
def show_changes_page() -> str:
    """The ranking takes a while, so the page loads it as a fragment."""
    fields = list_comparable_fields(read_document_index(get_store(), require_senses(get_store())))
    field = request.args.get("by") or next(iter(fields), None)
    return render_with_language("changes.html", fields=fields, field=field)


@comparisons.get("/ranking")
def show_ranking() -> str:
    def render_ranking(metadata: GraphMetadata) -> str:
        field = request.args.get("by", "date")
        result = _compare_words(metadata, read_document_index(get_store(), metadata), field, None)
        return _render_result("ranking.html", result, field=field)

    return read_with_retry(get_store(), render_ranking)


def _compare_words(
    metadata: GraphMetadata, documents: DocumentIndex, field: str, query: str | None
) -> _Result:
    """Compare the word `query`, or rank the vocabulary if it is None."""
    grouping = create_grouping(documents, field)
    comparison_request = ComparisonRequest(
        words=(query,) if query else (),
        field=field,
        level=get_requested_level(),
        is_exact=is_exact_requested(),
    )

    def compute_result() -> _Result:
        comparer = Comparer(get_store(), metadata, comparison_request, grouping)
        samples = comparer.sample_words(comparer.read_words())
        comparison = comparer.compare_samples(samples)
        del comparison[_RANKED_WORD_COUNT:]
        keys = {word.key for word in comparison}
        return _Result(comparison, {sample.word.key: sample for sample in samples if sample.word.key in keys})

    # A load that changes only metadata keeps the versions, so the groups are part of the key.
    group_key = tuple(grouping.names), hash(grouping.group_ids.tobytes())
    cache: ResultCache = current_app.extensions["comparison_cache"]
    return cache.get_or_compute(
        (metadata.senses_version, metadata.revision, comparison_request, group_key), compute_result
    )


def _render_result(template: str, result: _Result | None, **variables: object) -> str:
    parameters = {"exact": int(is_exact_requested()), "level": get_requested_level()}
    return render_with_language(
        template, result=result, parameters=parameters, min_shift=MIN_NOTABLE_SHIFT, **variables
    )

"""The time from an edit in the explorer until its result is displayed. All edits are undone.

Usage: python benchmarks/editing_speed.py [--graph NAME] [--words W,…] [--print-only]

Writes the section "editing" of docs/results/performance.md.
"""

import os
import re
import statistics
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from urllib.parse import quote, urlencode
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from harness.arguments import create_parser
from harness.sections import PERFORMANCE_PAGE, format_table, write_section

import sensegraph
from sensegraph.cypher.repositories.senses import read_ambiguous_keys, read_senses, require_senses
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import Store, open_store

RUN_COUNT = 3
# More senses than a screen displays.
VISIBLE_SENSE_COUNT = 4
MOVED_LINE_COUNT = 3
# An editor reads the first page for at least this long, while the model loads.
STARTUP_DELAY_SECONDS = 3
CANDIDATE_WORD_COUNT = 200


class EditorClient:
    """Sends the requests that the page's script sends, with the review panel open."""

    def __init__(self, startup_url: str, word: str) -> None:
        self._base_url, _, self._token = startup_url.partition("/#token=")
        self._opener = build_opener(ProxyHandler({}))
        self.word = word
        self.active_edit_count = 0
        self.seconds_by_edit: defaultdict[str, list[float]] = defaultdict(list)

    def load_page(self, route: str) -> None:
        """Fetch the entry, and then its visible lines concurrently."""
        entry_html = self._send_request(f"/{route}/{quote(self.word)}?exact=1")
        self.labels = list(map(unescape, re.findall(r'<section class="sense" id="([^"]+)"', entry_html)))
        paths = re.findall(r'data-url="(/(?:review|lines)/[^"]+)"', entry_html)[: 1 + VISIBLE_SENSE_COUNT]
        with ThreadPoolExecutor() as executor:
            review_html, *_ = executor.map(self._send_request, map(unescape, paths))
        self.uncertain_occurrences = re.findall(r'data-occurrence="(\w+)"', review_html)

    def time_edit(self, row_label: str, action: str, parameters: dict[str, str], **form: object) -> None:
        start_time = time.perf_counter()
        self.send_edit(action, parameters, form)
        self.load_page("entry")
        self.seconds_by_edit[row_label].append(time.perf_counter() - start_time)

    def send_edit(self, action: str, parameters: dict[str, str], form: dict[str, object]) -> None:
        self._send_request(f"/edit/{action}?{urlencode(parameters)}", urlencode(form, doseq=True).encode())
        self.active_edit_count += -1 if action == "undo" else 1

    def _send_request(self, path: str, body: bytes | None = None) -> str:
        request = Request(self._base_url + path, body, {"X-Edit-Token": self._token})
        with self._opener.open(request) as response:
            return response.read().decode()


def time_edits(client: EditorClient, example: str) -> None:
    """Make every kind of edit once, starting with no cached lines."""
    word = {"word": client.word}
    client.load_page("word")
    old_labels = client.labels
    client.time_edit("Rename", "rename", {"label": old_labels[0]}, text="first sense")
    client.time_edit("Define", "define", {"label": old_labels[0]}, text="The most frequent sense.")
    client.time_edit("Split", "split", {"label": old_labels[0]}, into=3)
    parts = [label for label in client.labels if label not in old_labels]
    client.time_edit("Merge", "merge", {"label": parts[1]}, label=parts[2])
    occurrences = client.uncertain_occurrences[:MOVED_LINE_COUNT]
    client.time_edit(f"Move {MOVED_LINE_COUNT} lines", "move", {"to": parts[0]}, occurrence=occurrences)
    client.time_edit("Discard", "discard", {"label": parts[0]})
    client.time_edit("Undo", "undo", word)
    client.time_edit("Approve", "approve", word)
    client.time_edit("Add a sense", "add", word, name="added sense", example=example)


def measure_word(startup_url: str, word: str, graph: str) -> dict[str, list[float]]:
    example = sensegraph.senses(word, examples=1, exact=True, graph=graph).senses[0].examples[0].text
    client = EditorClient(startup_url, word)
    for _ in range(RUN_COUNT):
        try:
            time_edits(client, example)
        finally:
            while client.active_edit_count:
                client.send_edit("undo", {"word": word}, {})
    return client.seconds_by_edit


def select_words(store: Store) -> list[str]:
    """Return the most frequent word with senses, and the most ambiguous one."""
    word_table = read_words(store)
    keys = [word_table.keys[index] for index in np.argsort(-word_table.counts)[:CANDIDATE_WORD_COUNT]]
    words = read_senses(store, [*keys, *(ambiguous_keys := read_ambiguous_keys(store, 1))], [])
    frequent_key = next(key for key in keys if words[key].senses)
    return [words[key].name for key in dict.fromkeys([frequent_key, *ambiguous_keys])]


def build_section(store: Store, words: list[str]) -> str:
    with sensegraph.explore(port=0, edit=True, graph=store.graph) as explorer:
        time.sleep(STARTUP_DELAY_SECONDS)
        columns = [measure_word(explorer.url, word, store.graph) for word in words]
    counts = [sensegraph.senses(word, examples=0, exact=True, graph=store.graph).count for word in words]
    header = [
        "Seconds",
        *(f"*{word}* ({count:,} occurrences)" for word, count in zip(words, counts, strict=True)),
    ]
    rows = [
        [label, *(f"{statistics.median(column[label]):.2f} ({max(column[label]):.2f})" for column in columns)]
        for label in columns[0]
    ]
    return f"""## Editing in the explorer

`python benchmarks/editing_speed.py --graph {store.graph}`, on {os.process_cpu_count()} cores.
The graph has {require_senses(store).token_count:,} tokens.
A time runs from sending the edit until the client has the new entry, its least certain lines and the first
lines of {VISIBLE_SENSE_COUNT} senses.
Each cell has the median and the maximum of {RUN_COUNT} runs, with no warm-up.

{format_table(header, rows)}"""


def main() -> None:
    parser = create_parser(__doc__, requires_data=False)
    parser.add_argument("--graph", default="default")
    parser.add_argument("--words", help="by default, the most frequent word and the most ambiguous one")
    parser.add_argument("--print-only", action="store_true", help="do not modify the docs")
    options = parser.parse_args()
    with open_store(options.graph) as store:
        markdown = build_section(store, options.words.split(",") if options.words else select_words(store))
    if options.print_only:
        print(markdown)
    else:
        write_section(PERFORMANCE_PAGE, "editing", markdown)


if __name__ == "__main__":
    main()

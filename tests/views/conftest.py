"""A graph of injection payloads and a headless Chromium, for the tests of all code that displays senses."""

import os
import random
import shutil
import uuid
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright
from support import corpora

import sensegraph

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


class InjectionCorpus:
    """A corpus whose graph name, file name, ids, words and text would all execute if not escaped."""

    graph = f"view-{uuid.uuid4().hex[:8]} <b>'\"`\\u0027 &#;$word"
    word = "<script>'q\"`\\&#?%41;"
    collocates = ("=1+1+cmd", "<img·src=x·onerror=window.ran=1>", "$x$")
    sentence_suffix = "<script>window.ran = 1</script> \"quoted\" 'too' `ticks` \x1b[31m"
    file_name = "=1+1 <i>.conllu"

    def generate_sentence(self, topic, rng):
        """Return a CoNLL-U sentence about `topic`, which contains `word` with probability 0.5."""
        topic_nouns = corpora.NOUNS_BY_TOPIC[topic].split()
        nouns = [self.collocates[0], *rng.sample(topic_nouns, 3), self.word, *self.collocates[1:]]
        if rng.random() < 0.5:
            nouns = rng.sample(topic_nouns, 4)
        tokens = [(noun, "NOUN") for noun in nouns] + [(form, "SYM") for form in self.sentence_suffix.split()]
        rows = [
            f"{token_id}\t{form}\t{form}\t{pos}" + "\t_" * 6 for token_id, (form, pos) in enumerate(tokens, 1)
        ]
        return "\n".join([f"# sent_id = =1+{rng.random()}", *rows, "", ""])


@pytest.fixture(scope="session")
def injection_corpus(server, tmp_path_factory):
    """An InjectionCorpus whose graph has been induced."""
    corpus = InjectionCorpus()
    rng = random.Random(0)
    sentences = [corpus.generate_sentence(rng.choice(["animals", "money"]), rng) for _ in range(300)]
    path = tmp_path_factory.mktemp("injection") / corpus.file_name
    path.write_text("".join(sentences), "utf-8")
    sensegraph.induce(path, graph=corpus.graph, method="links", cut="similarity=0.1")
    yield corpus
    sensegraph.drop(graph=corpus.graph)


@pytest.fixture(scope="module")
def chromium():
    executable_path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable_path:
        if os.environ.get("CI"):
            pytest.fail("Chromium is not on PATH.")
        pytest.skip("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable_path, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A new browser page. The test fails if it sends a request to an external host, or opens a dialog."""
    context = chromium.new_context(viewport={"width": 1280, "height": 900})
    page = context.new_page()
    external_requests = set()
    dialog_messages = []

    def record_external_request(request):
        url = urlsplit(request.url)
        if url.scheme not in ("data", "blob") and url.hostname != "127.0.0.1":
            external_requests.add(request)

    def record_dialog(dialog):
        dialog_messages.append(dialog.message)
        dialog.dismiss()

    context.on("request", record_external_request)
    page.on("websocket", record_external_request)
    page.on("dialog", record_dialog)
    yield page
    # Neo4j Browser refers to three external hosts, but the server's content security policy blocks them.
    unblocked_urls = [
        request.url for request in external_requests if getattr(request, "failure", None) != "csp"
    ]
    context.close()
    assert not unblocked_urls and not dialog_messages

"""The explorer, tested in a headless browser and over HTTP."""

import itertools
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import pytest
from playwright.sync_api import expect
from support import corpora

import sensegraph
from sensegraph.cypher.repositories.senses import read_senses, require_senses
from sensegraph.cypher.store import open_store
from sensegraph.graph.occurrences import read_examples

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def url(synthetic_graph):
    with sensegraph.explore(port=0, graph=synthetic_graph) as explorer:
        yield explorer.url


class HttpResponse(NamedTuple):
    status: int
    body: str


def send_request(url, path, method="GET", form=None, **headers):
    connection = HTTPConnection(urlsplit(url).netloc)
    body = urlencode(form) if form else None
    connection.request(method, path, body, headers | {"Content-Type": "application/x-www-form-urlencoded"})
    response = connection.getresponse()
    return HttpResponse(response.status, response.read().decode())


def test_search_autocompletes_with_keyboard_and_mouse(page, url):
    page.goto(url)
    expect(page.locator(".overview a").filter(has_text="mouse")).to_be_visible()
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("Mo")
    expect(page.get_by_role("option")).to_have_text(["mouse", re.compile("^mo"), re.compile("^mo")])
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("option").last).to_have_attribute("aria-selected", "true")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{url}word/mouse?exact=1")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("ban")
    page.get_by_role("option", name="bank").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("bank")


def test_word_page_lists_coarse_and_fine_senses(page, url, synthetic_graph):
    page.goto(f"{url}word/mice")
    coarse_senses = sensegraph.senses("mouse", graph=synthetic_graph).senses
    expect(page.locator(".sense .label")).to_have_text([sense.label for sense in coarse_senses])
    expect(page.locator(".sense .metadata b")).to_have_text([f"{sense.share:.0%}" for sense in coarse_senses])
    expect(page.locator(".keywords").first.locator("a")).to_have_text(coarse_senses[0].words)
    sense_boxes = page.locator("#diagram a[href*='#'] rect")
    expect(sense_boxes).to_have_count(2)
    assert len({box.get_attribute("fill") for box in sense_boxes.all()}) == 2

    page.get_by_role("link", name="Fine senses").press("Enter")
    fine_senses = sensegraph.senses("mouse", level="fine", graph=synthetic_graph).senses
    expect(page.locator(".sense .label")).to_have_text([sense.label for sense in fine_senses])
    expect(page.locator(".sense .metadata a")).to_have_text([sense.parent for sense in fine_senses])
    page.locator("#diagram").get_by_text(fine_senses[0].words[0], exact=True).first.click()
    expect(page).to_have_url(f"{url}word/{fine_senses[0].words[0]}?exact=1&level=fine")


def test_label_opens_its_sense_and_collocation_finds_its_lines(page, url, synthetic_graph):
    sense = sensegraph.senses("mouse", graph=synthetic_graph).senses[1]
    page.goto(f"{url}search?q={sense.label}")
    expect(page.locator(":target .label")).to_have_text(sense.label)
    button = page.locator(":target [data-collocate]").first
    button.click()
    lines = page.locator(".search-results li")
    expect(lines.first).to_contain_text(sense.name)
    assert all(button.get_attribute("data-collocate")[:4] in text for text in lines.all_inner_texts())


def test_concordance_paginates_with_keyboard_and_expands(page, url, synthetic_graph):
    page.goto(f"{url}word/bank")
    with open_store(synthetic_graph) as store:
        sense = read_senses(store, ["bank"], ["occurrences"])["bank"].get_senses("coarse")[0]
        examples_by_id = read_examples(store, require_senses(store), sense.occurrences[:16].tolist())
    examples = [examples_by_id[occurrence_id].text for occurrence_id in sense.occurrences[:16].tolist()]
    concordance = page.locator(f"[id='{sense.label}'] .concordance")
    expect(concordance.locator("li")).to_contain_text(examples[:8])
    expect(concordance.get_by_role("button", name="Previous")).to_be_disabled()
    concordance.get_by_role("button", name="Next").press("Enter")
    expect(concordance.locator("li")).to_contain_text(examples[8:])
    expect(concordance.get_by_role("button", name="Next")).to_be_focused()
    expect(concordance.get_by_role("status")).to_contain_text("Lines 9–16")
    assert len({mark.bounding_box()["x"] for mark in concordance.locator("mark").all()}) == 1
    concordance.get_by_role("button", name="Expand").click()
    assert len({mark.bounding_box()["x"] for mark in concordance.locator("mark").all()}) > 1


def test_narrow_page_scrolls_to_new_lines_and_keeps_them_on_reload(page, url):
    page.set_viewport_size({"width": 390, "height": 500})
    page.goto(f"{url}word/bank")
    concordance = page.locator(".sense .concordance").first
    concordance.scroll_into_view_if_needed()
    concordance.get_by_role("button", name="Next").click()
    expect(concordance.get_by_role("status")).to_contain_text("Lines 9–16")
    expect(concordance.locator("li").first).to_be_in_viewport()
    page.reload()
    expect(concordance.get_by_role("status")).to_contain_text("Lines 9–16")


def test_line_opens_in_its_document(page, graph):
    filler = "and then " * 20
    sentences = [f"{filler}{sentence[:-1]} {filler}ends." for sentence in corpora.generate_sentences(60)]
    records = [
        {"id": f"r{index}", "title": f"<i>Report {index}", "url": "https://example.invalid/", "text": text}
        for index, text in enumerate(["\n\n".join(sentences[:30]), "\n\n".join(sentences[30:])])
    ]
    sensegraph.induce(texts=records, graph=graph, method="links", cut="similarity=0.1")
    with sensegraph.explore(port=0, graph=graph) as explorer:
        page.goto(f"{explorer.url}word/mouse")
        line = page.locator(".concordance li").first
        expect(line).to_contain_text(re.compile(r"^\s*… .*mouse.* …"))
        record = records[int(line.locator("cite").inner_text()[-1])]
        line.locator("mark").click()
        dialog = page.get_by_role("dialog")
        expect(dialog.get_by_role("heading")).to_have_text(record["title"])
        expect(dialog.get_by_role("link", name=record["url"])).to_be_visible()
        expect(dialog.locator("mark")).to_have_text("mouse")
        full_text_path = f"text/{line.get_attribute('data-occurrence')}?radius=99999"
        next_path = dialog.get_by_role("link", name="Show more").get_attribute("href")
        dialog.get_by_role("link", name="Show more").click()
        expect(dialog.locator(f"[href='{next_path}']")).to_have_count(0)
        page.goto(explorer.url + full_text_path)
        expect(page.locator(".document-text p")).to_have_text(record["text"].split("\n\n"))


@pytest.mark.parametrize("separator", ["\n", "\n\n"])
def test_tagged_text_keeps_paragraphs(url, separator):
    paragraphs = ["The cat ran. The mouse hid.", "The bank lent. The loan grew. It ended.", "A boat sank."]
    body = send_request(url, "/tag", "POST", {"text": separator.join(paragraphs)}).body
    rendered_paragraphs = re.findall(r"<p>(.*?)</p>", body, re.DOTALL)
    assert [re.sub(r"(?s)<small>.*?</small>|<.*?>", "", html) for html in rendered_paragraphs] == paragraphs


def test_text_over_the_limit_stays_in_the_form(page, url):
    assert "a" * 20_001 in send_request(url, "/tag", "POST", {"text": "a" * 20_001}).body
    page.goto(f"{url}tag")
    page.locator("#text").fill("a " * 10_001)
    assert "20,002 characters" in page.locator("#text").evaluate("textarea => textarea.validationMessage")


def test_failed_search_keeps_query_and_first_tab_stop_skips_to_content(page, url):
    page.goto(f"{url}word/mousse")
    expect(page.get_by_role("combobox")).to_have_value("mousse")
    page.get_by_role("alert").get_by_role("link", name="mouse").click()
    page.wait_for_load_state()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()


def test_part_of_speech_page_counts_only_its_occurrences(graph):
    texts = [f"They will book {count} rooms." for count in range(2, 22)]
    texts += [f"The book has {count} pages." for count in range(2, 42)]
    sensegraph.induce(texts=texts, graph=graph, method="neighbourhoods")
    with sensegraph.explore(port=0, graph=graph) as explorer:
        assert "20 occurrences as a verb" in send_request(explorer.url, "/word/book.v").body
        assert "60 occurrences" in send_request(explorer.url, "/word/book").body


def test_submitted_text_is_tagged(page, url, synthetic_graph):
    text = "The cat chased the mouse near the barn. The mouse and the keyboard near the laptop clicked."
    page.goto(url)
    page.get_by_role("link", name="Tag a text").click()
    page.locator("#text").fill(text)
    page.get_by_role("button", name="Tag").click()
    sense_links = page.locator(".ambiguous").filter(has=page.get_by_text("mouse", exact=True))
    expect(sense_links).to_have_count(2)
    labels = [
        token.sense
        for context in sensegraph.tag(texts=[text], graph=synthetic_graph)
        for token in context.tokens
        if token.word == "mouse"
    ]
    assert [link.get_attribute("href") for link in sense_links.all()] == [
        f"/word/mouse?exact=1#{label}" for label in labels
    ]
    assert labels[0] != labels[1]
    sense_links.last.click()
    expect(page.locator(":target .label")).to_have_text(labels[1])


@pytest.mark.parametrize("width", [340, 1280])
def test_page_fits_viewport_and_labels_do_not_overlap(page, url, width):
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(f"{url}word/bank")
    page.locator("#diagram svg").wait_for()
    page.locator(".concordance li").first.wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    boxes = page.eval_on_selector_all(
        "#diagram text", "labels => labels.map(label => label.getBoundingClientRect())"
    )
    assert len(boxes) > 10 and min(box["height"] for box in boxes) >= 12
    for first, second in itertools.combinations(boxes, 2):
        assert (
            first["right"] < second["left"]
            or second["right"] < first["left"]
            or first["bottom"] < second["top"]
            or second["bottom"] < first["top"]
        )


def test_pages_escape_injection_payloads(page, injection_corpus):
    printable_payload = injection_corpus.sentence_suffix.partition(" \x1b")[0]
    with sensegraph.explore(port=0, graph=injection_corpus.graph) as explorer:
        page.goto(explorer.url)
        expect(page.locator(".brand span")).to_have_text(injection_corpus.graph)
        page.get_by_role("combobox").fill("<scr")
        page.get_by_role("option", name=injection_corpus.word).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(injection_corpus.word)
        expect(page.locator("#diagram").get_by_text(injection_corpus.word, exact=True)).to_be_visible()
        expect(page.locator(".concordance li").first).to_contain_text(printable_payload)
        expect(page.locator(".concordance cite").first).to_contain_text("=1+")
        assert page.locator("main :is(script, img)").count() == 0

        page.goto(f"{explorer.url}tag")
        submitted_text = f"</textarea> The cat {printable_payload}"
        page.locator("#text").fill(submitted_text)
        page.get_by_role("button", name="Tag").click()
        expect(page.locator(".tagged-text")).to_contain_text("<script>window.ran = 1</script>")
        expect(page.locator("#text")).to_have_value(submitted_text)

        page.goto(f"{explorer.url}word/{quote('<img src=x>')}")
        expect(page.get_by_role("alert")).to_contain_text("'<img src=x>' is not a term")
        assert page.locator("main :is(script, img)").count() == 0


@pytest.mark.parametrize(
    ("method", "path", "form", "expected_status", "expected_text"),
    [
        pytest.param(
            "GET",
            "/word/mousse",
            None,
            404,
            'mean: <a href="/word/mouse?',
            id="unknown word",
        ),
        pytest.param("GET", "/word/1990", None, 404, "is a number", id="number"),
        pytest.param("GET", "/word/New%20York", None, 404, "<code>sensegraph cluster", id="phrase"),
        pytest.param("GET", "/word/mouse.a", None, 404, '<a href="/word/mouse.n?', id="absent pos"),
        pytest.param("GET", "/text/b99c0", None, 400, "has no occurrence", id="unknown occurrence"),
        pytest.param("GET", "/lines/mouse?sense=none", None, 404, "has no sense", id="unknown sense"),
        pytest.param("GET", "/picture/mouse?width=99999999", None, 400, "width=99999999", id="invalid width"),
        pytest.param("GET", "/search?q=%20", None, 302, 'href="/"', id="blank query"),
        pytest.param("POST", "/tag", {"text": "a" * 20_001}, 413, "20,000 characters", id="text too long"),
        pytest.param("POST", "/tag", {"text": "\x00 … ?"}, 200, "Tag a text", id="text without words"),
        pytest.param("DELETE", "/word/mouse", None, 405, "not allowed", id="unsupported method"),
    ],
)
def test_invalid_request_returns_status_and_message(url, method, path, form, expected_status, expected_text):
    response = send_request(url, path, method, form)
    assert response.status == expected_status and expected_text in response.body


def test_page_number_is_clamped_to_last_page(url, synthetic_graph):
    label = sensegraph.senses("bank", graph=synthetic_graph).senses[0].label
    body = send_request(url, f"/lines/bank?sense={label}&page=9999").body
    last_line_number, line_count = re.search(r"–(\d+) of (\d+)", body).groups()
    assert last_line_number == line_count


@pytest.mark.parametrize("path", ["/", "/word/mouse", "/complete?q=m", "/static/explorer.js", "/nothing"])
def test_untrusted_host_header_is_rejected(url, path):
    status, body = send_request(url, path, Host="rebound.invalid")
    assert status == 400 and "mouse" not in body
    assert send_request(url, path, Host="localhost:1234").status != 400


def test_explore_command_serves_until_interrupted(synthetic_graph):
    program = shutil.which("sensegraph", path=Path(sys.executable).parent)
    command = [program, "explore", "--graph", synthetic_graph, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert urlsplit(url).hostname == "127.0.0.1" and send_request(url, "/word/bank").status == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate() == ("", "") and process.returncode == 0


def test_port_in_use_raises_input_error(synthetic_graph):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        pytest.raises(sensegraph.InputError, match="--port"),
    ):
        sensegraph.explore(port=listener.getsockname()[1], graph=synthetic_graph)


def test_missing_graph_raises_graph_error(graph):
    with pytest.raises(sensegraph.GraphError, match="no graph"):
        sensegraph.explore(port=0, graph=graph)


def test_running_explorer_serves_new_senses_after_clustering(graph):
    sensegraph.induce(texts=corpora.generate_sentences(400), graph=graph, method="links")
    form = {"text": "The cat chased the mouse near the barn."}
    with sensegraph.explore(port=0, graph=graph) as explorer:
        assert re.search(
            r"/word/mouse\?exact=1#mouse\.\d", send_request(explorer.url, "/tag", "POST", form).body
        )
        sensegraph.cluster(method="neighbourhoods", graph=graph)
        assert re.search(
            r"/word/mouse\?exact=1#mouse\.n\.\d", send_request(explorer.url, "/tag", "POST", form).body
        )
        sensegraph.drop(graph=graph)
        status, body = send_request(explorer.url, "/")
        assert status == 409 and "There is no graph" in body

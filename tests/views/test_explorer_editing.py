"""The editor of `explore --edit`: every kind of edit in a browser, and the authorisation of writes."""

import json
import random
import re
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support import corpora, natural_corpus, snapshots

import sensegraph

expect.set_options(timeout=30_000)

PAYLOAD = '<img src=x onerror=alert(1)> "a" & \'</textarea>'
EDIT_ACTIONS = "token rename define merge split discard move add approve undo import encode"
WRITE_PATHS = [f"/edit/{action}" for action in EDIT_ACTIONS.split()]


@pytest.fixture(scope="module")
def editor_graph(server):
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=natural_corpus.list_sentences("bank", "mouse"), words=["bank"], graph=name)
    sensegraph.cluster(words=["mouse"], budget=1, graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture(scope="module")
def explorer(editor_graph):
    with sensegraph.explore(port=0, edit=True, graph=editor_graph) as running_explorer:
        yield running_explorer


@pytest.fixture(scope="module")
def base_url(explorer):
    return explorer.url.partition("#")[0]


@pytest.fixture
def editor(page, explorer, base_url, editor_graph):
    """The page of bank, opened through the start-up link. Edits are undone after the test."""
    script_errors = []
    page.on("pageerror", lambda error: script_errors.append(error))
    page.goto(explorer.url)
    page.goto(f"{base_url}word/bank")
    page.locator(".sense .line-checkbox").first.wait_for()
    yield page
    with suppress(sensegraph.InputError):
        while True:
            sensegraph.edit_undo(graph=editor_graph)
    assert not script_errors


@pytest.fixture
def read_entry(editor_graph):
    return lambda word="bank": sensegraph.senses(word, examples=0, graph=editor_graph)


def wait_for_status(page, text):
    expect(page.locator("#edit-status")).to_contain_text(text)
    expect(page.locator("body.saving")).to_have_count(0)


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def read_line_senses(graph):
    lines = sensegraph.concordance("bank", graph=graph)
    return dict(zip(lines["occurrence"], lines["sense"], strict=True))


def send_request(url, method, path, headers):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request(method, path, headers=headers)
    return connection.getresponse()


def test_keyboard_renames_defines_approves_and_undoes(editor, read_entry):
    press_keys(editor, "J", "e")
    editor.keyboard.insert_text(PAYLOAD)
    press_keys(editor, "Enter", "d")
    editor.keyboard.insert_text("Typed during ")
    wait_for_status(editor, "Saved the name")
    editor.keyboard.insert_text(f"a refresh. {PAYLOAD}")
    press_keys(editor, "Enter", "a")
    wait_for_status(editor, "Approved bank")
    entry = read_entry()
    expected_definition = f"Typed during a refresh. {PAYLOAD}"
    assert entry.approved
    assert (entry.senses[0].name, entry.senses[0].definition) == (PAYLOAD, expected_definition)
    expect(editor.locator("[name=definition]").first).to_have_value(expected_definition)

    press_keys(editor, "u", "h")
    wait_for_status(editor, "Undid")
    history = editor.locator(".history li")
    expect(history.nth(0)).to_contain_text(re.compile(r"approve.*undone", re.DOTALL))
    expect(history.nth(1)).to_contain_text(expected_definition)
    assert not read_entry().approved and editor.locator("img").count() == 0


def test_mouse_splits_merges_and_discards(editor, read_entry):
    senses = editor.locator(".sense")
    senses.first.get_by_role("button", name="Split").click()
    editor.get_by_label("Number of senses").fill("3")
    editor.get_by_role("dialog").get_by_role("button", name="Split").click()
    expect(senses).to_have_count(4)

    senses.last.get_by_role("button", name="Merge").click()
    dialog = editor.get_by_role("dialog")
    dialog.get_by_role("button", name="Merge").click()
    expect(dialog.get_by_role("alert")).to_contain_text("two or more")
    dialog.get_by_role("checkbox").last.check()
    dialog.get_by_role("button", name="Merge").click()
    expect(senses).to_have_count(3)

    senses.last.get_by_role("button", name="Discard").click()
    expect(senses).to_have_count(2)
    assert set(editor.locator(".sense .label").all_inner_texts()) == {
        sense.label for sense in read_entry().senses
    }


def test_selected_and_reviewed_lines_move(editor, editor_graph):
    labels = editor.locator(".sense .label").all_inner_texts()
    lines = editor.locator(".sense").first.locator(".concordance li")
    moved_ids = [lines.nth(index).get_attribute("data-occurrence") for index in range(3)]
    lines.nth(0).locator(".left-context").click()
    lines.nth(2).get_by_role("checkbox").click(modifiers=["Shift"])
    expect(editor.locator("#selection-bar")).to_contain_text("3 lines")
    editor.get_by_role("button", name="A new sense").click()
    wait_for_status(editor, "Assigned 3 lines")
    expect(editor.locator("#selection-bar")).to_be_hidden()
    expect(editor.locator(".sense .label")).to_contain_text(labels)
    new_label = editor.locator(".sense .label").last.inner_text()

    press_keys(editor, "r")
    checkboxes = editor.locator("#review-panel .line-checkbox")
    expect(checkboxes.first).to_be_focused()
    reviewed_id = editor.locator("#review-panel li").nth(1).get_attribute("data-occurrence")
    press_keys(editor, "j", "2")
    wait_for_status(editor, f"Assigned 1 line to {labels[1]}")
    expect(checkboxes.nth(1)).to_be_focused()
    expect(editor.locator(f"#review-panel [data-occurrence={reviewed_id}]")).to_have_count(0)
    confirmed_line = editor.locator("#review-panel li").nth(1)
    confirmed_label = confirmed_line.locator(".line-sense").get_attribute("data-label")
    press_keys(editor, "x", "c")
    expect(editor.locator("#selection-bar")).to_be_hidden()
    wait_for_status(editor, f"Assigned 1 line to {confirmed_label}")
    senses_by_id = read_line_senses(editor_graph)
    assert [senses_by_id[key] for key in [*moved_ids, reviewed_id]] == [new_label] * 3 + [labels[1]]


def test_sense_is_added_and_table_is_imported(editor, editor_graph, read_entry, write_file):
    press_keys(editor, "n")
    editor.keyboard.insert_text("store")
    editor.get_by_label("Example 1").fill("This sentence lacks the word.")
    press_keys(editor, "Enter")
    expect(editor.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    editor.get_by_label("Example 1").fill("The hospital keeps a blood bank for emergencies.")
    press_keys(editor, "Enter")
    wait_for_status(editor, "Added")
    [label] = [sense.label for sense in read_entry().senses if sense.name == "store"]
    expect(editor.get_by_label(f"Name of {label}")).to_have_value("store")

    occurrence = next(key for key, sense in read_line_senses(editor_graph).items() if sense != label)
    press_keys(editor, "i")
    editor.get_by_label("File").set_input_files(write_file(["occurrence,sense", "7x,new"], "語 bad.csv"))
    editor.get_by_role("dialog").get_by_role("button", name="Import").click()
    expect(editor.get_by_role("dialog").get_by_role("alert")).to_contain_text(re.compile("^語 bad.csv"))
    editor.get_by_label("File").set_input_files(
        write_file(["occurrence,sense", f"{occurrence},{label}"], "a.csv")
    )
    editor.get_by_role("dialog").get_by_role("button", name="Import").click()
    wait_for_status(editor, "Imported a.csv")
    assert read_line_senses(editor_graph)[occurrence] == label


def test_next_word_is_encoded_and_glossary_is_downloaded(editor, read_entry):
    editor.set_viewport_size({"width": 390, "height": 800})
    press_keys(editor, "a", "w")
    expect(editor.get_by_role("heading", level=1)).to_have_text("mouse")
    editor.get_by_role("button", name="Encode it now").click()
    wait_for_status(editor, "Found the senses")
    expect(editor.locator(".sense")).to_have_count(2)
    assert read_entry("mouse").encoded and editor.evaluate("document.documentElement.scrollWidth") <= 390

    editor.get_by_role("link", name="Glossary").click()
    expect(editor.locator(".glossary h2")).to_have_text(["bank"])
    with editor.expect_download() as download:
        editor.get_by_role("button", name="DMLex").click()
    entries = json.loads(Path(download.value.path()).read_bytes())["entries"]
    assert [entry["headword"] for entry in entries] == ["bank"]


def test_sense_of_another_part_of_speech_is_merged_and_phrase_is_added(page, graph):
    texts = [f"They will book {count} rooms." for count in range(2, 14)]
    texts += [f"The phone book has {count} pages." for count in range(2, 22)]
    sensegraph.induce(texts=texts, graph=graph, method="neighbourhoods")
    with sensegraph.explore(port=0, edit=True, graph=graph) as explorer:
        page.goto(explorer.url.replace("#", "word/book#"))
        press_keys(page, "J", "m", "Enter")
        wait_for_status(page, "Merged")
        assert {sense.pos for sense in sensegraph.senses("book", graph=graph).senses} == {"n"}
        press_keys(page, "j", "/")
        page.keyboard.insert_text("phone book")
        press_keys(page, "Enter")
        page.get_by_role("button", name="Find the senses").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("phone book")


def test_candidate_sense_is_accepted(page, graph):
    rng = random.Random(0)
    sensegraph.induce(
        texts=corpora.generate_sentences(300), method="neighbourhoods", words="bank", graph=graph
    )
    labels = {sense.label for sense in sensegraph.edit_approve("bank", graph=graph).senses}
    new_texts = [corpora.generate_sentence("computers", rng, "bank") for _ in range(50)]
    sensegraph.induce(texts=new_texts, words="bank", graph=graph)
    [candidate] = sensegraph.senses("bank", graph=graph).candidates
    with sensegraph.explore(port=0, edit=True, graph=graph) as explorer:
        page.goto(explorer.url.replace("#", "word/bank#"))
        page.locator(".sense.candidate").get_by_role("button", name="Accept").click()
        expect(page.locator(".sense:not(.candidate)")).to_have_count(len(labels) + 1)
        expect(page.get_by_role("button", name="Accept")).to_have_count(0)
    entry = sensegraph.senses("bank", graph=graph)
    assert entry.approved and not entry.candidates
    assert {sense.label for sense in entry.senses} == labels | {candidate.label}


def test_browser_without_token_is_locked_until_login_code_is_used(page, explorer, base_url):
    page.goto(f"{base_url}word/bank")
    expect(page.locator("#locked-notice")).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_be_hidden()
    launch_url = explorer.create_launch_url()
    page.goto(launch_url)
    expect(page).to_have_url(base_url)
    with page.expect_response("**/edit/token") as response:
        page.reload()
    assert response.value.status == 204 and not page.context.cookies()
    assert page.goto(launch_url).status == 403


def test_every_write_route_requires_token_and_origin(explorer, base_url, editor_graph):
    token = explorer.url.partition("#token=")[2]
    history = sensegraph.edit_history(graph=editor_graph)
    for path in WRITE_PATHS:
        for headers, expected_status in [
            ({}, 403),
            ({"X-Edit-Token": "é" + token[1:]}, 403),
            ({"X-Edit-Token": token, "Origin": "null"}, 403),
            ({"X-Edit-Token": token, "Origin": "https://other.invalid"}, 403),
            ({"X-Edit-Token": token, "Host": "rebound.invalid"}, 400),
        ]:
            assert send_request(base_url, "POST", f"{path}?word=bank", headers).status == expected_status
        assert send_request(base_url, "GET", f"{path}?word=bank", {"X-Edit-Token": token}).status == 405
    assert sensegraph.edit_history(graph=editor_graph) == history
    response = send_request(base_url, "GET", "/word/bank", {})
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert token not in response.read().decode()


def test_explorer_is_read_only_by_default(editor_graph):
    with sensegraph.explore(port=0, graph=editor_graph) as explorer:
        assert {send_request(explorer.url, "POST", path, {}).status for path in WRITE_PATHS} == {403}
        assert "/edit/" not in send_request(explorer.url, "GET", "/word/bank", {}).read().decode()

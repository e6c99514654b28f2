"""The explorer's timeline and its page of the most changed words, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import sensegraph


@pytest.fixture(scope="module")
def explorer_url(dated_graph):
    with sensegraph.explore(port=0, graph=dated_graph) as explorer:
        yield explorer.url


def test_ranking_links_to_timeline_whose_periods_open_their_lines(page, explorer_url):
    page.goto(explorer_url)
    page.get_by_role("link", name="Most changed words").click()
    page.wait_for_selector("word-ranking li")  # On a busy machine, it exceeds the timeout of `expect`.
    expect(page.locator("word-ranking li").first).to_contain_text(re.compile(r"mouse\s+Score 0\.9"))
    page.locator("word-ranking li a").first.click()
    timeline = page.locator("sense-timeline")
    page.wait_for_selector(".timeline-column")
    expect(timeline.locator(".timeline-column")).to_have_count(5)
    expect(timeline).to_contain_text("appears after 1950-1973")

    timeline.locator(".timeline-group").last.click()
    lines = timeline.locator(".concordance li")
    expect(lines).to_have_count(8)
    assert all(re.search("clicked|installed|connected", text) for text in lines.all_inner_texts())
    timeline.get_by_role("button", name="Next").click()
    expect(timeline).to_contain_text("Lines 9–16")

    timeline.locator(".timeline-stack button").first.press("Enter")
    expect(timeline.locator("h3")).to_contain_text("1950-1961, mouse.n.")
    expect(lines.first).to_contain_text(re.compile("chased|sniffed|nibbled"))


def test_field_choice_survives_reload_and_values_stay_text(page, explorer_url):
    page.goto(f"{explorer_url}word/bank")
    page.get_by_role("button", name="genre", exact=True).click()
    expect(page.locator("sense-timeline h2")).to_have_text("Senses by genre")
    page.reload()
    page.locator(".timeline-group", has_text="=1+1 <i>").click()
    expect(page.locator("sense-timeline h3")).to_have_text("=1+1 <i>")
    expect(page.locator("sense-timeline .concordance li")).to_have_count(8)


def test_graph_without_fields_has_no_timeline(page, synthetic_graph):
    with sensegraph.explore(port=0, graph=synthetic_graph) as explorer:
        page.goto(f"{explorer.url}word/mouse", wait_until="networkidle")
        expect(page.locator(".timeline")).to_have_count(0)
        page.goto(f"{explorer.url}changes")
        expect(page.locator(".notice")).to_contain_text("no dates or fields")

"""The explorer's page of the senses that a dictionary lacks."""

import re

from playwright.sync_api import expect

import sensegraph

PAYLOAD = "<img src=x onerror=alert(1)>"
INVENTORY = [
    sensegraph.DictionarySense("mouse", "rodent", f"a rodent with a tail that a cat eats {PAYLOAD}"),
    sensegraph.DictionarySense("bank", "lender", "a firm that takes deposits and gives loans"),
]


def test_candidates_are_listed_and_link_to_their_senses(page, synthetic_graph):
    with sensegraph.explore(port=0, inventory=INVENTORY, graph=synthetic_graph) as explorer:
        page.goto(explorer.url)
        expect(page.get_by_role("link", name="Senses missing")).to_have_attribute("href", "/missing")
        page.goto(f"{explorer.url}missing?limit=1")
        candidates = page.locator(".missing-senses > li")
        expect(candidates).to_have_count(1, timeout=30_000)
        page.get_by_role("link", name="Check 1 more word").click()
        expect(candidates).to_have_count(2, timeout=30_000)
        page.get_by_label("Words, separated").fill("mice,")
        page.get_by_role("button", name="Check").click()
        expect(candidates).to_have_count(1, timeout=30_000)
        expect(candidates.locator("q")).to_contain_text(PAYLOAD)
        expect(candidates.locator("mark")).to_have_text(["mouse"] * 3)
        candidates.get_by_role("link").click()
        expect(page).to_have_url(re.compile(r"/word/mouse.*#mouse\.n\.\d"))
        expect(page.locator(".sense").first).to_be_visible()

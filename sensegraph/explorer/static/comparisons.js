// Custom elements, so that a timeline loads again when an edit replaces the entry that contains it.

import { getViewState, loadConcordance, updateViewState } from "./entry.js";
import { loadFragment } from "./fragments.js";

const VIEW_STATE_KEY = "timeline";

class SenseTimeline extends HTMLElement {
  connectedCallback() {
    this.addEventListener("click", this.handleClick);
    // In the editor it is in a closed panel, and computing it after each edit would delay the next one.
    const observer = new ResizeObserver(() => {
      if (!this.checkVisibility()) return;
      observer.disconnect();
      this.loadField(getViewState(VIEW_STATE_KEY).field ?? new URLSearchParams(location.search).get("by") ?? "");
    });
    observer.observe(this);
  }

  loadField(field) {
    return loadFragment(this, `${this.dataset.url}&${new URLSearchParams({ by: field })}`);
  }

  async handleClick({ target }) {
    const button = target.closest("button");
    if (button?.name === "by") {
      updateViewState(VIEW_STATE_KEY, { field: button.value });
      await this.loadField(button.value);
      this.querySelector("[name=by][aria-pressed=true]")?.focus();
    } else if (button?.dataset.linesUrl) {
      this.toggleLines(button);
    }
  }

  toggleLines(button) {
    const isOpening = button.ariaPressed !== "true";
    for (const other of this.querySelectorAll("[data-lines-url]")) other.ariaPressed = isOpening && other === button;
    const container = this.querySelector(".timeline-lines");
    if (!isOpening) return container.replaceChildren();
    const heading = document.createElement("h3");
    heading.textContent = button.dataset.title;
    const concordance = document.createElement("div");
    concordance.className = "concordance";
    concordance.dataset.key = concordance.dataset.url = button.dataset.linesUrl;
    concordance.style.setProperty("--sense-color", button.style.getPropertyValue("--sense-color"));
    container.replaceChildren(heading, concordance);
    loadConcordance(concordance);
  }
}

class WordRanking extends HTMLElement {
  connectedCallback() {
    loadFragment(this, this.dataset.url);
  }
}

customElements.define("sense-timeline", SenseTimeline);
customElements.define("word-ranking", WordRanking);

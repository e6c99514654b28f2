import { loadFragment } from "./fragments.js";

class MissingSenses extends HTMLElement {
  connectedCallback() {
    loadFragment(this, this.dataset.url);
  }
}

customElements.define("missing-senses", MissingSenses);

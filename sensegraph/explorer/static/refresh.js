// Replacing a word's entry after an edit, without losing the focus, typed text or the scroll position.

import { applyPanelState, getViewState, isNearViewport, loadConcordance, observeEmptyFragments } from "./entry.js";
import { fetchFragment } from "./fragments.js";

let pointerRelease = Promise.resolve();
// Replacing a button between pointerdown and pointerup would lose its click.
addEventListener("pointerdown", () => {
  const { promise, resolve } = Promise.withResolvers();
  pointerRelease = promise;
  for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
    addEventListener(type, () => setTimeout(resolve), { once: true });
  }
});

function findByKey(root, key) {
  return root.querySelector(`[data-key="${CSS.escape(key)}"]`);
}

/** Return a function that focuses the counterpart of the focused element in the new entry. */
function saveFocus(root) {
  const element = document.activeElement;
  const container = element.closest("#entry [data-key]");
  if (!container) return () => {};
  const listControls = (parent) => [...parent.querySelectorAll(element.matches(".line-checkbox") ? ".line-checkbox" : "button")];
  const index = listControls(container).indexOf(element);
  const { selectionStart, selectionEnd } = element;
  return () => {
    const newContainer = findByKey(root, container.dataset.key);
    const controls = newContainer ? listControls(newContainer) : [];
    const counterpart = element === container ? newContainer : controls[Math.min(index, controls.length - 1)];
    (counterpart ?? newContainer)?.focus({ preventScroll: true });
    if (typeof selectionStart === "number") counterpart?.setSelectionRange?.(selectionStart, selectionEnd);
  };
}

function copyUnsavedText(oldRoot, newRoot) {
  for (const field of oldRoot.querySelectorAll(".sense-field")) {
    const newField = findByKey(newRoot, field.dataset.key);
    if (newField && field.value !== field.defaultValue) newField.value = field.value;
  }
}

/** Load the visible lines before the entry is displayed, so that the page changes only once. */
async function preloadConcordances(oldRoot, newRoot) {
  const concordances = [...newRoot.querySelectorAll(".concordance:not(.search-results)")].filter((concordance) => {
    const oldConcordance = findByKey(oldRoot, concordance.dataset.key);
    return !oldConcordance || isNearViewport(oldConcordance);
  });
  await Promise.all(concordances.map(loadConcordance));
}

/** A search of the corpus can take seconds, so its old results stay until the new ones arrive. */
function refreshSearchResults(oldResults, newResults) {
  if (!oldResults || !newResults || getViewState("panel").name !== "find") return;
  newResults.replaceChildren(...oldResults.childNodes);
  loadConcordance(newResults);
}

export async function refreshEntry() {
  const root = document.getElementById("entry");
  const order = new URLSearchParams([...root.querySelectorAll(".sense")].map((sense) => ["order", sense.id]));
  const newRoot = document.createElement("div");
  newRoot.innerHTML = await fetchFragment(`${root.dataset.url}&${order}`);
  await preloadConcordances(root, newRoot);
  await pointerRelease;
  const restoreFocus = saveFocus(root);
  const scrollPosition = scrollY;
  copyUnsavedText(root, newRoot);
  // An element that loses the focus by its removal fires `focusout`, which would save half-typed text.
  root.classList.add("replacing");
  refreshSearchResults(root.querySelector(".search-results"), newRoot.querySelector(".search-results"));
  root.replaceChildren(...newRoot.childNodes);
  root.classList.remove("replacing");
  applyPanelState();
  scrollTo({ top: scrollPosition });
  restoreFocus();
  observeEmptyFragments();
  root.dispatchEvent(new Event("entrychange", { bubbles: true }));
}

// A word's page: its diagram, its concordances, its panels, and the dialog with a line's surrounding text.

import { loadFragment } from "./fragments.js";

const MIN_DIAGRAM_WIDTH = 280;
const DIAGRAM_WIDTH_STEP = 20;
const PRELOAD_MARGIN_PIXELS = 300;

// A word may have dozens of senses, so a fragment is fetched only when it approaches the viewport.
const viewportObserver = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      viewportObserver.unobserve(target);
      if (target.id === "diagram") loadDiagram(target);
      else loadConcordance(target);
    }
  },
  { rootMargin: `${PRELOAD_MARGIN_PIXELS}px` },
);

export function isNearViewport(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return height > 0 && bottom > -PRELOAD_MARGIN_PIXELS && top < innerHeight + PRELOAD_MARGIN_PIXELS;
}

export function observeEmptyFragments() {
  viewportObserver.disconnect();
  for (const element of document.querySelectorAll(":is(#diagram, .concordance):not(.search-results):empty")) {
    viewportObserver.observe(element);
  }
}

// View state is part of the history entry, so it survives a reload and the Back button.
export function getViewState(key) {
  return history.state?.[key] ?? {};
}

export function updateViewState(key, changes) {
  history.replaceState({ ...history.state, [key]: { ...getViewState(key), ...changes } }, "");
}

// The server lays the diagram out for the available width, so its font size is the same on a narrow screen.
function loadDiagram(figure) {
  const roundedWidth = DIAGRAM_WIDTH_STEP * Math.floor(figure.clientWidth / DIAGRAM_WIDTH_STEP);
  const width = String(Math.max(MIN_DIAGRAM_WIDTH, roundedWidth));
  if (width === figure.dataset.width) return;
  figure.dataset.width = width;
  return loadFragment(figure, `${figure.dataset.url}&width=${width}`);
}

export async function loadConcordance(concordance) {
  const { page = 1, parameters = {} } = getViewState(concordance.dataset.key);
  await loadFragment(concordance, `${concordance.dataset.url}&${new URLSearchParams({ ...parameters, page })}`);
  applyExpansion(concordance);
  concordance.dispatchEvent(new Event("linesload", { bubbles: true }));
}

/** Show the colour and name of each line's sense, as the page currently displays them. */
function annotateLineSenses() {
  for (const annotation of document.querySelectorAll(".line-sense")) {
    const sense = document.getElementById(annotation.dataset.label);
    if (!sense) continue;
    annotation.parentElement.style.setProperty("--sense-color", sense.style.getPropertyValue("--sense-color"));
    annotation.firstElementChild.textContent = sense.dataset.caption;
    annotation.title = `${sense.id}: ${sense.dataset.caption}`;
  }
}

function applyExpansion(concordance) {
  const { isExpanded = false } = getViewState(concordance.dataset.key);
  concordance.classList.toggle("expanded", isExpanded);
  concordance.querySelector("[name=expand]")?.setAttribute("aria-pressed", isExpanded);
}

/** `focusSelector` names the element to focus on the new page. The default is the same button. */
export async function turnPage(button, focusSelector = `[name=${button.name}]:enabled`) {
  const concordance = button.closest(".concordance");
  updateViewState(concordance.dataset.key, { page: button.dataset.page });
  await loadConcordance(concordance);
  const focusTarget = concordance.querySelector(focusSelector) ?? concordance.querySelector("[data-page]:enabled");
  focusTarget?.focus({ preventScroll: true });
  concordance.querySelector("li")?.scrollIntoView({ block: "nearest" });
}

/** Show the open panel, if any, with the parameters of the last search. */
export function applyPanelState() {
  const { name = new URLSearchParams(location.search).has("by") ? "timeline" : null } = getViewState("panel");
  for (const button of document.querySelectorAll("[data-panel]")) {
    button.ariaExpanded = String(button.dataset.panel === name);
    document.getElementById(`${button.dataset.panel}-panel`).hidden = button.dataset.panel !== name;
  }
  for (const [fieldName, value] of Object.entries(getViewState("search-results").parameters ?? {})) {
    const field = document.querySelector(`.find-form [name=${fieldName}]`);
    if (field) field.value = value;
  }
}

async function showPanel(name) {
  updateViewState("panel", { name });
  applyPanelState();
  const panel = document.getElementById(`${name}-panel`);
  if (!panel) return;
  const concordance = panel.querySelector(".concordance:not(.search-results)");
  if (concordance) {
    viewportObserver.unobserve(concordance);
    await loadConcordance(concordance);
  }
  (panel.querySelector("input") ?? panel).focus({ preventScroll: true });
  panel.scrollIntoView({ block: "nearest" });
}

async function findLines(parameters) {
  updateViewState("search-results", { parameters });
  await showPanel("find");
  const results = document.querySelector(".search-results");
  await loadConcordance(results);
  results.querySelector(".line-checkbox")?.focus({ preventScroll: true });
}

function handleSubmit(event) {
  if (!event.target.matches(".find-form")) return;
  event.preventDefault();
  findLines(Object.fromEntries(new FormData(event.target)));
}

export async function openDocument(link) {
  const dialog = document.getElementById("document-dialog");
  await loadFragment(dialog.lastElementChild, link.href);
  if (!dialog.open) dialog.showModal();
  else dialog.querySelector(":is(a.document-link, button)").focus();
  dialog.querySelector("mark")?.scrollIntoView({ block: "center" });
}

function handleClick(event) {
  const { target } = event;
  const link = target.closest("a.document-link");
  const button = target.closest("button");
  const concordance = target.closest(".concordance");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    openDocument(link);
  } else if (button?.dataset.panel) {
    showPanel(button.ariaExpanded === "true" ? null : button.dataset.panel);
  } else if (button?.dataset.collocate) {
    findLines({ collocate: button.dataset.collocate, where: "", sense: button.closest(".sense").id });
  } else if (concordance && button?.name === "expand") {
    updateViewState(concordance.dataset.key, { isExpanded: !concordance.classList.contains("expanded") });
    applyExpansion(concordance);
  } else if (concordance && button?.dataset.page) {
    turnPage(button);
  } else if (target.closest(".concordance mark")) {
    openDocument(target.closest("li").querySelector("a.document-link"));
  }
}

export async function initializeEntryPage() {
  addEventListener("click", handleClick);
  addEventListener("resize", () => document.querySelectorAll("#diagram:not(:empty)").forEach(loadDiagram));
  addEventListener("submit", handleSubmit);
  addEventListener("linesload", annotateLineSenses);
  addEventListener("entrychange", annotateLineSenses);
  applyPanelState();
  observeEmptyFragments();
  if (getViewState("panel").name === "find" && getViewState("search-results").parameters) {
    loadConcordance(document.querySelector(".search-results"));
  }
  const targetSense = document.querySelector(".sense:target");
  if (targetSense) {
    await loadDiagram(document.getElementById("diagram"));
    targetSense.scrollIntoView();
  }
}

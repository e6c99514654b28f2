// The editor. Each edit is a form, or a button with `data-edit-url`. `aria-keyshortcuts` names a button's key.

import { enqueueTask, initializeToken, sendEdit, showStatus } from "./edit_requests.js";
import { openDocument, turnPage } from "./entry.js";
import { refreshEntry } from "./refresh.js";
import { clearSelection, describeLine, renderSelection, selectedLines, toggleAllLines, toggleLine } from "./selection.js";

let isMovePending = false;
let unsentEditCount = 0;
let isEntryStale = false;

/** Send an edit, and display its result. A failure is reported in `form` if that is in a dialog. */
function applyEdit(url, body, { form, onApplied } = {}) {
  unsentEditCount += 1;
  return enqueueTask(async () => {
    unsentEditCount -= 1;
    showStatus('<p class="progress">Working…</p>', true);
    const { isApplied, html } = await sendEdit(url, body);
    const errorContainer = form?.querySelector(".form-error");
    if (isApplied) {
      onApplied?.();
      form?.closest("dialog")?.close();
      if (!document.getElementById("entry")) return location.reload();
      isEntryStale = true;
    }
    // One refresh serves all queued edits.
    if (isEntryStale && !unsentEditCount) {
      isEntryStale = false;
      await refreshEntry();
    }
    if (!isApplied && errorContainer) {
      errorContainer.innerHTML = html;
      return showStatus("");
    }
    showStatus(html, !isApplied);
  });
}

function getFocusedLine() {
  return document.activeElement.closest("li:has(.line-checkbox)");
}

function getFocusedSense() {
  return document.activeElement.closest(".sense");
}

/** Return the entries of the selected lines, or else of the focused one. */
function getActiveLines() {
  const line = getFocusedLine();
  return selectedLines.size || !line ? [...selectedLines] : [[line.dataset.occurrence, describeLine(line)]];
}

/** Move the active lines to the sense `target`, which may also be "new" or "current". */
async function moveLines(target) {
  if (isMovePending) return;
  isMovePending = true;
  const groups = Map.groupBy(getActiveLines(), ([, line]) => (target === "current" ? line.label : target));
  for (const [label, lines] of groups) {
    const url = `${document.getElementById("selection-bar").dataset.url}?${new URLSearchParams({ to: label })}`;
    const body = new URLSearchParams(lines.map(([occurrence]) => ["occurrence", occurrence]));
    await applyEdit(url, body, { onApplied: () => lines.forEach(([occurrence]) => selectedLines.delete(occurrence)) });
  }
  isMovePending = false;
}

function saveField(field) {
  const [oldText, text] = [field.dataset.sentText ?? field.defaultValue, field.value];
  if (text === oldText || field.closest(".replacing")) return;
  field.dataset.sentText = text;
  // The server normalises the text, so the refreshed field must show its version.
  const onApplied = () => {
    const currentField = document.querySelector(`[data-key="${CSS.escape(field.dataset.key)}"]`);
    if (currentField) currentField.defaultValue = text;
  };
  applyEdit(field.dataset.saveUrl, new URLSearchParams({ text }), { onApplied }).then(() => delete field.dataset.sentText);
}

/** Open a dialog whose form is a copy of the button's template, so that a refresh does not replace it. */
function openDialog(button) {
  const dialog = document.getElementById("edit-dialog");
  const template = (button.closest(".sense") ?? document).querySelector(`template[data-name=${button.dataset.dialog}]`);
  dialog.lastElementChild.replaceChildren(template.content.cloneNode(true));
  const exampleTexts = getActiveLines().map(([, line]) => line.text);
  dialog.querySelectorAll("[name=example]").forEach((field, index) => (field.value = exampleTexts[index] ?? ""));
  dialog.showModal();
}

async function submitForm(event) {
  const form = event.target;
  if (!form.matches(".edit-form")) return;
  event.preventDefault();
  const submitButton = form.querySelector(".primary");
  const body = form.enctype === "multipart/form-data" ? new FormData(form) : new URLSearchParams(new FormData(form));
  submitButton.disabled = true;
  await applyEdit(form.action, body, { form, onApplied: clearSelection });
  submitButton.disabled = false;
}

function handleButtonClick(button) {
  const { editUrl, target, dialog, nextUrl } = button.dataset;
  if (editUrl) applyEdit(editUrl, new URLSearchParams());
  else if (target) moveLines(target);
  else if (dialog) openDialog(button);
  else if (nextUrl) enqueueTask(() => location.assign(nextUrl));
  else if (button.name === "select-all") toggleAllLines(button.closest(".concordance"));
  else if (button.name === "clear-selection") clearSelection();
}

function handleClick({ target, shiftKey }) {
  if (document.body.matches(".locked")) return;
  const line = target.closest(".concordance li");
  if (target.closest("button")) handleButtonClick(target.closest("button"));
  else if (target.closest("#edit-status")) showStatus("");
  else if (line?.querySelector(".line-checkbox") && !target.closest("a, mark")) {
    // Dragging selects text for copying.
    if (target.matches("input") || shiftKey || getSelection().isCollapsed) toggleLine(line, shiftKey);
  }
}

/** Focus the next or previous visible element of `selector`, counted from the focus. */
function moveFocus(selector, step) {
  const elements = [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  const current = document.activeElement;
  const position = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const isCandidate = (element) => current.compareDocumentPosition(element) & position && !element.contains(current);
  const element = (step > 0 ? elements : elements.reverse()).find(isCandidate);
  element?.focus({ preventScroll: true });
  (element?.closest("li") ?? element)?.scrollIntoView({ block: "nearest" });
}

function turnFocusedPage(name) {
  const button = document.activeElement.closest(".sense, .panel")?.querySelector(`[name=${name}]:enabled`);
  if (button) turnPage(button, ".line-checkbox");
}

function focusField(name) {
  const sense = getFocusedSense() ?? document.querySelector(".sense");
  const field = sense?.querySelector(`.sense-field[name=${name}]`);
  field?.focus();
  field?.select();
}

const COMMANDS_BY_KEY = {
  j: () => moveFocus(".line-checkbox", 1),
  k: () => moveFocus(".line-checkbox", -1),
  J: () => moveFocus(".sense", 1),
  K: () => moveFocus(".sense", -1),
  x: () => getFocusedLine() && toggleLine(getFocusedLine()),
  X: () => document.activeElement.closest(".sense, .panel")?.querySelector("[name=select-all]")?.click(),
  o: () => getFocusedLine() && openDocument(getFocusedLine().querySelector("a.document-link")),
  ",": () => turnFocusedPage("previous"),
  ".": () => turnFocusedPage("next"),
  e: () => focusField("name"),
  d: () => focusField("definition"),
  Escape: clearSelection,
};

/** Return the focused sense's button for `key`, or else the page's. Without a focused sense, none applies. */
function findShortcutButton(key) {
  const buttons = [...document.querySelectorAll(`[aria-keyshortcuts="${CSS.escape(key)}"]`)];
  const senses = document.querySelectorAll(".sense");
  const sense = senses.length === 1 ? senses[0] : getFocusedSense();
  const button = buttons.find((candidate) => [null, sense].includes(candidate.closest(".sense")));
  if (buttons.length && !button && !sense) showStatus("<p>Choose a sense first, with <kbd>J</kbd> or <kbd>K</kbd>.</p>");
  return button;
}

function handleFieldKey(event) {
  const field = event.target;
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "Escape") field.value = field.defaultValue;
  field.closest(".sense").focus({ preventScroll: true });
}

function handleKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.body.matches(".locked")) return;
  if (target.matches(".sense-field")) return handleFieldKey(event);
  if (target.matches("textarea, input:not([type=checkbox])")) return;
  const dialog = document.querySelector("dialog[open]");
  const control = dialog ? dialog.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`) : findShortcutButton(key);
  const command = dialog ? null : COMMANDS_BY_KEY[key];
  if (!(control || command)) return;
  event.preventDefault();
  if (command) command();
  else if (!event.repeat) control.click();
}

addEventListener("click", handleClick);
addEventListener("keydown", handleKey);
addEventListener("submit", submitForm);
addEventListener("focusout", ({ target }) => target.matches(".sense-field") && saveField(target));
addEventListener("linesload", renderSelection);
addEventListener("entrychange", renderSelection);
addEventListener("beforeunload", (event) => unsentEditCount && event.preventDefault());
addEventListener("hashchange", initializeToken);
initializeToken();

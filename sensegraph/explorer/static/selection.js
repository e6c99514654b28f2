// The selection of concordance lines, which persists across their pages.

/** Maps each selected occurrence id to the text and the sense of its line. */
export const selectedLines = new Map();
let anchorCheckbox;

export function describeLine(line) {
  const contexts = [...line.querySelectorAll(".left-context, .right-context")];
  return {
    text: contexts.map((context) => context.textContent).join("").replace(/^… | …$/g, ""),
    label: line.querySelector(".line-sense")?.dataset.label ?? line.closest(".sense").id,
  };
}

function setSelected(line, isSelected) {
  if (isSelected) selectedLines.set(line.dataset.occurrence, describeLine(line));
  else selectedLines.delete(line.dataset.occurrence);
}

export function renderSelection() {
  for (const checkbox of document.querySelectorAll(".line-checkbox")) {
    checkbox.checked = selectedLines.has(checkbox.closest("li").dataset.occurrence);
  }
  const selectionBar = document.getElementById("selection-bar");
  if (!selectionBar) return;
  selectionBar.hidden = !selectedLines.size;
  selectionBar.querySelector("output").value = `${selectedLines.size} line${selectedLines.size === 1 ? "" : "s"}`;
}

export function clearSelection() {
  selectedLines.clear();
  renderSelection();
}

/** Select all displayed lines of `concordance`, or none if all are selected. */
export function toggleAllLines(concordance) {
  const lines = [...concordance.querySelectorAll("li")];
  const isSelected = !lines.every((line) => selectedLines.has(line.dataset.occurrence));
  for (const line of lines) setSelected(line, isSelected);
  renderSelection();
}

/** Toggle `line`. With `isRange`, the lines up to the one that was toggled before follow it. */
export function toggleLine(line, isRange = false) {
  const lines = [...line.parentElement.children];
  const index = lines.indexOf(line);
  const anchorIndex = isRange ? lines.indexOf(anchorCheckbox?.closest("li")) : -1;
  const [start, end] = anchorIndex < 0 ? [index, index] : [index, anchorIndex].sort((a, b) => a - b);
  const isSelected = !selectedLines.has(line.dataset.occurrence);
  for (const other of lines.slice(start, end + 1)) setSelected(other, isSelected);
  anchorCheckbox = line.querySelector(".line-checkbox");
  anchorCheckbox.focus({ preventScroll: true });
  renderSelection();
}

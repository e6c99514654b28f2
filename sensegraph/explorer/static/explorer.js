// The script of every page.

import { initializeEntryPage } from "./entry.js";
import { initializeAutocomplete } from "./search.js";

// Submitting a text that exceeds the request size limit would lose it.
function initializeLengthCheck(textarea) {
  const maxLength = Number(textarea.dataset.maxLength);
  textarea.addEventListener("input", () => {
    const length = [...textarea.value].length;
    const message =
      `The text has ${length.toLocaleString("en")} characters, and the limit is ` +
      `${maxLength.toLocaleString("en")}. To tag a longer text, run: sensegraph tag FILE`;
    textarea.setCustomValidity(length > maxLength ? message : "");
  });
}

const searchInput = document.getElementById("search");
initializeAutocomplete(searchInput, document.getElementById("completions"));
if (searchInput.autofocus) searchInput.select();
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input:not([type=checkbox]), textarea")) return;
  event.preventDefault();
  searchInput.focus();
  searchInput.select();
});

document.querySelectorAll("textarea[data-max-length]").forEach(initializeLengthCheck);
if (document.getElementById("entry")) initializeEntryPage();

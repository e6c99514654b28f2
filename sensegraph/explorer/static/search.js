// The search box and its completions.

function createOption(word, index) {
  return Object.assign(document.createElement("li"), { id: `completion-${index}`, role: "option", textContent: word });
}

export function initializeAutocomplete(input, listbox) {
  let selectedIndex = -1;
  const selectOption = (index) => {
    selectedIndex = index;
    [...listbox.children].forEach((option, optionIndex) => (option.ariaSelected = String(optionIndex === index)));
    input.setAttribute("aria-activedescendant", listbox.children[index]?.id ?? "");
  };
  const showCompletions = (words) => {
    listbox.replaceChildren(...words.map(createOption));
    listbox.hidden = !words.length;
    input.ariaExpanded = String(!listbox.hidden);
    selectOption(-1);
  };
  // A completion is a headword, whereas typed text may be a form of another word.
  const exactField = input.form.elements.exact;
  const acceptCompletion = (option) => {
    input.value = option.textContent;
    exactField.disabled = false;
  };
  input.addEventListener("input", async () => {
    exactField.disabled = true;
    const prefix = input.value;
    const response = await fetch(`${input.dataset.completionsUrl}?${new URLSearchParams({ q: prefix })}`);
    const words = response.ok ? await response.json() : [];
    if (prefix === input.value && document.activeElement === input) showCompletions(words);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (listbox.hidden || event.isComposing || !(step || event.key === "Escape")) return;
    event.preventDefault();
    if (!step) return showCompletions([]);
    const optionCount = listbox.children.length;
    // Without a selection, ArrowDown selects the first option and ArrowUp the last.
    const startIndex = selectedIndex < 0 && step < 0 ? 0 : selectedIndex;
    selectOption((startIndex + step + optionCount) % optionCount);
    acceptCompletion(listbox.children[selectedIndex]);
  });
  input.addEventListener("blur", () => showCompletions([]));
  listbox.addEventListener("mousedown", (event) => {
    event.preventDefault();
    if (event.target.role !== "option") return;
    acceptCompletion(event.target);
    input.form.requestSubmit();
  });
}

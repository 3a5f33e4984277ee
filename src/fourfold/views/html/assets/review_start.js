// The form that starts a review: it opens with the name and choices that this browser used last.
"use strict";

const STORAGE_KEY = "fourfold-review";
const form = document.querySelector("form.start");
const remembered = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
const address = new URLSearchParams(location.search);

function restore(field) {
  const value = remembered[field.name];
  if (value === undefined || field.type === "hidden" || address.has(field.name)) return;
  // The second run was chosen to go with the first, and not with another one that the address names.
  if (field.name === "mixed" && form.elements.of.value !== remembered.of) return;
  if (field.type === "radio" || field.type === "checkbox") field.checked = field.value === value;
  else if (!field.options || [...field.options].some((option) => option.value === value)) field.value = value;
}

for (const field of form?.elements ?? []) restore(field);

form?.addEventListener("submit", () => {
  const chosen = Object.fromEntries(new FormData(form));
  // A form for one trial has no queue to remember.
  const kept = "task" in chosen ? { ...remembered, reviewer: chosen.reviewer } : chosen;
  localStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
});

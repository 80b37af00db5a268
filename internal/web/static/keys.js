// The keyboard. An element names its own key, in data-key.

import { selectValue } from "./editor.js";

/**
 * Moves the focus along a list.
 * @param {number} step
 */
function moveInList(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const row = rows[Math.max(0, rows.findIndex((candidate) => candidate.matches(":focus")) + step)];
  if (row instanceof HTMLElement) row.focus();
}

/**
 * Clicks what a selector finds, or gives it the focus if it takes text.
 * @param {string} selector
 * @returns {boolean} whether there is such a thing to be seen
 */
function press(selector) {
  const target = document.querySelector(selector);
  if (!(target instanceof HTMLElement) || target.getClientRects().length === 0) return false;
  if (target instanceof HTMLTextAreaElement) {
    selectValue(target, Number(document.querySelector("[data-line]")?.getAttribute("data-line") ?? 2));
  } else if (target instanceof HTMLInputElement) {
    target.focus();
    target.select();
  } else {
    target.click();
  }
  return true;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  const command = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.isComposing) return;
  if (command) {
    if (key === "Enter" && press("[data-save]")) event.preventDefault();
  } else if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) {
    if (key === "Escape") target.blur();
  } else if (!event.repeat && press(`[data-key="${CSS.escape(key)}"]`)) {
    event.preventDefault();
  } else if (key === "j" || key === "k") {
    moveInList(key === "j" ? 1 : -1);
  }
}

addEventListener("keydown", onKey);

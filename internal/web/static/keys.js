// The keyboard. An element names its own key in data-key, and may name its line of the help in data-help.

import { cameWhileBusy, setBusy } from "./busy.js";

/** After a key has followed a link, the old page takes no verdict for this long. */
const leavingForMs = 2000;

/**
 * @param {ParentNode} within
 * @param {string} selector
 * @returns {HTMLElement[]} what can be seen and used
 */
export function usable(within, selector) {
  return [...within.querySelectorAll(selector)]
    .filter((element) => element instanceof HTMLElement)
    .filter((element) => element.getClientRects().length > 0 && !element.matches(":disabled"));
}

/**
 * Moves the focus along a list.
 * @param {number} step
 */
function moveInList(step) {
  const rows = usable(document, "[data-row]");
  rows[Math.max(0, rows.findIndex((row) => row.matches(":focus-within")) + step)]?.focus();
}

/**
 * Clicks an element, or gives it the focus if it takes text.
 * @param {HTMLElement} target
 */
function press(target) {
  if (target.matches("select, textarea, input:not([type=checkbox], [type=radio])")) {
    target.focus();
    if (target instanceof HTMLInputElement) target.select();
  } else {
    target.click();
    if (target.matches("a[href]:not([href^='#'], [download])")) setBusy("leaving", leavingForMs);
  }
}

/**
 * The button that Ctrl+Enter presses: the one that the focused control names, or else its form's own.
 * @param {Element} focused
 */
function buttonFor(focused) {
  const named = focused.closest("[data-submits]")?.getAttribute("data-submits");
  if (named) return usable(document, `#${CSS.escape(named)}`)[0];
  const form = focused.closest("form");
  return form ? usable(form, "[data-save]")[0] : undefined;
}

/**
 * No key decides an item that is covered by the help, or that has not been there long enough to be seen.
 * Nor is text a command if it was typed for a field that the editor has yet to draw, such as that of a new row.
 * @param {HTMLElement} keyed
 * @param {KeyboardEvent} event
 */
function mayPress(keyed, event) {
  if (event.repeat || document.documentElement.dataset.busy === "sending" || document.querySelector('#editor [name="form.do"]')) return false;
  const decides = keyed.matches("form button:not([type=button])");
  return !decides || !(cameWhileBusy(event) || document.querySelector("#keys:popover-open"));
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (event.isComposing || event.defaultPrevented || !(target instanceof HTMLElement) || target.closest("dialog")) return;
  if ((event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph")) {
    if (key !== "Enter" || event.altKey || !target.closest("form")) return;
    event.preventDefault(); // or the browser might press the form's first button
    if (!event.repeat && !cameWhileBusy(event)) buttonFor(target)?.click();
  } else if (target.matches("input, select, textarea") || target.isContentEditable) {
    if (key === "Escape") target.blur();
  } else {
    const [keyed] = usable(document, `[data-key="${CSS.escape(key)}"]`);
    if (keyed) {
      event.preventDefault();
      if (mayPress(keyed, event)) press(keyed);
    } else if (key === "j" || key === "k") {
      moveInList(key === "j" ? 1 : -1);
    }
  }
}

addEventListener("keydown", onKey);

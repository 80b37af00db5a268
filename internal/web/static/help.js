// The list of keys, which is read off the screen each time that it is opened.

import { usable } from "./keys.js";

/** @typedef {[keys: string[], meaning: string]} Line */

/** @param {HTMLElement} element */
function meaningOf(element) {
  const named = element.dataset.help ?? element.ariaLabel ?? element.title;
  if (named) return named;
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return wordsOf(element.labels?.[0]) || element.placeholder;
  return wordsOf(element);
}

/**
 * An element's text, without its key or its count.
 * @param {Element | undefined} element
 */
export function wordsOf(element) {
  const copy = element?.cloneNode(true);
  if (!(copy instanceof Element)) return "";
  for (const extra of copy.querySelectorAll("kbd, .badge, small, textarea, select")) extra.remove();
  return (copy.textContent ?? "").replace(/\s+/g, " ").trim();
}

/** @returns {Line[]} */
function lines() {
  /** @type {Map<string, Line>} */
  const byKey = new Map();
  const add = (/** @type {string[]} */ keys, /** @type {string} */ meaning) => byKey.has(keys.join()) || byKey.set(keys.join(), [keys, meaning]);
  const addKeyed = (/** @type {string} */ selector) => {
    for (const element of usable(document, selector)) add([element.dataset.key ?? ""], meaningOf(element));
  };
  addKeyed("main [data-key]");
  if (usable(document, "[data-row]").length > 0) {
    add(["j"], "Next in the list");
    add(["k"], "Previous in the list");
    add(["Enter"], "Open");
  }
  for (const button of usable(document, "[data-save]")) add(["Ctrl", "Enter"], `In the form: ${meaningOf(button)}`);
  if (usable(document, "main :is(input, select, textarea)").length > 0) add(["Esc"], "Leave a field, so that the other keys work");
  addKeyed(".bar [data-key]");
  return [...byKey.values()];
}

document.getElementById("keys")?.addEventListener("beforetoggle", () => {
  const rows = lines().flatMap(([keys, meaning]) => {
    const term = document.createElement("dt");
    for (const key of keys) term.append(Object.assign(document.createElement("kbd"), { textContent: key }), " ");
    return [term, Object.assign(document.createElement("dd"), { textContent: meaning })];
  });
  document.querySelector("#keys dl")?.replaceChildren(...rows);
});

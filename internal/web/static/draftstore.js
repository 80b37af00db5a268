// Drafts in the browser's storage, each under a person, a form's subject and the stamp of what she saw.

import { reviewer } from "./post.js";

const keptForMs = 7 * 24 * 60 * 60 * 1000;
const everyones = "draft\n";
const hers = `${everyones}${reviewer.toLowerCase()}\n`;

/**
 * @typedef {{name: string, label: string, value: string, shown: string}} Typed
 * @typedef {object} Draft
 * @property {string} stamp
 * @property {number} at
 * @property {Typed[]} typed the controls that she has changed
 * @property {string} [editor] all the editor's fields, if its record is changed
 */

/**
 * A browser can be set to have no storage.
 * @param {string} start
 * @returns {[key: string, draft: Draft][]}
 */
function stored(start) {
  try {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(start))
      .map((key) => [key, JSON.parse(localStorage.getItem(key) ?? "")]);
  } catch {
    return [];
  }
}

/**
 * @param {string} subject
 * @returns {Draft[]} the newest first
 */
export function draftsOf(subject) {
  return stored(`${hers}${subject}\n`)
    .map(([, draft]) => draft)
    .sort((a, b) => b.at - a.at);
}

/**
 * @param {string} subject
 * @param {Draft} draft
 * @returns {boolean} whether there was room
 */
export function keep(subject, draft) {
  try {
    localStorage.setItem(`${hers}${subject}\n${draft.stamp}\n`, JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

/**
 * Removes all her drafts, or those of a subject, or the one of a subject and a stamp.
 * @param {string[]} which
 */
export function forget(...which) {
  for (const [key] of stored(hers + which.map((part) => `${part}\n`).join(""))) localStorage.removeItem(key);
}

for (const [key, draft] of stored(everyones)) {
  if (Date.now() - draft.at > keptForMs) localStorage.removeItem(key);
}

// Goes on with what the server has not finished, and keeps a list up to date without moving its rows under the reader.
// The link #again asks for the same page, and has data-unfinished while the server has more to do.

import { load, swap } from "./live.js";

const unfinishedMs = 100;
const idleMs = 2000;

/** @param {Document} page */
function isUnfinished(page) {
  return page.querySelector("#again[data-unfinished]") !== null;
}

/** @param {Element} list */
function idsIn(list) {
  return [...list.querySelectorAll("[data-row]")].map((row) => row.getAttribute("title"));
}

/**
 * Takes new rows only at the end of the page. Any other change waits for the reader's word.
 * @param {Element} list
 * @param {Element} fresh
 */
function updateRows(list, fresh) {
  const ids = idsIn(fresh);
  const takes = list.hasAttribute("data-partial") || idsIn(list).every((id, row) => id === ids[row]);
  document.getElementById("list-changed")?.toggleAttribute("hidden", takes || fresh.hasAttribute("data-partial"));
  if (takes) swap("#list", fresh.ownerDocument);
}

/**
 * @param {Document} fresh
 * @param {HTMLAnchorElement} again
 */
function update(fresh, again) {
  const [list, freshList, freshAgain] = [document.getElementById("list"), fresh.getElementById("list"), fresh.getElementById("again")];
  if (!list && !isUnfinished(fresh)) {
    again.remove();
    location.replace(again.href);
  } else if (freshAgain instanceof HTMLAnchorElement) {
    again.replaceWith(freshAgain.cloneNode());
    // The address then names the search, so a reload or the browser's Back does not start it over.
    if (isUnfinished(fresh)) history.replaceState(history.state, "", freshAgain.href);
    swap("[data-live], [data-steady]:not(:hover)", fresh);
    if (list && freshList) updateRows(list, freshList);
  }
}

/** A list that is slow to read is read less often, to leave the database to the workers. */
async function refresh() {
  const again = document.getElementById("again");
  if (!(again instanceof HTMLAnchorElement)) return;
  const started = performance.now();
  const fresh = isUnfinished(document) || !document.hidden ? await load(again.href) : undefined;
  if (fresh) update(fresh, again);
  setTimeout(refresh, fresh && isUnfinished(fresh) ? unfinishedMs : Math.max(idleMs, 10 * (performance.now() - started)));
}

setTimeout(refresh, isUnfinished(document) ? unfinishedMs : idleMs);

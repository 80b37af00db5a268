// Keeps the parts of a page that are marked as live up to date.

const refreshEveryMs = 2000;

/**
 * Fetches a page, or part of one, from this server.
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<Document | undefined>} undefined if there is none to be had
 */
export async function load(url, options) {
  const html = await fetch(url, options)
    .then((response) => (response.ok ? response.text() : undefined))
    .catch(() => undefined);
  document.getElementById("offline")?.toggleAttribute("hidden", html !== undefined);
  return html === undefined ? undefined : new DOMParser().parseFromString(html, "text/html");
}

/**
 * Puts each element's namesake from another document in its place, keeping the focus and any selection.
 * @param {string} selector
 * @param {Document | undefined} fresh
 */
function swap(selector, fresh) {
  const selection = getSelection();
  for (const old of document.querySelectorAll(selector)) {
    const next = fresh?.getElementById(old.id);
    if (!next || next.isEqualNode(old) || (selection?.type === "Range" && selection.containsNode(old, true))) continue;
    const focused = old.querySelector("a:focus")?.getAttribute("href");
    old.replaceWith(next);
    [...next.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
  }
}

/** Refreshes for ever. A batch that is slow to read is read less often, to leave the database to the workers. */
async function refresh() {
  const started = performance.now();
  if (!document.hidden) swap("[data-live]", await load(location.href));
  setTimeout(refresh, Math.max(refreshEveryMs, 5 * (performance.now() - started)));
}

if (document.querySelector("[data-refresh]")) setTimeout(refresh, refreshEveryMs);

// Keeps the parts of a page that are marked data-live up to date, if the page has data-refresh.

import { patch } from "./patch.js";

const refreshEveryMs = 2000;
const patienceMs = 30_000;

/** @typedef {"network" | "signed-out" | "failed"} Trouble */

/**
 * Says why the page is not updating, or that it is again. The layout has the words for each trouble.
 * @param {Trouble} [trouble]
 */
function report(trouble) {
  for (const notice of document.querySelectorAll("#offline [data-trouble]")) {
    notice.toggleAttribute("hidden", notice.getAttribute("data-trouble") !== trouble);
  }
}

/**
 * Fetches a page, or part of one, from this server.
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<Document | undefined>} undefined if there is none to be had
 */
export async function load(url, options) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(patienceMs), ...options });
    if (!response.ok) {
      report(response.status === 401 ? "signed-out" : "failed");
      return undefined;
    }
    const html = await response.text();
    report();
    return new DOMParser().parseFromString(html, "text/html");
  } catch {
    if (!options?.signal?.aborted) report("network");
    return undefined;
  }
}

/**
 * Makes each element that a selector finds like its namesake in another document.
 * @param {string} selector
 * @param {Document | undefined} fresh
 */
export function swap(selector, fresh) {
  for (const part of document.querySelectorAll(selector)) {
    const next = fresh?.getElementById(part.id);
    if (next) patch(part, next);
  }
}

/** Refreshes for ever. A batch that is slow to read is read less often, to leave the database to the workers. */
async function refresh() {
  const started = performance.now();
  if (!document.hidden && document.querySelector("[data-refresh]")) swap("[data-live]", await load(location.href));
  setTimeout(refresh, Math.min(patienceMs, Math.max(refreshEveryMs, 5 * (performance.now() - started))));
}

setTimeout(refresh, refreshEveryMs);

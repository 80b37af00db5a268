// Sends every form that posts. A failure leaves the page and its text as they are, with a notice.

import { cameWhileBusy, setBusy, setIdle } from "./busy.js";

const patienceMs = 30_000;

/**
 * The server's answer to a post: where to go, or what went wrong.
 * @typedef {{to?: string, taken?: boolean, status?: number, title?: string, advice?: string, detail?: string}} Answer
 */

/**
 * @param {string} action
 * @param {FormData} fields
 * @returns {Promise<Answer>}
 */
async function post(action, fields) {
  const body = new URLSearchParams([...fields].map(([name, value]) => [name, String(value)]));
  const headers = { "Winnow-Page": location.pathname + location.search };
  try {
    const response = await fetch(action, { method: "POST", body, headers, signal: AbortSignal.timeout(patienceMs) });
    return { ...(await response.json()), status: response.status };
  } catch {
    return { title: "Winnow could not be reached", advice: "This may not have been saved. Your text is still here, and it is safe to try again." };
  }
}

/** @param {SubmitEvent} event */
async function onSubmit(event) {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post" || form.hasAttribute("data-signin")) return;
  if (event.defaultPrevented) return;
  event.preventDefault();
  if (cameWhileBusy(event)) return;
  setBusy("sending");
  const answer = await post(submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", new FormData(form, submitter));
  if (answer.to) {
    location[answer.taken ? "assign" : "replace"](answer.to);
    return;
  }
  setIdle();
  document.getElementById("failure")?.remove();
  const notice = Object.assign(document.createElement("p"), { id: "failure", className: "notice bad", role: "alert" });
  notice.textContent = `${answer.title}. ${answer.advice}`;
  form.prepend(notice);
}

addEventListener("submit", onSubmit);

// The address of a post's outcome is good once, so the one without it goes into the history.
const here = new URL(location.href);
if (here.searchParams.has("once")) {
  here.searchParams.delete("once");
  history.replaceState(null, "", here);
}

// A page that the browser has kept for Back would show how things were.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
});

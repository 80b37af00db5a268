// Sends every form that posts, one at a time. A failure leaves the page and its text as they are, with a notice.

import { cameWhileBusy, setBusy, setIdle } from "./busy.js";
import { hideFailure, showFailure } from "./failure.js";
import { post } from "./post.js";

/** A post that was taken is followed by a page. If that never comes, this one can be used again. */
const nextPageWithinMs = 30_000;

/**
 * @param {HTMLFormElement} form
 * @param {boolean} sending
 */
function showSending(form, sending) {
  form.ariaBusy = sending ? "true" : null;
  document.getElementById("sending")?.replaceChildren(sending ? "Sending…" : "");
}

/**
 * The form is told of a post that was taken by the event "taken".
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function send(form, submitter) {
  const fields = new FormData(form, submitter);
  setBusy("sending");
  showSending(form, true);
  hideFailure();
  const answer = await post(submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", fields);
  if (answer.to) {
    if (answer.taken) form.dispatchEvent(new Event("taken"));
    setBusy("sending", nextPageWithinMs);
    setTimeout(showSending, nextPageWithinMs, form, false);
    location[answer.taken ? "assign" : "replace"](answer.to);
    return;
  }
  setIdle();
  showSending(form, false);
  showFailure(answer, outcomeOf(form, answer), () => form.requestSubmit(submitter));
}

/**
 * @param {HTMLFormElement} form
 * @param {import("./post.js").Answer} answer
 */
function outcomeOf(form, answer) {
  if (form.matches("#signout")) return "You may still be signed in.";
  const outcome = answer.unsaved ? "Nothing was saved." : "This may not have been saved.";
  return form.querySelector("textarea, select, input:not([type=hidden])") ? `${outcome} Your text is still here.` : outcome;
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement) || !form.matches("[method=post]:not([data-signin])")) return;
  event.preventDefault();
  if (!cameWhileBusy(event)) send(form, event.submitter);
});

// What is typed while a form is on its way would be lost with the page.
addEventListener("beforeinput", (event) => {
  if (document.documentElement.dataset.busy === "sending") event.preventDefault();
});

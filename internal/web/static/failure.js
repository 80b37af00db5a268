// What the page shows when a post has failed: a notice, or a form to sign in again.

import { post } from "./post.js";

const notice = document.getElementById("failure");
const dialog = document.querySelector("dialog#signin-again");
const prefix = /^\/s\/[0-9a-f]+(?=\/)|^(?=\/)/;

/** Sends the post that failed again. */
let retry = () => {};

export function hideFailure() {
  notice?.toggleAttribute("hidden", true);
}

/**
 * @param {import("./post.js").Answer} answer
 * @param {string} outcome what has become of the post
 * @param {() => void} again
 */
export function showFailure(answer, outcome, again) {
  retry = again;
  if (answer.status === 401 && dialog instanceof HTMLDialogElement) {
    dialog.showModal();
    return;
  }
  const parts = { title: answer.title, advice: `${outcome} ${answer.advice ?? ""}`, detail: answer.detail };
  notice?.toggleAttribute("hidden", false);
  for (const [name, text] of Object.entries(parts)) notice?.querySelector(`[data-part=${name}]`)?.replaceChildren(text ?? "");
  notice?.querySelector("details")?.toggleAttribute("hidden", !answer.detail);
  document.getElementById("retry")?.toggleAttribute("hidden", !answer.passes);
}

/**
 * Moves the page's addresses under the prefix of another, which differs if the server has a new token.
 * @param {string} address
 */
function adoptPrefixOf(address) {
  const [current = ""] = prefix.exec(address) ?? [];
  for (const name of ["href", "src", "action", "formaction", "data-check"]) {
    for (const element of document.body.querySelectorAll(`[${name}^="/"]`)) {
      element.setAttribute(name, (element.getAttribute(name) ?? "").replace(prefix, current));
    }
  }
  history.replaceState(null, "", location.pathname.replace(prefix, current) + location.search);
}

dialog?.addEventListener("submit", async (event) => {
  const form = event.target;
  const cancels = event instanceof SubmitEvent && event.submitter?.hasAttribute("formmethod");
  if (cancels || !(form instanceof HTMLFormElement) || !(dialog instanceof HTMLDialogElement)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const answer = await post("/signin", new FormData(form));
  form.ariaBusy = null;
  const problem = form.querySelector("[role=alert]");
  problem?.toggleAttribute("hidden", answer.to !== undefined);
  if (!answer.to) {
    problem?.replaceChildren((answer.status === 401 ? answer.advice : answer.title) ?? "");
    return;
  }
  adoptPrefixOf(answer.to);
  form.reset();
  dialog.close();
  retry();
});
document.getElementById("retry")?.addEventListener("click", () => retry());
document.getElementById("dismiss")?.addEventListener("click", hideFailure);

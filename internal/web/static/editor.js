// Checks a record while it is typed. The server renders everything, and a record is only ever text here.

import { load } from "./live.js";

const checkAfterMs = 250;

/**
 * Selects the value on a line of a record, so that typing replaces it. A line with none gets the cursor at its end.
 * @param {HTMLTextAreaElement} text
 * @param {number} number counts from 1
 */
export function selectValue(text, number) {
  const lines = text.value.split("\n").slice(0, number);
  const end = lines.join("\n").length;
  const [, value = "", comma = ""] = /^\s*"(?:[^"\\]|\\.)*":\s*([^\s[{].*?)(,?)$/.exec(lines.at(-1) ?? "") ?? [];
  text.focus();
  text.setSelectionRange(end - comma.length - value.length, end - comma.length);
}

/**
 * Has the server check a record at each pause in the typing, and guards what is not yet saved.
 * @param {HTMLFormElement} form
 * @param {HTMLTextAreaElement} text
 */
function watchEditor(form, text) {
  const handedBack = form.hasAttribute("data-unsaved");
  let timer = 0;
  let submitting = false;

  async function check() {
    const record = text.value;
    const fresh = await load(form.dataset.check ?? "", { method: "POST", body: new URLSearchParams({ record }) });
    if (text.value !== record || !fresh) return;
    document.getElementById("lines")?.replaceChildren(...(fresh.getElementById("lines")?.children ?? []));
    document.getElementById("problems")?.replaceChildren(...(fresh.getElementById("problems")?.children ?? []));
  }

  text.addEventListener("input", () => {
    const lines = text.value.split("\n").map((line) => Object.assign(document.createElement("div"), { textContent: line }));
    document.getElementById("lines")?.replaceChildren(...lines);
    form.toggleAttribute("data-unsaved", handedBack || text.value !== text.defaultValue);
    submitting = false;
    clearTimeout(timer);
    timer = setTimeout(check, checkAfterMs);
  });
  form.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.dataset.line) selectValue(text, Number(target.dataset.line));
  });
  form.addEventListener("submit", () => {
    submitting = true;
  });
  addEventListener("beforeunload", (event) => {
    if (form.hasAttribute("data-unsaved") && !submitting) event.preventDefault();
  });
}

const editor = document.getElementById("text");
if (editor instanceof HTMLTextAreaElement && editor.form) watchEditor(editor.form, editor);

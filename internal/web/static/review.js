// Keys, refreshing, and checks while typing. The server renders everything, and
// a record is only ever text here.

const refreshEveryMs = 2000;
const checkAfterMs = 250;

/**
 * Fetches a page, or part of one, from this server.
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<Document | undefined>} undefined if there is none to be had
 */
async function load(url, options) {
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

/**
 * Moves the focus along a list.
 * @param {number} step
 */
function moveInList(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const row = rows[Math.max(0, rows.findIndex((candidate) => candidate.matches(":focus")) + step)];
  if (row instanceof HTMLElement) row.focus();
}

/**
 * Clicks what a selector finds, or gives it the focus if it takes text.
 * @param {string} selector
 * @returns {boolean} whether there is such a thing to be seen
 */
function press(selector) {
  const target = document.querySelector(selector);
  if (!(target instanceof HTMLElement) || target.getClientRects().length === 0) return false;
  if (target instanceof HTMLTextAreaElement) {
    selectValue(target, Number(document.querySelector("[data-line]")?.getAttribute("data-line") ?? 2));
  } else if (target instanceof HTMLInputElement) {
    target.focus();
    target.select();
  } else {
    target.click();
  }
  return true;
}

/**
 * Selects the value on a line of a record, so that typing replaces it. A line with none gets the cursor at its end.
 * @param {HTMLTextAreaElement} text
 * @param {number} number counts from 1
 */
function selectValue(text, number) {
  const lines = text.value.split("\n").slice(0, number);
  const end = lines.join("\n").length;
  const [, value = "", comma = ""] = /^\s*"(?:[^"\\]|\\.)*":\s*([^\s[{].*?)(,?)$/.exec(lines.at(-1) ?? "") ?? [];
  text.focus();
  text.setSelectionRange(end - comma.length - value.length, end - comma.length);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  const command = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.isComposing) return;
  if (command) {
    if (key === "Enter" && press("[data-save]")) event.preventDefault();
  } else if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) {
    if (key === "Escape") target.blur();
  } else if (!event.repeat && press(`[data-key="${CSS.escape(key)}"]`)) {
    event.preventDefault();
  } else if (key === "j" || key === "k") {
    moveInList(key === "j" ? 1 : -1);
  }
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

addEventListener("keydown", onKey);
if (document.querySelector("[data-refresh]")) setTimeout(refresh, refreshEveryMs);
// Only the document scrolls to the value that is to be judged, so that the rest of the page stays in view.
const pane = document.querySelector("[data-scroll]");
const marked = pane?.querySelector("rect, mark");
if (pane && marked) pane.scrollTop = marked.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 2;

const editor = document.getElementById("text");
if (editor instanceof HTMLTextAreaElement && editor.form) watchEditor(editor.form, editor);

// The editor. The server draws it anew from its fields at each pause in the typing and for each of its buttons,
// so a record is only ever text here.

import { pickDate } from "./calendar.js";
import { mirrorLines, selectValue } from "./jsonview.js";
import { load } from "./live.js";
import { morph } from "./morph.js";

const checkAfterMs = 300;
const retryAfterMs = 2000;
const changesRecord = /^(remove|up|down|redo)/;
const controls = "input:not([type=hidden]), textarea, select";

const editor = document.getElementById("editor");
const form = editor?.closest("form");

let timer = 0;
let drawing = false;
/** The editor's fields when they last gave the stored record. @type {string | undefined} */
let unchanged;
/** The field that the visitor was last in. @type {string | undefined} */
let lastKey;

/** The editor's fields, which are all that the server needs to draw it again. */
export function editorFields() {
  const named = /** @type {NodeListOf<HTMLInputElement>} */ (editor?.querySelectorAll("[name]") ?? []);
  return new URLSearchParams([...named].map(({ name, value }) => [name, value]));
}

/**
 * Puts an editor with other fields, such as those of a draft, in place of the one that is shown.
 * @param {URLSearchParams} fields
 * @returns {Promise<boolean>} whether the server could draw it
 */
export async function restoreEditor(fields) {
  const fresh = await drawn(fields);
  if (!editor || !fresh) return false;
  editor.replaceChildren();
  show(fresh);
  return true;
}

/** @param {URLSearchParams} body */
async function drawn(body) {
  const address = form?.dataset.check;
  return address ? (await load(address, { method: "POST", body }))?.getElementById("editor") : undefined;
}

/** @param {Element} fresh */
function show(fresh) {
  if (!editor) return;
  const focused = document.activeElement;
  morph(editor, fresh);
  if (focused?.id && focused !== document.activeElement) document.getElementById(focused.id)?.focus({ preventScroll: true });
  noteWhatIsSaved();
  editor.dispatchEvent(new Event("redrawn", { bubbles: true }));
}

function noteWhatIsSaved() {
  const changed = editor?.hasAttribute("data-changed") ?? false;
  if (!changed) unchanged = String(editorFields());
  form?.toggleAttribute("data-unsaved", changed);
}

/** An answer is shown only if nothing was typed while it was on its way, so it can undo no keystroke. */
async function redraw() {
  clearTimeout(timer);
  if (!editor || drawing) return;
  drawing = true;
  editor.ariaBusy = "true";
  let sent, fresh;
  do {
    sent = editorFields();
    fresh = await drawn(sent);
  } while (fresh && String(sent) !== String(editorFields()));
  drawing = false;
  editor.ariaBusy = null;

  clearTimeout(timer);
  if (fresh) {
    const stays = document.activeElement?.hasAttribute("data-stay");
    for (const action of sent.getAll("form.do")) {
      if (action.startsWith("name")) document.getElementById(action)?.remove(); // it comes back empty
    }
    show(fresh);
    if (editor.dataset.focus && stays) document.activeElement?.scrollIntoView({ block: "nearest" });
    else if (editor.dataset.focus) focusField(editor.dataset.focus);
    return;
  }
  timer = setTimeout(redraw, retryAfterMs); // or the problems that are shown would stay those of earlier text
  if (sent.has("form.do")) {
    for (const action of editor.querySelectorAll('[name="form.do"], .failed')) action.remove();
    const textContent = "That did not work, because Winnow could not be reached. What you typed is still here.";
    editor.prepend(Object.assign(document.createElement("p"), { className: "notice bad failed", role: "alert", textContent }));
  }
}

/**
 * An action waits as a field of the form, so a save that overtakes it carries it out too.
 * @param {string} value
 */
function act(value) {
  editor?.append(Object.assign(document.createElement("input"), { type: "hidden", name: "form.do", value }));
  if (changesRecord.test(value)) form?.toggleAttribute("data-unsaved", true);
  redraw();
}

/**
 * Goes to a field's control, on whichever page of its list it is.
 * @param {string} key
 */
function focusField(key) {
  const field = document.getElementById(`f${key}`);
  if (!field) {
    act(`show${key}`);
    return;
  }
  const target = field.matches(".invalid:not(.field)") ? field : (field.querySelector(`:is(${controls}):not([data-page]), button`) ?? field);
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  if (target instanceof HTMLInputElement) target.select();
  target.scrollIntoView({ block: "nearest" });
  lastKey = key;
}

/**
 * Goes to the next of the fields that a button counts.
 * @param {string} keys
 */
function focusNext(keys) {
  const all = keys.split(" ");
  focusField(all[(all.indexOf(lastKey ?? " ") + 1) % all.length] ?? "");
}

/** Goes to the first problem, or else the first held value, or else the first field. */
function startEditing() {
  const text = document.getElementById("text");
  if (text instanceof HTMLTextAreaElement) {
    selectValue(text, Number(editor?.querySelector("[data-line]")?.getAttribute("data-line") ?? 2));
  } else {
    const keys = editor?.querySelector("#count-problem, #count-held")?.getAttribute("data-next") ?? "";
    focusField(keys.split(" ").find((key) => key !== "") ?? editor?.querySelector(".field")?.id.slice(1) ?? "");
  }
}

/** @param {Event} event */
function onInput({ target }) {
  if (!(target instanceof HTMLElement) || target.dataset.enter) return;
  if (target instanceof HTMLTextAreaElement && target.id === "text") mirrorLines(target);
  if (!target.hasAttribute("data-page")) form?.toggleAttribute("data-unsaved", String(editorFields()) !== unchanged);
  clearTimeout(timer);
  timer = setTimeout(redraw, target instanceof HTMLSelectElement ? 0 : checkAfterMs);
}

/** @param {MouseEvent} event */
function onClick({ target, detail }) {
  const button = target instanceof Element ? target.closest("button") : null;
  if (!button || button.ariaDisabled) return;
  const { do: action, next, line, pick, edit } = button.dataset;
  const text = document.getElementById("text");
  const date = document.getElementById(pick ?? "text");
  // The second half of a double click would remove the row that has moved up.
  if (action && !(action.startsWith("remove") && detail > 1)) act(action);
  else if (next !== undefined) focusNext(next);
  else if (edit !== undefined) startEditing();
  else if (line && text instanceof HTMLTextAreaElement) selectValue(text, Number(line));
  else if (date instanceof HTMLInputElement) pickDate(date);
}

/**
 * Enter goes to the next field. The browser would press the form's first button, which may approve something.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  const { key, target, ctrlKey, metaKey, isComposing } = event;
  if (key !== "Enter" || ctrlKey || metaKey || isComposing || !(target instanceof HTMLInputElement) || !editor) return;
  event.preventDefault();
  if (target.dataset.enter) {
    act(target.dataset.enter);
  } else if (editor.matches(".single")) {
    const named = target.closest("[data-submits]")?.getAttribute("data-submits");
    const save = named ? document.getElementById(named) : form?.querySelector("[data-save]");
    if (save instanceof HTMLElement && !event.repeat) save.click();
  } else {
    const all = [...editor.querySelectorAll(`.field :is(${controls})`)];
    const next = all[all.indexOf(target) + (event.shiftKey ? -1 : 1)];
    if (next) focusField(next.id.slice(1));
  }
}

if (editor) {
  noteWhatIsSaved();
  editor.addEventListener("input", onInput);
  editor.addEventListener("click", onClick);
  editor.addEventListener("keydown", onKey);
  // A mark in the document was clicked, and its row is on another page of its list.
  document.addEventListener("fieldwanted", (event) => {
    if (event instanceof CustomEvent && editor.querySelector("[data-page]")) act(`find/${event.detail}`);
  });
  editor.addEventListener("focusin", ({ target }) => {
    if (target instanceof Element && target.matches(`.field :is(${controls})`)) lastKey = target.id.slice(1);
  });
}

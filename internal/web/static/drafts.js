// Keeps what is typed in a form until it is saved, so that it outlasts a reload, Back and a closed tab.
// A draft is put back unasked only if the form's stamp is still the same.

import { setBusy, unseenForMs } from "./busy.js";
import { draftsOf, forget, keep } from "./draftstore.js";
import { editorFields, restoreEditor } from "./editor.js";
import { wordsOf } from "./help.js";

/**
 * @typedef {import("./draftstore.js").Draft} Draft
 * @typedef {import("./draftstore.js").Typed} Typed
 * @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control
 */

const controls = ":is(textarea, select, input:not([type=hidden], [type=password], [type=file]))[name]";

/** @param {Control} control */
const isTicked = (control) => (control instanceof HTMLInputElement && /^(checkbox|radio)$/.test(control.type) ? control.checked : undefined);

/**
 * @param {Control} control
 * @returns {Typed}
 */
function typedIn(control) {
  const value = isTicked(control) === false ? "" : control.value;
  const shown = control instanceof HTMLSelectElement ? (control.selectedOptions[0]?.text ?? "") : value;
  return { name: control.name, label: control.ariaLabel ?? wordsOf(control.labels?.[0]), value, shown };
}

class DraftKeeper {
  /** @type {Map<string, Typed>} */
  #typed = new Map();
  #form;
  #subject;
  #stamp;
  /** Nothing is kept once the form has been taken or discarded. */
  #over = false;
  #atRisk = false;

  /** @param {HTMLFormElement} form */
  constructor(form) {
    const action = new URL(form.getAttribute("action") ?? "", location.href);
    const fields = new FormData(form);
    const about = ["task", "batch", "id", "path"].map((name) => action.searchParams.get(name) ?? fields.get(name));
    this.#form = form;
    this.#subject = JSON.stringify([action.pathname.split("/").at(-1), form.getAttribute("id"), ...about]);
    this.#stamp = String(fields.get("seen") ?? fields.get("stamp") ?? "");

    form.addEventListener("input", ({ target }) => {
      const control = this.#controls().find((candidate) => candidate === target);
      if (control) this.#typed.set(control.name, typedIn(control));
      this.#save();
    });
    form.addEventListener("redrawn", () => this.#save());
    const end = () => {
      forget(this.#subject);
      this.#over = true;
    };
    form.addEventListener("taken", end);
    form.querySelector("[data-discards]")?.addEventListener("click", end);
    addEventListener("beforeunload", (event) => {
      if (this.#atRisk && !this.#over && !form.ariaBusy) event.preventDefault();
    });
  }

  async start() {
    const drafts = draftsOf(this.#subject);
    const draft = drafts.find(({ stamp }) => stamp === this.#stamp) ?? drafts[0];
    if (!draft) this.#save(); // the server may have put her text into the form
    else if (this.#shows(draft)) this.#adopt(draft);
    else if (draft.stamp === this.#stamp) await this.#restore(draft);
    else this.#tell("changed", draft);
  }

  #controls() {
    return [.../** @type {NodeListOf<Control>} */ (this.#form.querySelectorAll(controls))];
  }

  /** The controls outside the editor, which keeps its own account of what has changed. */
  #plainControls() {
    return this.#controls().filter((control) => !control.closest("#editor"));
  }

  #editorIsChanged() {
    return this.#form.matches("[data-unsaved]:has(#editor)");
  }

  /**
   * Whether the page has the draft's text already: the server has handed it back, or did save it after all.
   * @param {Draft} draft
   */
  #shows(draft) {
    if (this.#editorIsChanged()) return true;
    if (draft.editor && draft.stamp === this.#stamp) return false;
    const now = this.#controls().map(typedIn);
    return draft.typed.length > 0 && draft.typed.every((was) => now.some(({ name, value }) => name === was.name && value === was.value));
  }

  /** @param {Draft} draft */
  #adopt(draft) {
    this.#typed = new Map(draft.typed.map((typed) => [typed.name, typed]));
    forget(this.#subject, draft.stamp);
    this.#save();
  }

  #save() {
    if (this.#over) return;
    const editor = this.#editorIsChanged() ? String(editorFields()) : undefined;
    const plain = new Set(this.#plainControls().map(({ name }) => name));
    const typed = [...this.#typed.values()].filter(({ name, value }) => (plain.has(name) ? value !== "" : editor));
    const unsaved = editor !== undefined || typed.length > 0;
    if (!unsaved) forget(this.#subject, this.#stamp);
    this.#atRisk = unsaved && !keep(this.#subject, { stamp: this.#stamp, at: Date.now(), typed, editor });
  }

  /** @param {Draft} draft */
  async #restore(draft) {
    setBusy("arriving");
    this.#form.inert = true;
    const drawn = !draft.editor || (await restoreEditor(new URLSearchParams(draft.editor)));
    this.#form.inert = false;
    setBusy("arriving", unseenForMs);
    if (!drawn) {
      this.#tell("failed", draft);
      return;
    }
    this.#adopt(draft);
    for (const control of this.#plainControls()) {
      const typed = draft.typed.find(({ name }) => name === control.name);
      if (!typed) continue;
      Object.assign(control, isTicked(control) === undefined ? { value: typed.value } : { checked: control.value === typed.value });
      if (isTicked(control) !== false) control.dispatchEvent(new Event("input", { bubbles: true }));
      control.closest("details")?.toggleAttribute("open", true);
    }
    this.#form.querySelector("#editor")?.closest("details")?.toggleAttribute("open", true);
    this.#tell("restored", draft);
  }

  /**
   * @param {"restored" | "changed" | "failed"} state
   * @param {Draft} draft
   */
  #tell(state, draft) {
    const notice = document.querySelector("template#draft");
    if (!(notice instanceof HTMLTemplateElement)) return;
    const copy = document.importNode(notice.content, true);
    for (const other of copy.querySelectorAll(`[data-if]:not([data-if~=${state}])`)) other.remove();
    for (const { label, shown } of draft.typed) {
      const [term, text] = [document.createElement("dt"), document.createElement("dd")];
      term.textContent = label;
      text.textContent = shown;
      copy.querySelector("dl")?.append(term, text);
    }
    copy.querySelector(".restore")?.addEventListener("click", () => this.#restore(draft));
    copy.querySelector(".discard")?.addEventListener("click", () => this.#discard(state === "restored" ? undefined : draft));
    this.#form.querySelector(".draft")?.remove();
    this.#form.prepend(copy);
  }

  /** @param {Draft} [offered] without one, the text that is in the form is discarded */
  #discard(offered) {
    forget(this.#subject, offered?.stamp ?? this.#stamp);
    this.#form.querySelector(".draft")?.remove();
    this.#over = !offered;
    if (this.#over) location.reload();
  }
}

for (const form of document.querySelectorAll(`main form[method=post]:not([data-signin]):has(${controls})`)) {
  if (form instanceof HTMLFormElement) new DraftKeeper(form).start();
}
document.getElementById("signout")?.addEventListener("taken", () => forget());

// Has the server look for a record's values again as they are typed, and as rows are added or moved.

/** @import { Location } from "./document-marks.js" */

const lookAfterMs = 400;

export class Lookup {
  #timer = 0;
  /** Counts the changes, so that the answer about an earlier one is dropped. */
  #changes = 0;

  /**
   * @param {HTMLFormElement} form
   * @param {string} url
   * @param {(result: Location[] | "looking" | "failed") => void} report
   */
  constructor(form, url, report) {
    this.form = form;
    this.url = url;
    this.report = report;
    this.posted = this.#fields();
    form.addEventListener("input", ({ target }) => {
      if (target instanceof Element && target.closest("#editor, [data-path], [name=record]")) this.#onChange();
    });
    new MutationObserver(() => this.#onChange()).observe(form, { subtree: true, childList: true, attributeFilter: ["data-path"] });
  }

  /** Looks at once, unless the last answer still holds or the next is on its way. */
  async hurry() {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = 0;
    const change = this.#changes;
    const locations = await fetch(this.url, { method: "POST", body: new URLSearchParams(this.posted) })
      .then((response) => (response.ok ? response.json() : "failed"))
      .catch(() => "failed");
    if (change !== this.#changes) return;
    if (locations === "failed") this.#timer = -1; // the next call tries again
    this.report(locations ?? []);
  }

  #onChange() {
    const fields = this.#fields();
    if (fields === this.posted) return;
    this.posted = fields;
    this.#changes++;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.hurry(), lookAfterMs);
    this.report("looking");
  }

  #fields() {
    return String(new URLSearchParams([...new FormData(this.form)].map(([name, value]) => [name, String(value)])));
  }
}

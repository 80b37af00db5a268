// Ties a record's fields to their evidence. An element that stands for a value has data-path, and
// when it gets the focus or is clicked, the document shows that value. data-current does so at load.

/** @import { Location } from "./document-marks.js" */
import { Lookup } from "./document-lookup.js";
import { Mark, marksOf } from "./document-marks.js";
import { Pane, part, urlIn } from "./document-pane.js";

// While a value is half typed it matches here and there. The pane moves only for one with so few places.
const fewPlaces = 3;
const controls = "input:not([type=hidden]), select, textarea";

class Evidence {
  /** @type {Map<string, Location> | "looking" | "failed"} */
  #locations = "looking";
  /** The locations that are marked, which stay while newer ones are looked for. @type {Location[]} */
  #marked = [];
  /** @type {HTMLElement | undefined} */
  #field;
  /** @type {string | undefined} */
  #path;
  /** Which of the value's places is shown. */
  #index = 0;
  /** Which of the scanned pages was last stepped to. */
  #scan = -1;
  /** Says that the visitor has chosen a field whose places are still on their way. */
  #wantsScroll = false;
  /** Says that the present place could be seen before a click changed the view or its size. */
  #wasInView = false;

  /** @param {HTMLElement} element */
  constructor(element) {
    /** @type {{locations: Location[] | null, scans: number[] | null, hasPictures: boolean}} */
    const data = JSON.parse(part(element, "#document-data").getAttribute("value") ?? "");
    this.scans = data.scans ?? [];
    this.hasPictures = data.hasPictures;
    this.finding = part(element, "#finding");
    this.pane = new Pane(element, () => this.#show({ scrolls: this.#wasInView }));
    this.#setLocations(data.locations ?? []);

    const [form, url] = [document.querySelector("form[data-check]"), urlIn("evidence-url")];
    this.hasText = !!url;
    this.lookup = form instanceof HTMLFormElement && url ? new Lookup(form, url, (result) => this.#onLookedUp(result)) : undefined;
  }

  async start() {
    const { element } = this.pane;
    await this.pane.open();
    for (const type of ["focusin", "click"]) document.addEventListener(type, ({ target }) => this.#onField(target));
    const noteView = () => {
      this.#wasInView = this.pane.isInView(this.#boxes());
    };
    element.addEventListener("click", noteView, { capture: true });
    element.addEventListener("click", ({ target }) => this.#onClick(target));
    element.addEventListener("mouseover", ({ target }) => {
      if (target instanceof HTMLElement && target.matches("mark")) target.title = marksOf(target).map(({ path }) => this.#labelOf(path)).join(", ");
    });
    document.addEventListener("redrawn", () => {
      const before = this.#path;
      this.#followField();
      if (this.#path !== before) this.#show({ scrolls: true });
    });
    addEventListener("keydown", (event) => {
      if (event.key !== "F8") return;
      event.preventDefault();
      this.#step(event.shiftKey ? -1 : 1);
    });
    this.#show({ scrolls: false });
    this.#onField(document.activeElement?.closest("[data-path]") ?? document.querySelector("[data-path][data-current]"));
  }

  /** @param {EventTarget | null} target */
  #onField(target) {
    // A field of a new row has no path until the row has a value.
    const field = target instanceof Element ? (target.closest("[data-path]") ?? target.closest(`#editor .field :is(${controls})`)) : null;
    if (!(field instanceof HTMLElement) || !(target instanceof Element)) return;
    if (field.dataset.path !== this.#path) this.#index = 0;
    this.#field = field;
    this.#path = field.dataset.path;
    this.#wantsScroll = typeof this.#locations === "string";
    this.lookup?.hurry();
    this.#show({ scrolls: true });
    // Under a pointer that is still down, the field must not move.
    if (!field.matches(":active")) requestAnimationFrame(() => this.pane.keepInViewWith(target));
  }

  /** @param {EventTarget | null} target */
  #onClick(target) {
    if (!(target instanceof Element)) return;
    const step = target.closest("[data-step]");
    if (step) this.#step(Number(step.getAttribute("data-step")));
    const marks = marksOf(target);
    const selection = getSelection();
    const isCopying = selection?.type === "Range" && this.pane.element.contains(selection.anchorNode);
    if (marks.length === 0 || isCopying) return;
    // Where several values share a place, each click goes on to the next of them.
    const mark = marks[(marks.findIndex(({ emphasis }) => emphasis === "current") + 1) % marks.length];
    [this.#path, this.#index, this.#field] = [mark.path, mark.index, fieldOf(mark.path)];
    this.#show({ scrolls: false });
    if (this.#field) focus(this.#field);
    else document.dispatchEvent(new CustomEvent("fieldwanted", { detail: mark.path }));
  }

  /** @param {Location[] | "looking" | "failed"} result */
  #onLookedUp(result) {
    this.#followField();
    if (typeof result === "string") {
      this.#locations = result;
      this.#show({ scrolls: false });
      return;
    }
    const scrolls = this.#wantsScroll;
    this.#wantsScroll = false;
    const before = JSON.stringify(this.#marked.find(({ path }) => path === this.#path));
    this.#setLocations(result);
    if (before === JSON.stringify(this.#location)) {
      this.#show({ scrolls }); // something else was edited
      return;
    }
    this.#index = 0;
    this.#show({ scrolls: false });
    // She has probably copied it from the place that she is looking at.
    const places = this.#marks().filter(({ emphasis }) => emphasis !== "quiet");
    const seen = places.find((mark) => this.pane.isInView(this.pane.view.elementsOf(mark)));
    this.#index = seen?.index ?? 0;
    this.#show({ scrolls: scrolls || places.length <= fewPlaces });
  }

  /** The field's row may have been moved, removed or given its first value. */
  #followField() {
    if (this.#field?.isConnected === false) [this.#field, this.#path] = [undefined, undefined];
    if (this.#field && this.#field.dataset.path !== this.#path) [this.#path, this.#index] = [this.#field.dataset.path, 0];
  }

  /** @param {Location[]} locations */
  #setLocations(locations) {
    this.#marked = locations;
    this.#locations = new Map(locations.map((location) => [location.path, location]));
  }

  /**
   * An empty field has a label but no location, and a row on another page has a location but no field.
   * @param {string} path
   */
  #labelOf(path, field = fieldOf(path)) {
    return field?.getAttribute("aria-label") ?? this.#marked.find((location) => location.path === path)?.label ?? "";
  }

  get #location() {
    return typeof this.#locations === "string" || this.#path === undefined ? undefined : this.#locations.get(this.#path);
  }

  /**
   * Goes to another place of the value or, if it has none, to another scanned page.
   * @param {number} by
   */
  #step(by) {
    const count = this.#location?.places?.length ?? 0;
    if (count > 0) {
      this.#index = (this.#index + by + count) % count;
      this.#show({ scrolls: true });
    } else if (this.scans.length > 0 && this.pane.pages) {
      this.#scan = (Math.max(this.#scan, by < 0 ? 0 : -1) + by + this.scans.length) % this.scans.length;
      this.pane.show(this.pane.pages);
      this.pane.goToPage(this.scans[this.#scan]);
      this.#show({ scrolls: false });
    }
  }

  /** Returns every place of the present value, and the likeliest of each other one. */
  #marks() {
    return this.#marked.flatMap((location) => {
      const places = location.places ?? [];
      if (location === this.#location) return places.map((_, i) => new Mark(location, i, i === this.#index ? "current" : "alternative"));
      return places.length > 0 && location.path !== this.#path ? [new Mark(location, 0, "quiet")] : [];
    });
  }

  get #current() {
    return this.#location?.places ? new Mark(this.#location, this.#index, "current") : undefined;
  }

  #boxes() {
    return this.#current ? this.pane.view.elementsOf(this.#current) : [];
  }

  /** @param {{scrolls: boolean}} how */
  #show({ scrolls }) {
    const current = this.#current;
    // Only the text can show a value whose words have no known place on a page.
    if (scrolls && current && !current.place.boxes && this.pane.view !== this.pane.text) this.pane.show(this.pane.text);
    this.pane.view.paint(this.#marks());
    const { tone, message, steps } = this.#describe();
    this.finding.dataset.tone = tone;
    part(this.finding, "bdi").textContent = this.#path === undefined ? "" : this.#labelOf(this.#path, this.#field);
    part(this.finding, "bdi + span").textContent = message;
    part(this.finding, ".document-tools").hidden = !steps;
    if (scrolls) this.pane.reveal(this.#boxes());
  }

  /** @returns {{tone: "plain" | "found" | "doubt", message: string, steps?: boolean}} */
  #describe() {
    const [location, current] = [this.#location, this.#current];
    if (!this.hasText) {
      const isScan = this.scans.length > 0 || this.hasPictures;
      return { tone: "plain", message: isScan ? "This is a scan or a picture, so values cannot be marked on it." : "There is no text in which to mark values." };
    }
    if (this.#path === undefined && !this.#field) return { tone: "plain", message: "Choose a field to see its place here." };
    if (this.#locations === "looking") return { tone: "plain", message: "Looking…" };
    if (this.#locations === "failed") return { tone: "doubt", message: "Cannot be looked up just now." };
    if (!location) return { tone: "plain", message: "No value to look for." };
    if (location.isBoolean) return { tone: "plain", message: "A yes or no has no one place in the document." };
    if (!location.places || !current) return this.#describeMissing();

    const page = this.pane.text.pageOf(current);
    const where = page > 0 ? ` on page ${page}` : "";
    const count = location.places.length;
    const which = `Place ${this.#index + 1} of ${location.hasMore ? "more than " : ""}${count}${where && `,${where}`}.`;
    if (location.isMisplaced) return { tone: "doubt", message: `Not found with the rest of its row. ${which}`, steps: count > 1 };
    if (count > 1) return { tone: "doubt", message: `Stands in several places. ${which}`, steps: true };
    return { tone: "found", message: `Found${where || " in the document"}.` };
  }

  /** @returns {{tone: "doubt", message: string, steps?: boolean}} */
  #describeMissing() {
    if (this.scans.length > 0) {
      const pages = this.scans.length > 4 ? `one of ${this.scans.length} pages` : `page ${this.scans.join(" or ")}`;
      return { tone: "doubt", message: `Not found in the text. It may be in a scan or a picture, on ${pages}.`, steps: !!this.pane.pages };
    }
    return { tone: "doubt", message: this.hasPictures ? "Not found in the text. It may be in a picture." : "Not found in the document." };
  }
}

/**
 * Returns the element that stands for a value, and of several the one that can be edited.
 * @param {string} path
 */
function fieldOf(path) {
  const all = [...document.querySelectorAll(`[data-path="${CSS.escape(path)}"]`)].filter((field) => field instanceof HTMLElement);
  const shown = all.filter((field) => !field.closest("[hidden]"));
  return shown.find((field) => field.matches(controls) || field.querySelector(controls)) ?? shown[0];
}

/** @param {HTMLElement} field */
function focus(field) {
  for (let folded = field.closest("details"); folded; folded = folded.parentElement?.closest("details") ?? null) folded.open = true;
  const control = field.querySelector(controls) ?? field;
  if (!(control instanceof HTMLElement)) return;
  if (control.tabIndex < 0) control.tabIndex = -1;
  control.focus();
}

// A document that has been removed has nothing to find.
const pane = document.getElementById("finding")?.parentElement;
if (pane) new Evidence(pane).start();

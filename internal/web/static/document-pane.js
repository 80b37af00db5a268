// The pane that a document is shown in: which view, how large, and how far it is scrolled. The window never scrolls for it.

import { lastIndexWhere } from "./document-marks.js";
import { PagesView } from "./document-pages.js";
import { TextView } from "./document-text.js";

const zooms = [0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4];
const narrow = matchMedia("(max-width: 860px)");
// About the width in pixels below which a page of print cannot be read.
const legibleWidth = 520;
// The room in pixels for a page's number.
const abovePage = 28;

/**
 * @param {ParentNode} parent
 * @param {string} selector of an element that the template always has
 */
export function part(parent, selector) {
  return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/** @param {string} id */
export function urlIn(id) {
  return document.getElementById(id)?.getAttribute("href") ?? undefined;
}

export class Pane {
  /** @type {PagesView | undefined} */
  pages;
  /** Counts the requests to scroll, so that a later one stops an earlier. */
  #scrolls = 0;

  /**
   * @param {HTMLElement} element
   * @param {() => void} onRearranged is called when the visitor has changed the view or its size
   */
  constructor(element, onRearranged) {
    this.element = element;
    this.onRearranged = onRearranged;
    this.scroller = part(element, "#scroller");
    this.pager = part(element, "#pager");
    this.pageNumber = /** @type {HTMLInputElement} */ (part(this.pager, "input"));
    this.text = new TextView(part(element, "#document"));
    /** @type {TextView | PagesView} */
    this.view = this.text;

    element.addEventListener("click", ({ target }) => this.#onButton(target instanceof Element ? target.closest("button") : null));
    // The field keeps the focus while the visitor looks around.
    element.addEventListener("mousedown", (event) => {
      if (event.target instanceof Element && event.target.closest("button")) event.preventDefault();
    });
    this.pageNumber.addEventListener("focus", () => this.pageNumber.select());
    this.pageNumber.addEventListener("change", () => this.goToPage(Number.parseInt(this.pageNumber.value, 10)));
    this.scroller.addEventListener("scroll", () => this.#onScroll());
    this.scroller.addEventListener("wheel", () => this.#scrolls++, { passive: true });
    new ResizeObserver(() => this.#onResize()).observe(this.scroller);
    addEventListener("scroll", () => this.#fit());
    addEventListener("resize", () => this.#fit());
    this.#fit();
  }

  /** Shows the pages if the document has some that can be drawn, and otherwise the text. */
  async open() {
    const [sizesURL, pageURL] = [urlIn("pages-url"), urlIn("page-url")];
    if (sizesURL && pageURL) {
      const sizes = await fetch(sizesURL)
        .then((response) => (response.ok ? response.json() : undefined))
        .catch(() => undefined);
      if (sizes?.length) this.pages = new PagesView(part(this.element, "#pages"), this.scroller, pageURL, sizes);
      part(this.element, "#undrawn").hidden = !!this.pages;
      this.element.querySelector(".switch")?.toggleAttribute("hidden", !this.pages);
    }
    this.show(this.pages ?? this.text);
  }

  /** @param {TextView | PagesView} view */
  show(view) {
    this.view = view;
    this.element.dataset.view = view === this.text ? "text" : "pages";
    this.text.element.hidden = view !== this.text;
    this.element.querySelector("#pages")?.toggleAttribute("hidden", view === this.text);
    for (const button of this.element.querySelectorAll(".switch button")) {
      const isShown = button.getAttribute("data-view") === this.element.dataset.view;
      button.setAttribute("aria-pressed", String(isShown));
      if (isShown) button.removeAttribute("data-key");
      else button.setAttribute("data-key", "t");
    }
    view.element.style.setProperty("--zoom", String(this.#zoom));
    this.pager.hidden = view.pages.length < 2;
    part(this.pager, "input + span").textContent = `of ${view.pages.length}`;
    this.#onScroll();
  }

  /** @param {number} number counts from 1 */
  goToPage(number) {
    const page = this.view.pages[Math.min(Math.max(number, 1), this.view.pages.length) - 1];
    if (page) this.#scrollUntil(() => [0, page.getBoundingClientRect().top - this.#frame().top - abovePage]);
    this.pageNumber.value = String(this.#pageInView());
  }

  /**
   * Scrolls some elements to the middle, unless they are well in view.
   * @param {Element[]} elements
   */
  reveal(elements) {
    if (elements.length === 0 || this.isInView(elements)) return;
    this.#scrollUntil(() => {
      const [box, frame] = [boxAround(elements), this.#frame()];
      const left = box.left - frame.left - Math.max(8, (frame.width - box.width) / 2);
      return [left, box.top - frame.top - Math.max(8, (frame.height - box.height) / 2)];
    });
  }

  /** @param {Element[]} elements */
  isInView(elements) {
    if (elements.length === 0) return false;
    const [box, frame] = [boxAround(elements), this.#frame()];
    const margin = Math.min(32, frame.height / 8);
    return box.top >= frame.top + margin && box.bottom <= frame.bottom - margin && box.left >= frame.left && box.right <= frame.right;
  }

  /**
   * On a narrow screen the pane stays above the fields. This scrolls the window so that both it and a field can be seen.
   * @param {Element} field
   */
  keepInViewWith(field) {
    if (!narrow.matches) return;
    const gap = 40; // room for the field's label
    const [pane, box] = [this.element.getBoundingClientRect(), field.getBoundingClientRect()];
    const [hidden, spare] = [box.bottom + 8 - innerHeight, box.top - gap - pane.height];
    if (spare < 0 && pane.top <= 0) scrollBy(0, spare);
    else if (hidden > 0) scrollBy(0, Math.min(hidden, spare));
  }

  /** @param {HTMLElement | null} button */
  #onButton(button) {
    if (button?.dataset.view) {
      const page = this.#pageInView();
      this.show(button.dataset.view === "pages" && this.pages ? this.pages : this.text);
      this.goToPage(page);
    } else if (button?.dataset.zoom) {
      const zoom = zooms[zooms.indexOf(this.#zoom) + Number(button.dataset.zoom)] ?? this.#zoom;
      sessionStorage.setItem(this.#zoomKey, String(zoom)); // it holds for the next document too
      this.#keepingPlace(() => this.view.element.style.setProperty("--zoom", String(zoom)));
    } else if (button?.id === "turn") {
      this.#keepingPlace(() => this.pages?.turn());
    } else {
      return;
    }
    this.onRearranged();
  }

  get #zoomKey() {
    return `zoom of ${this.element.dataset.view}`;
  }

  get #zoom() {
    const legible = zooms.find((zoom) => zoom >= 1 && zoom * this.element.clientWidth >= legibleWidth);
    return Number(sessionStorage.getItem(this.#zoomKey)) || (this.view !== this.text && legible) || 1;
  }

  /**
   * Keeps what is in the middle of the pane there, while its size changes.
   * @param {() => void} change
   */
  #keepingPlace(change) {
    const frame = this.#frame();
    const [x, y] = [frame.left + frame.width / 2, frame.top + frame.height / 2];
    const blocks = this.view.element.children;
    const anchor = blocks[Math.max(0, lastIndexWhere(blocks, (block) => block.getBoundingClientRect().top <= y))];
    const before = anchor?.getBoundingClientRect();
    change();
    if (!before?.height) return;
    this.#scrollUntil(() => {
      const now = anchor.getBoundingClientRect();
      return [now.left + ((x - before.left) / before.width) * now.width - x, now.top + ((y - before.top) / before.height) * now.height - y];
    });
  }

  /**
   * Scrolls by what is left to go, for a few frames: a long text is laid out only as it comes into view, which moves the goal.
   * @param {() => [number, number]} distance
   */
  #scrollUntil(distance) {
    const scroll = ++this.#scrolls;
    const step = (/** @type {number} */ framesLeft) => {
      if (scroll !== this.#scrolls) return;
      this.scroller.scrollBy(...distance());
      this.#onScroll();
      if (framesLeft > 0) requestAnimationFrame(() => step(framesLeft - 1));
    };
    step(this.view.element.classList.contains("long") ? 6 : 0);
  }

  /** Returns the part of the pane that content is seen in. */
  #frame() {
    const { left, top } = this.scroller.getBoundingClientRect();
    return new DOMRect(left, top, this.scroller.clientWidth, this.scroller.clientHeight);
  }

  /** Returns the page that starts at the top of the pane, or else the last at the end, or else the one in the middle. */
  #pageInView() {
    const { top, bottom, height } = this.#frame();
    const topOf = (/** @type {Element | undefined} */ page) => page?.getBoundingClientRect().top ?? 0;
    const at = (/** @type {number} */ y) => Math.max(0, lastIndexWhere(this.view.pages, (page) => topOf(page) <= y));
    const first = at(top + 2 * abovePage);
    if (topOf(this.view.pages[first]) >= top) return 1 + first;
    return 1 + at(this.scroller.scrollTop + height >= this.scroller.scrollHeight - 1 ? bottom : top + height / 2);
  }

  /** Until the visitor chooses a zoom, it depends on the pane's width. */
  #onResize() {
    const { style } = this.view.element;
    if (Number(style.getPropertyValue("--zoom") || 1) !== this.#zoom) this.#keepingPlace(() => style.setProperty("--zoom", String(this.#zoom)));
    this.#onScroll();
  }

  #onScroll() {
    if (document.activeElement !== this.pageNumber) this.pageNumber.value = String(this.#pageInView());
    // What scrolls the pane in this same turn comes first, so that no page is drawn in vain.
    queueMicrotask(() => this.pages?.loadNear());
  }

  /** Ends the pane at the window's lower edge, so that all of it can be seen wherever it starts. */
  #fit() {
    this.element.style.setProperty("--top", `${Math.max(0, this.element.getBoundingClientRect().top)}px`);
  }
}

/** @param {Element[]} elements */
function boxAround(elements) {
  const boxes = elements.map((element) => element.getBoundingClientRect());
  const [left, top] = [Math.min(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.top))];
  return new DOMRect(left, top, Math.max(...boxes.map((box) => box.right)) - left, Math.max(...boxes.map((box) => box.bottom)) - top);
}

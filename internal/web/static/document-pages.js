// The pages of a PDF or an image file. Each has its full size from the start, and is drawn only once it is nearly in view.

/** @import { Mark } from "./document-marks.js" */
import { drawMark, groupBy, lastIndexWhere, Painter } from "./document-marks.js";

// A browser has only six connections to a server, and a save must not wait behind pages that were scrolled past.
const mostLoading = 2;
const a4 = 210 / 297;

export class PagesView {
  #loading = 0;
  #turns = 0;

  /**
   * @param {HTMLElement} element
   * @param {HTMLElement} scroller
   * @param {string} url that of a page, without its number
   * @param {number[][]} sizes
   */
  constructor(element, scroller, url, sizes) {
    this.element = element;
    this.scroller = scroller;
    this.url = url;
    this.pages = sizes.map(([width, height], i) => newPage(i + 1, width / height || a4));
    this.painter = new Painter((number, marks) => this.#markPage(number, marks));
    for (const page of this.pages) element.append(page);
  }

  /** @param {Mark[]} marks */
  paint(marks) {
    this.painter.paint(groupBy(marks, (mark) => new Set(mark.place.boxes?.map((box) => box.page))));
  }

  /**
   * Returns the elements that show a mark. There are none if it is not known where its words are printed.
   * @param {Mark} mark
   */
  elementsOf(mark) {
    const page = this.pages[(mark.place.boxes?.[0].page ?? 0) - 1];
    return [...(page?.querySelectorAll("mark") ?? [])].filter(mark.isShownBy);
  }

  /** Turns every page by a quarter, for those that were scanned or printed sideways. */
  turn() {
    this.#turns = (this.#turns + 1) % 4;
    this.element.dataset.turns = String(this.#turns);
  }

  /** Loads the pages in view, and then their neighbours. */
  loadNear() {
    if (this.element.hidden) return;
    const { top, bottom } = this.scroller.getBoundingClientRect();
    const at = (/** @type {number} */ y) => Math.max(0, lastIndexWhere(this.pages, (page) => page.getBoundingClientRect().top <= y));
    const [first, last] = [at(top), at(bottom)];
    const near = [this.pages[at((top + bottom) / 2)], ...this.pages.slice(first, last + 2), this.pages[first - 1]];
    for (const page of near) {
      if (page && !page.dataset.state && this.#loading < mostLoading) this.#load(page);
    }
  }

  /** @param {HTMLElement} page */
  #load(page) {
    const image = Object.assign(new Image(), { alt: `Page ${page.dataset.number}` });
    const settle = (/** @type {string} */ state) => {
      page.dataset.state = state;
      this.#loading--;
      this.loadNear();
    };
    image.addEventListener("load", () => {
      const shape = image.naturalWidth / image.naturalHeight;
      // The size of an image file's page was a guess. Any other differs only by rounding, which must not move the pages below.
      if (Math.abs(shape / Number(page.style.getPropertyValue("--shape")) - 1) > 0.01) page.style.setProperty("--shape", String(shape));
      page.firstElementChild?.prepend(image);
      settle("drawn");
    });
    image.addEventListener("error", () => {
      page.append(this.#failureOf(page));
      settle("failed");
    });
    this.#loading++;
    page.dataset.state = "loading";
    image.src = `${this.url}&n=${page.dataset.number}`;
  }

  /** @param {HTMLElement} page */
  #failureOf(page) {
    const message = Object.assign(document.createElement("p"), { textContent: `Page ${page.dataset.number} cannot be shown.` });
    const retry = Object.assign(document.createElement("button"), { type: "button", textContent: "Try again" });
    retry.addEventListener("click", () => {
      message.remove();
      delete page.dataset.state;
      this.loadNear();
    });
    message.append(retry);
    return message;
  }

  /**
   * @param {number} number
   * @param {Mark[]} marks
   */
  #markPage(number, marks) {
    const sheet = this.pages[number - 1]?.firstElementChild;
    if (!sheet) return;
    /** @type {Map<string, Mark[]>} */
    const byBox = new Map();
    for (const mark of marks) {
      for (const { page, box } of mark.place.boxes ?? []) {
        if (page === number) byBox.set(String(box), [...(byBox.get(String(box)) ?? []), mark]);
      }
    }
    for (const old of sheet.querySelectorAll("mark")) old.remove();
    for (const [box, together] of byBox) {
      const [left, top, right, bottom] = box.split(",").map((edge) => 100 * Number(edge));
      const element = drawMark(together);
      element.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
      sheet.append(element);
    }
  }
}

/**
 * @param {number} number
 * @param {number} shape its width over its height
 */
function newPage(number, shape) {
  const page = Object.assign(document.createElement("div"), { className: "page" });
  page.dataset.number = String(number);
  page.style.setProperty("--shape", String(shape));
  page.append(Object.assign(document.createElement("div"), { className: "sheet" }));
  return page;
}

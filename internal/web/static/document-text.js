// The text of a document, which the server has cut into pieces. This puts the marks in.

/** @import { Mark } from "./document-marks.js" */
import { drawMark, groupBy, lastIndexWhere, Painter } from "./document-marks.js";

export class TextView {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.pages = [...element.querySelectorAll(".page-break")];
    this.pieces = [...element.querySelectorAll("[data-start]")];
    this.starts = this.pieces.map((piece) => Number(piece.getAttribute("data-start")));
    this.painter = new Painter((index, marks) => this.#markPiece(index, marks));
    element.addEventListener("error", ({ target }) => replaceBrokenPicture(target), true);
    for (const image of element.querySelectorAll("img")) {
      if (image.complete && image.currentSrc && !image.naturalWidth) replaceBrokenPicture(image);
    }
  }

  /** @param {Mark[]} marks */
  paint(marks) {
    this.painter.paint(groupBy(marks, (mark) => this.#piecesOf(mark)));
  }

  /**
   * Returns the elements that show a mark.
   * @param {Mark} mark
   */
  elementsOf(mark) {
    return this.#piecesOf(mark).flatMap((index) => [...this.pieces[index].querySelectorAll("mark")]).filter(mark.isShownBy);
  }

  /**
   * Returns the number of the page that a mark starts on, or 0 in a text with no pages.
   * @param {Mark} mark
   */
  pageOf(mark) {
    const piece = this.pieces[this.#piecesOf(mark)[0]];
    return piece ? 1 + lastIndexWhere(this.pages, (page) => !!(page.compareDocumentPosition(piece) & Node.DOCUMENT_POSITION_FOLLOWING)) : 0;
  }

  /** @param {Mark} mark */
  #piecesOf({ place }) {
    const first = Math.max(0, lastIndexWhere(this.starts, (start) => start <= place.start));
    const last = lastIndexWhere(this.starts, (start) => start < place.end);
    return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  }

  /**
   * Cuts a piece wherever a mark starts or ends, since marks may overlap.
   * @param {number} index
   * @param {Mark[]} marks
   */
  #markPiece(index, marks) {
    const start = this.starts[index];
    const characters = [...(this.pieces[index].textContent ?? "")]; // places count code points
    const end = start + characters.length;
    const edges = marks.flatMap(({ place }) => [place.start, place.end]).filter((edge) => start < edge && edge < end);
    const cuts = [...new Set([start, ...edges, end])].sort((a, b) => a - b);
    const nodes = cuts.slice(1).map((to, i) => {
      const text = characters.slice(cuts[i] - start, to - start).join("");
      const covering = marks.filter(({ place }) => place.start < to && cuts[i] < place.end);
      return covering.length === 0 ? text : Object.assign(drawMark(covering), { textContent: text });
    });
    this.pieces[index].replaceChildren(...nodes);
  }
}

/** @param {EventTarget | null} image */
function replaceBrokenPicture(image) {
  if (!(image instanceof HTMLImageElement)) return;
  image.replaceWith(Object.assign(document.createElement("p"), { className: "notice", textContent: "This picture cannot be shown." }));
}

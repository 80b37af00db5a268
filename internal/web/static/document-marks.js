// What the pages and the text of a document have in common: marks on the places of values.

/**
 * These are as in package evidence, with a label from the form.
 * @typedef {{start: number, end: number, boxes?: {page: number, box: number[]}[]}} Place
 * @typedef {{path: string, label: string, places?: Place[], hasMore?: boolean, isMisplaced?: boolean, isBoolean?: boolean}} Location
 */

/** @typedef {"quiet" | "alternative" | "current"} Emphasis */

/** @type {WeakMap<Element, Mark[]>} */
const drawn = new WeakMap();

/** One place of one value. */
export class Mark {
  /**
   * @param {Location} location
   * @param {number} index of the place
   * @param {Emphasis} emphasis
   */
  constructor({ path, places = [], isMisplaced }, index, emphasis) {
    this.path = path;
    this.index = index;
    this.place = places[index];
    this.emphasis = emphasis;
    this.isUncertain = places.length > 1 || !!isMisplaced;
  }

  /** @param {Element} element */
  isShownBy = (element) => marksOf(element).some(({ path, index }) => path === this.path && index === this.index);
}

/**
 * Returns an element for some marks that lie on each other. It has no label, which would read as part of the document.
 * @param {Mark[]} marks
 */
export function drawMark(marks) {
  const element = document.createElement("mark");
  const emphases = marks.map((mark) => mark.emphasis);
  element.className = emphases.includes("current") ? "current" : emphases.includes("alternative") ? "alternative" : "";
  element.classList.toggle("uncertain", (marks.find((mark) => mark.emphasis === "current") ?? marks[0]).isUncertain);
  drawn.set(element, marks);
  return element;
}

/** @param {Element} element */
export function marksOf(element) {
  return drawn.get(element) ?? [];
}

/** Draws again only those parts of a view whose marks have changed. */
export class Painter {
  /** @type {Map<number, string>} */
  #painted = new Map();

  /** @param {(part: number, marks: Mark[]) => void} draw */
  constructor(draw) {
    this.draw = draw;
  }

  /** @param {Map<number, Mark[]>} parts */
  paint(parts) {
    const before = this.#painted;
    this.#painted = new Map([...parts].map(([part, marks]) => [part, JSON.stringify(marks)]));
    for (const part of new Set([...before.keys(), ...parts.keys()])) {
      if (before.get(part) !== this.#painted.get(part)) this.draw(part, parts.get(part) ?? []);
    }
  }
}

/**
 * Lists each mark under every part that it touches.
 * @param {Mark[]} marks
 * @param {(mark: Mark) => Iterable<number>} partsOf
 */
export function groupBy(marks, partsOf) {
  /** @type {Map<number, Mark[]>} */
  const groups = new Map();
  for (const mark of marks) {
    for (const part of partsOf(mark)) {
      if (!groups.has(part)) groups.set(part, []);
      groups.get(part)?.push(mark);
    }
  }
  return groups;
}

/**
 * A binary search, in a list whose items pass a test up to some point. It returns -1 if none does.
 * @template T
 * @param {ArrayLike<T>} items
 * @param {(item: T) => boolean} test
 */
export function lastIndexWhere(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// While the page is busy, no form is sent. So a key or a click that was meant for one item never decides the next.

/** No one has read a page sooner than this, and a double click is over by then. */
export const unseenForMs = 400;

const root = document.documentElement;
let timer = 0;
/** An event from before this time may have waited in the browser's queue. */
let idleSince = 0;

/**
 * @param {"sending" | "arriving" | "leaving"} why
 * @param {number} [ms] how long; without it, until setIdle
 */
export function setBusy(why, ms) {
  clearTimeout(timer);
  root.dataset.busy = why;
  if (ms) timer = setTimeout(setIdle, ms);
}

export function setIdle() {
  clearTimeout(timer);
  delete root.dataset.busy;
  idleSince = performance.now();
}

/** @param {Event} event */
export function cameWhileBusy(event) {
  return "busy" in root.dataset || event.timeStamp < idleSince;
}

/** A form's button does nothing for a double click's second half, or for Enter that is held down. */
addEventListener(
  "click",
  (event) => {
    const button = event.target instanceof Element ? event.target.closest("button") : null;
    const posts = button?.type === "submit" && button.form?.getAttribute("method") === "post";
    if (posts && (event.detail > 1 || cameWhileBusy(event))) event.preventDefault();
  },
  true,
);
addEventListener(
  "keydown",
  (event) => {
    if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
  },
  true,
);

if (document.querySelector("main form[method=post]:not([data-signin])")) setBusy("arriving", unseenForMs);

// Only the document scrolls to the value that is to be judged, so that the rest of the page stays in view.
const pane = document.querySelector("[data-scroll]");
const marked = pane?.querySelector("rect, mark");
if (pane && marked) pane.scrollTop = marked.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 2;

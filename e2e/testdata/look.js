// Lists what is wrong with the look of the page, a line for each fault: text under 4.5:1, and things beside the window.
(() => {
  const faults = new Set();
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const describe = (element) => `<${[element.localName, ...element.classList].join(".")}> ${element.textContent.trim().slice(0, 40)}`;

  // Lays colours over each other as the browser does, whatever their notation.
  function luminance(layers) {
    for (const [colour, opacity] of [["white", 1], ...layers]) {
      Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => (v <= 10 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }

  function checkContrast(element, pseudo) {
    if (element.closest('[aria-disabled="true"]')) return; // it is dimmed to show that it does nothing
    const styles = pseudo ? [getComputedStyle(element, pseudo)] : [];
    for (let e = element; e; e = e.parentElement) styles.push(getComputedStyle(e));
    const { color } = styles[0];
    if (color === "rgba(0, 0, 0, 0)") return; // it only takes up room
    let opacity = 1;
    const behind = styles.reverse().map((style) => {
      if (style.animationName === "none") opacity *= style.opacity;
      return [style.backgroundColor, opacity];
    });
    if (opacity === 0) return;
    const [a, b] = [luminance(behind) + 0.05, luminance([...behind, [color, opacity]]) + 0.05];
    const ratio = Math.max(a / b, b / a);
    if (ratio < 4.5) faults.add(`a contrast of ${ratio.toFixed(2)}: ${describe(element)}${pseudo ?? ""}`);
  }

  const width = document.documentElement.clientWidth;
  function isInScroller(element) {
    const parent = element.parentElement;
    if (!parent) return false;
    const { overflowX, textOverflow } = getComputedStyle(parent);
    return ["auto", "scroll"].includes(overflowX) || textOverflow === "ellipsis" || parent.localName === "svg" || isInScroller(parent);
  }

  for (const element of document.body.querySelectorAll("*")) {
    if (!element.checkVisibility({ visibilityProperty: true }) || element.closest(".unseen")) continue;
    const hasText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    if (hasText || element.matches("input, textarea, select")) checkContrast(element);
    if (element.matches("[placeholder]")) checkContrast(element, "::placeholder");
    for (const pseudo of ["::before", "::after"]) {
      if (/^".+"/.test(getComputedStyle(element, pseudo).content)) checkContrast(element, pseudo);
    }
    const box = element.getBoundingClientRect();
    if (box.width > 0 && (box.left < -1 || box.right > width + 1) && !isInScroller(element)) faults.add(`beside the window: ${describe(element)}`);
  }
  if (document.documentElement.scrollWidth > width) faults.add("the page scrolls sideways");
  return [...faults].join("\n");
})()

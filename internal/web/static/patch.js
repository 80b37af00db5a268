// Brings part of a page up to date in place. Nodes that stay are never replaced or needlessly moved, so they keep their
// focus, their scroll position and what was typed in them.

/**
 * Tells a node from its siblings. A link is known by where it leads, so one that has the focus never comes to lead elsewhere.
 * @param {Node} node
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const identity = ["id", "href", "action", "name"].map((name) => node.getAttribute(name)).find(Boolean);
  return `${node.nodeName} ${identity ?? ""}`;
}

/** @param {Node} node */
function isSelected(node) {
  const selection = getSelection();
  return selection?.type === "Range" && selection.containsNode(node, true);
}

/** @param {Element} element */
function hasTyping(element) {
  return (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) && element.value !== element.defaultValue;
}

/**
 * Reports whether a person would lose something if a node went. It stays until she has left it.
 * @param {Node} node
 */
function isInUse(node) {
  if (node.contains(document.activeElement) || isSelected(node)) return true;
  return node instanceof Element && [node, ...node.querySelectorAll("input, textarea")].some(hasTyping);
}

/**
 * @param {Element} old
 * @param {Element} next
 */
function patchAttributes(old, next) {
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (value === old.getAttribute(name) || (name === "open" && old instanceof HTMLDetailsElement)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

/**
 * @param {Element} old
 * @param {Element} next
 */
function patchChildren(old, next) {
  /** @type {Map<string, ChildNode[]>} */
  const unmatched = new Map();
  for (const child of old.childNodes) unmatched.set(keyOf(child), [...(unmatched.get(keyOf(child)) ?? []), child]);
  const wanted = [...next.childNodes].map((child) => {
    const match = unmatched.get(keyOf(child))?.shift();
    if (match) patch(match, child);
    return match ?? child;
  });
  for (const child of [...unmatched.values()].flat()) {
    if (!isInUse(child)) child.remove();
  }

  // Moving an element resets its focus and scrolling. So one is moved only if it comes too early, and never if in use.
  /** @type {ChildNode | undefined} */
  let previous;
  for (const child of wanted) {
    const isOurs = child.parentNode === old;
    const comesEarly = previous && previous.compareDocumentPosition(child) & Node.DOCUMENT_POSITION_PRECEDING;
    const staysPut = isOurs && (isInUse(child) || (child instanceof Element && !comesEarly));
    const place = previous ? previous.nextSibling : old.firstChild;
    if (!staysPut && child !== place) old.insertBefore(child, place);
    previous = child;
  }
}

/**
 * Makes a node like its namesake in another document, from which it may take nodes.
 * @param {Node} old
 * @param {Node} next
 */
export function patch(old, next) {
  if (old.isEqualNode(next)) return;
  if (old instanceof Element && next instanceof Element) {
    if (hasTyping(old)) return;
    patchAttributes(old, next);
    patchChildren(old, next);
  } else if (!isSelected(old)) {
    old.nodeValue = next.nodeValue;
  }
}

// Changes a part of the page into what the server has drawn anew, without disturbing the person who is typing in it.

/**
 * Keeps each element whose id is in both trees, with its focus, cursor and history, and replaces the rest.
 * The text of a control that is kept is left alone.
 * @param {Element} old
 * @param {Element} next
 */
export function morph(old, next) {
  copyAttributes(old, next);
  if (old.matches("input, textarea, select")) return;

  const wanted = new Map([...next.children].map((child) => [child.id, child]));
  const kept = new Map([...old.children].filter((child) => canBecome(child, wanted.get(child.id))).map((child) => [child.id, child]));
  for (const child of [...old.childNodes]) {
    if (!(child instanceof Element && kept.has(child.id))) child.remove();
  }
  let cursor = old.firstChild;
  for (const child of [...next.childNodes]) {
    const twin = child instanceof Element ? kept.get(child.id) : undefined;
    if (twin && child instanceof Element && !twin.isEqualNode(child)) morph(twin, child);
    if (twin === cursor) cursor = cursor.nextSibling;
    else old.insertBefore(twin ?? child, cursor);
  }
}

/**
 * @param {Element} old
 * @param {Element | undefined} next
 */
function canBecome(old, next) {
  if (old.id === "" || old.tagName !== next?.tagName || old.getAttribute("name") !== next.getAttribute("name")) return false;
  if (old instanceof HTMLSelectElement && next instanceof HTMLSelectElement) return old.textContent === next.textContent && old.value === next.value;
  return true;
}

/**
 * @param {Element} old
 * @param {Element} next
 */
function copyAttributes(old, next) {
  /** What the visitor, or another script, has set. */
  const own = ["value", "open", "data-current"];
  for (const name of old.getAttributeNames()) {
    if (!own.includes(name) && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (!own.includes(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

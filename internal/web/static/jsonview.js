// The editor's second view: the record as JSON, in a text area that lies over its lines.

/**
 * Selects the value on a line of a record, so that typing replaces it. A line with none gets the cursor at its end.
 * @param {HTMLTextAreaElement} text
 * @param {number} number counts from 1
 */
export function selectValue(text, number) {
  const lines = text.value.split("\n").slice(0, number);
  const end = lines.join("\n").length;
  const [, value = "", comma = ""] = /^\s*"(?:[^"\\]|\\.)*":\s*([^\s[{].*?)(,?)$/.exec(lines.at(-1) ?? "") ?? [];
  text.focus();
  text.setSelectionRange(end - comma.length - value.length, end - comma.length);
}

/**
 * Gives the text area its height at once, before the server has marked the lines.
 * @param {HTMLTextAreaElement} text
 */
export function mirrorLines(text) {
  const lines = document.createDocumentFragment();
  for (const line of text.value.split("\n")) lines.append(Object.assign(document.createElement("div"), { textContent: line }));
  document.getElementById("lines")?.replaceChildren(lines);
}

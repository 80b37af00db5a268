// A date is typed as text, since a browser's date control would blank one that is not valid. This adds its calendar.

/**
 * @param {HTMLInputElement} input
 */
export function pickDate(input) {
  document.getElementById("calendar")?.remove();
  const picker = Object.assign(document.createElement("input"), { id: "calendar", type: "date", tabIndex: -1, ariaHidden: "true" });
  picker.value = input.value;
  picker.addEventListener("change", () => {
    input.value = picker.value;
    input.focus();
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });
  // Outside the editor, no check can take it away while it is open.
  document.body.append(picker);
  const { left, bottom } = input.getBoundingClientRect();
  Object.assign(picker.style, { left: `${left}px`, top: `${bottom}px` });
  picker.getBoundingClientRect(); // it must be laid out before it can open
  picker.showPicker();
}

// Refuses a file that is too large before it is sent, which would take long and then fail.

addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.dataset.maxBytes) return;
  const isTooLarge = (target.files?.[0]?.size ?? 0) > Number(target.dataset.maxBytes);
  target.setCustomValidity(isTooLarge ? "This file is too large. Delete the rows that you did not touch, or the column of text." : "");
  target.reportValidity();
});

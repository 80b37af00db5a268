// The queue of single values.

document.getElementById("correct")?.addEventListener("click", () => {
  const control = document.querySelector("#correction :is(input:not([type=hidden]), textarea, select)");
  if (control instanceof HTMLElement) control.focus();
  if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) control.select();
});

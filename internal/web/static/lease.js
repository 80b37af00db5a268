// Renews the lease on the open record for as long as the visitor is at work on it.

const renewEveryMs = 30_000;

const address = document.getElementById("lease-url")?.getAttribute("href");
let renewedAt = performance.now();

/** Renews the lease, and shows who else has the record, if it had lapsed. A failure can wait for the next try. */
async function renew() {
  if (!address) return;
  renewedAt = performance.now();
  const html = await fetch(address, { method: "POST" })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("lease");
  const shown = document.getElementById("lease");
  if (fresh && shown && !fresh.isEqualNode(shown)) shown.replaceChildren(...fresh.childNodes);
}

function onActivity() {
  if (performance.now() - renewedAt > renewEveryMs) renew();
}

for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) addEventListener(type, onActivity, { capture: true, passive: true });
// A computer that was asleep has not counted the time.
addEventListener("focus", renew);

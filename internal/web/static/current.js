// Keeps a page from showing a state that has passed.

const lookEveryMs = 3000;

// The address of a post's outcome is good once, so the one without it goes into the history.
const here = new URL(location.href);
if (here.searchParams.has("once")) {
  here.searchParams.delete("once");
  history.replaceState(null, "", here);
}

// A browser may keep a page in memory for Back.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
});

// After signing out in one tab, the others show no documents either.
const signOuts = new BroadcastChannel("signed out");
signOuts.addEventListener("message", () => location.reload());
document.getElementById("signout")?.addEventListener("taken", () => signOuts.postMessage(null));

/**
 * Reloads the page once the server no longer answers with the element that stands in for its content.
 * @param {Element} standIn
 */
async function reloadWhenOver(standIn) {
  const html = await fetch(location.href)
    .then((response) => response.text())
    .catch(() => "");
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (fresh.querySelector(".bar") && !fresh.getElementById(standIn.id)) location.reload();
  else setTimeout(reloadWhenOver, lookEveryMs, standIn);
}

const standIn = document.querySelector("[data-until-over]");
if (standIn) setTimeout(reloadWhenOver, lookEveryMs, standIn);

// One post to this server, and its answer.

const patienceMs = 30_000;
const patienceForFileMs = 300_000;

/**
 * Where to go or, as trouble.go words it, what went wrong.
 * @typedef {object} Answer
 * @property {string} [to]
 * @property {boolean} [taken] false if the form is to be shown again
 * @property {number} [status]
 * @property {string} [title]
 * @property {string} [advice]
 * @property {string} [detail]
 * @property {boolean} [unsaved] whether nothing has changed for certain
 * @property {boolean} [passes] whether the same post can succeed later
 */

/** The name that this page was shown to. */
export const reviewer = document.getElementById("reviewer")?.textContent ?? "";

/**
 * @param {string} action
 * @param {FormData} fields
 * @returns {Promise<Answer>}
 */
export async function post(action, fields) {
  const hasFile = [...fields.values()].some((value) => value instanceof File);
  const body = hasFile ? fields : new URLSearchParams([...fields].map(([name, value]) => [name, String(value)]));
  const headers = { "Winnow-Page": location.pathname + location.search, "Winnow-Name": encodeURIComponent(reviewer) };
  const signal = AbortSignal.timeout(hasFile ? patienceForFileMs : patienceMs);
  let detail = "";
  try {
    const response = await fetch(action, { method: "POST", body, headers, signal });
    detail = `The answer had the status ${response.status}.`; // one that is not JSON is a proxy's
    return { ...(await response.json()), status: response.status };
  } catch {
    const title = signal.aborted ? "Winnow did not answer in time" : "Winnow cannot be reached";
    return { title, advice: "Check your connection, and try again. Nothing is saved twice.", detail, passes: true };
  }
}

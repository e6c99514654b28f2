// The edit token, the queue of edits, and the status message.

import { CONNECTION_ERROR_HTML, readFragment } from "./fragments.js";

const TOKEN_KEY = "edit-token";
const STATUS_TIMEOUT_MILLISECONDS = 6000;

let queueTail = Promise.resolve();
let statusTimer;

function sendRequest(url, body) {
  const headers = { "X-Edit-Token": localStorage.getItem(TOKEN_KEY) ?? "" };
  // A form's edit must complete even if the user follows a link. Only a small body can be kept alive.
  return fetch(url, { method: "POST", headers, body, keepalive: body instanceof URLSearchParams });
}

/** Move the token of the start-up link from the address to storage, and lock the page if it is invalid. */
export async function initializeToken() {
  const token = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (token) {
    localStorage.setItem(TOKEN_KEY, token);
    history.replaceState(history.state, "", location.pathname + location.search);
  }
  const response = await sendRequest(document.body.dataset.tokenCheckUrl);
  document.body.classList.toggle("locked", !response.ok);
}

export function showStatus(html, isPersistent = false) {
  const status = document.getElementById("edit-status");
  status.innerHTML = html;
  clearTimeout(statusTimer);
  if (!isPersistent) statusTimer = setTimeout(() => status.replaceChildren(), STATUS_TIMEOUT_MILLISECONDS);
}

/** Run `task` after the earlier ones, so that edits apply in the order in which they were made. */
export function enqueueTask(task) {
  const result = queueTail.then(task).catch(reportError);
  queueTail = result;
  document.body.classList.add("saving");
  return result.finally(() => document.body.classList.toggle("saving", queueTail !== result));
}

/** Return whether the server applied the edit, and its message as markup. */
export async function sendEdit(url, body) {
  try {
    const response = await sendRequest(url, body);
    return { isApplied: response.ok, html: await readFragment(response) };
  } catch {
    return { isApplied: false, html: CONNECTION_ERROR_HTML };
  }
}

// All markup comes from the server, whose templates escape corpus text.

export const CONNECTION_ERROR_HTML =
  '<p class="notice" role="alert">Cannot connect to the explorer. Restart it, and reload this page.</p>';

// Only the response to an element's latest request is rendered, since responses can arrive out of order.
const latestRequestIds = new WeakMap();

/** Return the markup of a fragment, or the content of a whole page such as an error page. */
export async function readFragment(response) {
  const html = await response.text();
  if (!html.startsWith("<!doctype")) return html;
  return new DOMParser().parseFromString(html, "text/html").querySelector("main").innerHTML;
}

export async function fetchFragment(url) {
  try {
    return await readFragment(await fetch(url));
  } catch {
    return CONNECTION_ERROR_HTML;
  }
}

export async function loadFragment(element, url) {
  const requestId = Symbol();
  latestRequestIds.set(element, requestId);
  element.ariaBusy = "true";
  const html = await fetchFragment(url);
  if (latestRequestIds.get(element) !== requestId) return;
  element.innerHTML = html;
  element.ariaBusy = null;
}

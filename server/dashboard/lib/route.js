/* Addresses. All of a page's state is in its address, "#/PAGE[/ITEM][?QUERY]", so any view can be shared. */

/**
 * Null and undefined are left out. "" is kept: as a filter, it selects the results that lack the field.
 * @typedef {Record<string, string | number | boolean | null | undefined>} Query
 */

/**
 * @typedef {object} View
 * @property {string} item
 * @property {Record<string, string>} query
 * @property {AbortSignal} signal  Aborts when the user leaves, which ends the page's requests and timers.
 */

/**
 * @typedef {object} Page
 * @property {string} name
 * @property {string} title
 * @property {(view: View) => Promise<HTMLElement>} render  What it throws is shown in place of the page.
 */

/**
 * "?a=1&b=2", or "" when there is nothing to ask.
 * @param {Query} query
 */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

/**
 * @param {string} page
 * @param {Query} query
 */
export function pageUrl(page, query = {}) {
  return `#/${page}${queryString(query)}`;
}

/**
 * @param {string} page
 * @param {string} item
 */
export function itemUrl(page, item) {
  return `#/${page}/${encodeURIComponent(item)}`;
}

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function currentRoute() {
  const [, name, item, query] = /^#?\/?([^/?]*)\/?([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { name, item: decode(item), query: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} url */
export function go(url) {
  if (url === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = url;
}

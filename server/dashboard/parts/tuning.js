/* What the pages of sweeps and comparisons share. */
import { request, saveFile } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { itemUrl } from "../lib/route.js";
import { card, failure, table } from "./basics.js";

const MOST_ROWS = 200;

/**
 * An entry of an imported cache has no candidate to link to.
 * @param {string | undefined} id
 * @param {string} text
 */
export function candidateLink(id, text) {
  return id ? el("a", { href: itemUrl("candidates", id) }, text) : text;
}

/**
 * A card of one table, or nothing when it has no rows.
 * @template Row
 * @param {{title: string, note?: string | (string | Node)[]}} heading
 * @param {{title: string, cell: (row: Row) => import("../lib/dom.js").Content, class?: string}[]} layout
 * @param {Row[]} rows
 */
export function tableCard({ title, note }, layout, rows) {
  const cut = rows.length > MOST_ROWS && `The first ${MOST_ROWS} of ${count(rows.length)}`;
  return rows.length > 0 && card({ title, note: [cut, note], flush: true }, table(layout, rows.slice(0, MOST_ROWS)));
}

/**
 * Saves a route's answer as a file. A plain link could not carry the token.
 * @param {{text: string, file: string, class?: string}} button
 * @param {string} path
 * @param {import("../lib/route.js").Query} query
 */
export function downloadButton(button, path, query) {
  const element = el("button", { type: "button", class: button.class }, button.text);
  element.addEventListener("click", () => request(path, { query })
    .then(async (response) => saveFile(button.file, await response.blob()))
    .catch((error) => element.after(failure(error))));
  return element;
}

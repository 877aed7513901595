/* What the pages of sweeps and comparisons share. */
import { request, saveFile } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { itemUrl } from "../lib/route.js";
import { failure } from "./basics.js";

/**
 * An entry of an imported cache has no candidate to link to.
 * @param {string | undefined} id
 * @param {string} text
 */
export function candidateLink(id, text) {
  return id ? el("a", { href: itemUrl("candidates", id) }, text) : text;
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

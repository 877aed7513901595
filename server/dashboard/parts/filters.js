/* Controls that change one filter in the address. */
import { el } from "../lib/dom.js";
import { UNNAMED } from "../lib/results.js";
import { go } from "../lib/route.js";

/**
 * @typedef {object} Filtering
 * @property {Record<string, string>} filters
 * @property {(changes: import("../lib/route.js").Query) => string} urlWith  Null removes a filter.
 */

/**
 * @param {string} name
 * @param {string} label
 * @param {string[]} values  "" selects the results that lack the field.
 * @param {Filtering} filtering
 * @param {string} unchosen  The words for no choice.
 */
export function filterMenu(name, label, values, { filters, urlWith }, unchosen = "All") {
  const current = filters[name] ?? null;
  const choices = [...new Set([null, ...values, current])];
  const menu = el("select", { id: `filter-${name}` },
    choices.map((value) => el("option", {}, value === null ? unchosen : value || UNNAMED)));
  menu.selectedIndex = choices.indexOf(current);
  menu.addEventListener("change", () => go(urlWith({ [name]: choices[menu.selectedIndex] })));
  return el("label", { class: "field" }, label, menu);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {import("../lib/dom.js").Attributes} attributes
 * @param {Filtering} filtering
 */
export function filterField(name, label, attributes, { filters, urlWith }) {
  const field = el("input", { id: `filter-${name}`, value: filters[name], ...attributes });
  field.addEventListener("change", () => {
    if (field.reportValidity()) go(urlWith({ [name]: field.value.trim() || null }));
  });
  return el("label", { class: "field" }, label, field);
}

/**
 * The filters that have no control on the page, each removed by a click.
 * @param {string[]} controlled
 * @param {Filtering} filtering
 */
export function filterChips(controlled, { filters, urlWith }) {
  const chips = Object.entries(filters)
    .filter(([name]) => !controlled.includes(name))
    .map(([name, value]) =>
      el("a", { class: "chip", "data-tone": "accent", title: "Remove this filter", href: urlWith({ [name]: null }) },
        `${name.replaceAll("_", " ")}: ${value || UNNAMED}`));
  return el("div", { class: "row" }, chips);
}

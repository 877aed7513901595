/* The pieces that every page is made of. */
import { el } from "../lib/dom.js";
import { count, NOTHING } from "../lib/format.js";

/** @typedef {import("../lib/dom.js").Content} Content */

const MOST_ROWS = 200;

/**
 * A page: its heading, with a line under it and controls beside it, then its sections.
 * @param {{title: Content, subtitle?: Content, actions?: Content}} heading
 * @param {...Content} sections
 */
export function page({ title, subtitle, actions }, ...sections) {
  return el("div", { class: "stack" },
    el("header", { class: "page-heading" },
      el("div", {}, el("h1", {}, title), subtitle ? el("p", { class: "muted" }, subtitle) : null),
      el("div", { class: "row" }, actions)),
    ...sections);
}

/**
 * @param {{title: string, note?: Content, flush?: boolean}} heading  A flush card's body reaches its edges.
 * @param {...Content} body
 */
export function card({ title, note, flush }, ...body) {
  return el("section", { class: flush ? "card flush" : "card", "aria-label": title },
    el("header", {}, el("h2", {}, title), el("div", { class: "row note" }, note)),
    ...body);
}

/**
 * Side by side, and stacked on a narrow screen.
 * @param {"even" | "wide-first"} shape
 * @param {...Content} cards
 */
export function columns(shape, ...cards) {
  return el("div", { class: `columns ${shape}` }, ...cards);
}

/**
 * One large figure.
 * @param {{label: string, value: Content, detail?: Content, href?: string}} tile
 */
export function stat({ label, value, detail, href }) {
  return el(href ? "a" : "div", { class: "stat", href },
    el("span", { class: "label" }, label), el("strong", {}, value), el("span", { class: "muted" }, detail));
}

/**
 * @param {string} text
 * @param {string} tone  A tier, a severity or a status, each of which has a colour in theme.css.
 */
export function badge(text, tone = text) {
  return el("span", { class: "badge", "data-tone": tone }, text);
}

/**
 * A bar that is `fraction` full.
 * @param {number | null | undefined} fraction
 * @param {string} tone
 */
export function meter(fraction, tone = "accent") {
  return el("span", { class: "meter", "data-tone": tone, "--fraction": fraction || 0, "aria-hidden": true });
}

/**
 * Names and values. Rows without a value are left out.
 * @param {[string, Content][]} rows
 */
export function facts(rows) {
  const known = rows.filter(([, value]) => value === 0 || (value && value !== NOTHING));
  return el("dl", { class: "facts" }, known.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

/**
 * @template Row
 * @param {{title: string, cell: (row: Row) => Content, class?: string}[]} layout
 *   A column's class may be "number", "mono", "clip" (cut short) or "optional" (hidden on a narrow screen).
 * @param {Row[]} rows
 */
export function table(layout, rows) {
  const head = layout.map((column) => el("th", { scope: "col", class: column.class }, column.title));
  const body = rows.map((row) =>
    el("tr", {}, layout.map((column) => el("td", { class: column.class }, column.cell(row) ?? NOTHING))));
  return el("div", { class: "scroll" },
    el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body)));
}

/**
 * A card of one table, or nothing when it has no rows.
 * @template Row
 * @param {{title: string, note?: string | (string | Node)[]}} heading
 * @param {{title: string, cell: (row: Row) => Content, class?: string}[]} layout
 * @param {Row[]} rows
 */
export function tableCard({ title, note }, layout, rows) {
  const cut = rows.length > MOST_ROWS && `The first ${MOST_ROWS} of ${count(rows.length)}`;
  const heading = { title, note: [cut, cut && note && " · ", note], flush: true };
  return rows.length > 0 && card(heading, table(layout, rows.slice(0, MOST_ROWS)));
}

/**
 * A choice among a few links.
 * @param {string} label
 * @param {{text: string, href: string, isCurrent: boolean}[]} choices
 */
export function segments(label, choices) {
  const links = choices.map(({ text, href, isCurrent }, index) =>
    el("a", { href, id: `${label}-${index}`, "aria-current": isCurrent }, text));
  return el("nav", { class: "segments", "aria-label": label }, links);
}

/**
 * Text exactly as it was given.
 * @param {string} text
 */
export function plainText(text) {
  return el("pre", { class: "plain wrapped", tabindex: 0 }, text);
}

/**
 * A section that is drawn when it is first opened.
 * @param {string} summary
 * @param {() => Content} draw
 */
export function disclosure(summary, draw) {
  const details = el("details", {}, el("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(el("div", {}, draw())), { once: true });
  return details;
}

/** @param {...Content} text */
export function empty(...text) {
  return el("p", { class: "empty" }, ...text);
}

/** @param {Error} error */
export function failure(error) {
  return el("p", { class: "notice", role: "alert", "data-tone": "error" }, error.message);
}

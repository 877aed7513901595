/* Source code: with findings on their lines, or as a diff. */
import { diffLines } from "../lib/diff.js";
import { el } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { highlightLines } from "../lib/highlight.js";
import { badge, empty } from "./basics.js";

/** @typedef {import("../lib/highlight.js").Piece} Piece */

const LINES_AT_ONCE = 1500;
const DIFF_CONTEXT_LINES = 3;
const DIFF_SIGNS = { same: "", removed: "−", added: "+" };

/**
 * @param {Piece[]} pieces
 * @param {string | number} gutter  Drawn by CSS, so that copying the code leaves it behind.
 * @param {import("../lib/dom.js").Attributes} attributes
 */
function codeLine(pieces, gutter, attributes) {
  const text = pieces.map((piece) => (piece.kind ? el("span", { class: piece.kind }, piece.text) : piece.text));
  return el("div", { class: "line", "data-gutter": gutter, ...attributes }, el("code", {}, text));
}

/**
 * Draws a long listing a part at a time.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row, index: number) => HTMLElement[]} draw
 */
function listing(rows, draw) {
  const lines = el("div", { class: "lines" });
  const more = el("button", { type: "button", class: "more", onclick: showMore });
  let shown = 0;
  function showMore() {
    lines.append(...rows.slice(shown, shown + LINES_AT_ONCE).flatMap((row, index) => draw(row, shown + index)));
    shown += LINES_AT_ONCE;
    more.textContent = `Show more of the remaining ${count(rows.length - shown)} lines`;
    more.hidden = shown >= rows.length;
  }
  showMore();
  return el("div", { class: "code", tabindex: 0 }, lines, more);
}

/** @param {Finding} finding */
function annotation(finding) {
  return el("div", { class: "annotation", "data-tone": finding.severity },
    badge(finding.code, finding.severity), " ", finding.message);
}

/**
 * @param {string} source
 * @param {Finding[]} findings
 */
export function sourceView(source, findings = []) {
  return listing(highlightLines(source), (pieces, index) => {
    const here = findings.filter((finding) => finding.line === index + 1);
    const line = codeLine(pieces, index + 1, { "data-line": index + 1, "data-tone": here[0]?.severity });
    return [line, ...here.map(annotation)];
  });
}

/**
 * Scrolls to a line of the source on the page.
 * @param {number} line
 */
export function revealLine(line) {
  document.querySelector(`.line[data-line="${line}"]`)?.scrollIntoView({ block: "center" });
}

/**
 * The changed lines, each with a few around it.
 * @param {string} oldSource
 * @param {string} newSource
 */
export function diffView(oldSource, newSource) {
  const [before, after] = [oldSource, newSource].map(highlightLines);
  const texts = (/** @type {Piece[][]} */ lines) => lines.map((line) => line.map(({ text }) => text).join(""));
  const lines = diffLines(texts(before), texts(after));
  const isNearChange = lines.map((_, at) =>
    lines.slice(Math.max(at - DIFF_CONTEXT_LINES, 0), at + DIFF_CONTEXT_LINES + 1)
      .some(({ change }) => change !== "same"));
  if (!isNearChange.includes(true)) return empty("The source did not change.");

  const shown = lines
    .map((line, at) => ({ ...line, followsGap: at > 0 && !isNearChange[at - 1] }))
    .filter((_, at) => isNearChange[at]);
  return listing(shown, ({ change, index, followsGap }) => {
    const pieces = (change === "removed" ? before : after)[index];
    const line = codeLine(pieces, `${DIFF_SIGNS[change]} ${index + 1}`, { "data-change": change });
    return followsGap ? [codeLine([], "⋯", { "data-change": "gap" }), line] : [line];
  });
}

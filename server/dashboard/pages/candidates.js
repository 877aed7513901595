/* The list of candidates. Its address holds the filters of GET /v1/candidates, under the same names. */
import { requestJson } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { count, duration, moment, score, words } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { candidatesUrl, fetchLabels, fetchStats, isWaiting, resultName, TIERS } from "../lib/results.js";
import { itemUrl } from "../lib/route.js";
import { empty, page, segments, table } from "../parts/basics.js";
import { downloadControls } from "../parts/download.js";
import { filterChips, filterField, filterMenu } from "../parts/filters.js";
import { tierBadge } from "../parts/verdict.js";
import { renderCandidate } from "./candidate.js";

/** @typedef {import("../parts/filters.js").Filtering} Filtering */

const PAGE_SIZE = 50;
const REFRESH_MS = 2000;

/** @type {Map<string, string | undefined>} The server pages only forwards, so the way back is kept here. */
const previousCursors = new Map();

/** @param {Result} result */
function mainFinding({ findings = [], unverified_reason, tier, correct }) {
  const serious = findings.filter(({ severity }) => severity !== "info");
  const first = serious.find(({ severity }) => severity === "error") ?? serious[0];
  if (tier === "repair" && correct)
    return el("span", { class: "dot", "data-tone": "passed" }, `right, ${first?.code ?? "short of gold"}`);
  if (!first) return unverified_reason;
  const others = serious.length > 1 && el("span", { class: "muted" }, ` +${serious.length - 1}`);
  return el("span", { class: "dot", "data-tone": first.severity, title: first.message }, first.code, others);
}

/** @param {Result[]} results */
function resultsTable(results) {
  if (results.length === 0) return empty("No candidate matches. ", el("a", { href: candidatesUrl({}) }, "Show all"));
  const name = (/** @type {Result} */ result) => [
    el("a", { href: itemUrl("candidates", result.id) }, resultName(result)),
    result.round > 0 && el("span", { class: "note" }, ` round ${result.round}`),
  ];
  return table([
    { title: "Tier", cell: tierBadge },
    { title: "Candidate", class: "clip", cell: name },
    { title: "Problem", class: "clip", cell: (result) => result.problem ?? result.task },
    { title: "Model", class: "clip optional", cell: (result) => result.model },
    { title: "Finding", class: "mono optional", cell: mainFinding },
    { title: "Score", class: "number optional", cell: (result) => score(result.scores?.total) },
    { title: "Reward", class: "number optional", cell: (result) => score(result.reward) },
    { title: "Median", class: "number optional", cell: (result) => duration(result.benchmark?.median_ms) },
    { title: "Received", class: "number muted optional", cell: (result) => moment(result.created_at) },
  ], results);
}

/**
 * @param {Tally} tally  Of the other filters.
 * @param {Filtering} filtering
 */
function tierChoice(tally, { filters, urlWith }) {
  /** @type {{text: string, tier?: string, repaired?: string}[]} */
  const choices = [
    { text: `All ${count(tally.total)}` },
    ...TIERS.map((tier) => ({ text: `${words(tier)} ${count(tally.tiers[tier])}`, tier })),
    { text: `Repaired ${count(tally.repaired)}`, repaired: "true" },
  ];
  return segments("Tier", choices.map(({ text, tier, repaired }) => ({
    text, href: urlWith({ tier, repaired }), isCurrent: tier === filters.tier && repaired === filters.repaired,
  })));
}

/**
 * @param {Filtering} filtering
 * @param {AbortSignal} signal
 */
async function drawFilters(filtering, signal) {
  const [within, all, labels] = await Promise.all([
    fetchStats(null, { ...filtering.filters, tier: null, repaired: null }, { signal }),
    fetchStats(null, {}, { signal }),
    fetchLabels({ signal }),
  ]);
  const controlled = ["tier", "problem", "model", "run", "finding", "record_id", "min_score"];
  if (filtering.filters.repaired === "true") controlled.push("repaired");
  return [
    el("div", { class: "row" }, tierChoice(within.overall, filtering), filterChips(controlled, filtering)),
    el("div", { class: "row fields" },
      filterMenu("problem", "Problem", labels.problem, filtering),
      filterMenu("model", "Model", labels.model, filtering),
      filterMenu("run", "Run", labels.run, filtering),
      filterMenu("finding", "Finding", all.overall.findings.map(({ code }) => code).sort(), filtering),
      filterField("min_score", "Least score", { type: "number", min: 0, max: 1, step: "any" }, filtering),
      filterField("record_id", "Record id", { type: "search" }, filtering)),
  ];
}

/**
 * @param {string | undefined} cursor
 * @param {string | null} next
 * @param {Filtering} filtering
 */
function pager(cursor, next, { urlWith }) {
  if (next) previousCursors.set(next, cursor);
  const back = cursor && el("a", { class: "button", href: urlWith({ cursor: previousCursors.get(cursor) }) },
    previousCursors.has(cursor) ? "Previous page" : "First page");
  const forward = next && el("a", { class: "button", href: urlWith({ cursor: next }) }, "Next page");
  return el("nav", { class: "row", "aria-label": "Paging" }, back, forward);
}

/** @param {import("../lib/route.js").View} view */
async function renderList({ query: { cursor, order, ...filters }, signal }) {
  /** @type {Filtering} */
  const filtering = { filters, urlWith: (changes) => candidatesUrl({ ...filters, order, ...changes }) };
  const query = { ...filters, cursor, order, limit: PAGE_SIZE, total: true };
  const subtitle = el("span");
  const list = el("div", { class: "stack" });
  let hasWaiting = false;

  /** @param {import("../lib/api.js").Call} call */
  async function drawList(call) {
    const { items, next, total } = await requestJson("v1/candidates", { ...call, query });
    hasWaiting = items.some(isWaiting);
    fill(subtitle, `${count(total)} ${total === 1 ? "matches" : "match"}, ${order ?? "newest"} first`);
    fill(list, el("section", { class: "card flush" }, resultsTable(items)), pager(cursor, next, filtering));
  }

  const [controls] = await Promise.all([drawFilters(filtering, signal), drawList({ signal })]);
  poll(REFRESH_MS, async () => {
    if (hasWaiting && !list.querySelector(":focus-visible")) await drawList({ signal, inBackground: true });
  }, signal);
  return page({ title: "Candidates", subtitle, actions: downloadControls(filters) }, controls, list);
}

/** @type {import("../lib/route.js").Page} */
export const candidatesPage = {
  name: "candidates",
  title: "Candidates",
  render: (view) => (view.item ? renderCandidate(view) : renderList(view)),
};

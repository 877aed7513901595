/* The figures of a set of results. Each links to the candidates behind it, within the filters given. */
import { el } from "../lib/dom.js";
import { count, interval, percent, words } from "../lib/format.js";
import { candidatesUrl, fetchStats, STAGES, TIERS, UNNAMED, valuesOf } from "../lib/results.js";
import { card, empty, meter, stat } from "./basics.js";

/** @typedef {import("../lib/route.js").Query} Query */
/** @typedef {import("../lib/dom.js").Content} Content */

const MOST_FINDINGS = 5;
const MOST_MODELS = 30;
const MOST_PROBLEMS = 40;

/**
 * @param {number} amount
 * @param {string} noun
 * @param {Query} filters
 */
function countLink(amount, noun, filters) {
  return amount > 0 && [el("a", { class: "muted", href: candidatesUrl(filters) }, `${count(amount)} ${noun}`), " · "];
}

/** @param {{label: Content, filters: Query, value: Content, fraction: number, tone: string}} bar */
function linkedBar({ label, filters, value, fraction, tone }) {
  return el("div", { class: "bar" },
    el("a", { href: candidatesUrl(filters) }, label), el("span", {}, value), meter(fraction, tone));
}

/**
 * @param {Tally} tally
 * @param {Query} filters
 */
export function headline(tally, filters) {
  const href = (/** @type {Query} */ more) => candidatesUrl({ ...filters, ...more });
  const bounds = interval(tally.pass_rate_interval, percent);
  const waiting = tally.pending > 0 ? `${count(tally.pending)} still waiting` : "None waiting";
  const provisional = tally.provisional > 0
    ? `; ${count(tally.provisional_correct)} of ${count(tally.provisional)} right at reduced sizes`
    : "";
  return el("div", { class: "stats" },
    stat({ label: "Candidates", value: count(tally.total), detail: waiting, href: href({}) }),
    stat({
      label: "Pass rate", value: percent(tally.pass_rate), href: href({ correct: true }),
      detail: bounds ? `95% interval: ${bounds}` : "Nothing decided",
    }),
    stat({
      label: "Decided", value: percent(tally.decided_share), href: href({ tier: "unverified" }),
      detail: `${count(tally.tiers.unverified)} unverified${provisional}`,
    }),
    stat({
      label: "Gold", value: count(tally.tiers.gold), href: href({ tier: "gold" }),
      detail: `${percent(tally.gold_rate)} of decided`,
    }),
    stat({
      label: "Repaired", value: count(tally.repaired), href: href({ repaired: true }), detail: "Passed after mending",
    }),
    stat({
      label: "Service errors", value: count(tally.errors), href: href({ status: "error" }),
      detail: "Not held against models",
    }));
}

/**
 * @param {Tally} tally
 * @param {Query} filters
 */
export function funnelCard(tally, filters) {
  const bars = Object.entries(STAGES).map(([stage, label]) => {
    const { passed = 0, failed = 0, unverified = 0 } = tally.stages[stage] ?? {};
    const having = (/** @type {string} */ status) => ({ ...filters, stage, stage_status: status });
    const value = passed + failed + unverified === 0
      ? el("span", { class: "muted" }, "Not run")
      : [
        el("span", { class: "muted" },
          countLink(unverified, "unverified", having("unverified")), countLink(failed, "failed", having("failed"))),
        el("a", { href: candidatesUrl(having("passed")) }, `${count(passed)} passed`),
      ];
    return linkedBar({ label, filters: having("passed"), value, fraction: passed / tally.done, tone: "passed" });
  });
  return card({ title: "Stages", note: `Of ${count(tally.done)} results` }, el("div", { class: "stack" }, bars));
}

/**
 * @param {Tally} tally
 * @param {Query} filters
 */
export function tiersCard(tally, filters) {
  const bars = TIERS.map((tier) => {
    const fraction = tally.tiers[tier] / tally.done;
    const value = [el("span", { class: "muted" }, `${percent(fraction)} · `), count(tally.tiers[tier])];
    return linkedBar({ label: words(tier), filters: { ...filters, tier }, value, fraction, tone: tier });
  });
  const reasons = Object.entries(tally.unverified_reasons).filter(([, amount]) => amount > 0).map(([reason, amount]) =>
    el("a", { class: "muted", href: candidatesUrl({ ...filters, unverified_reason: reason }) },
      `${words(reason)}: ${count(amount)}`));
  return card({ title: "Tiers" }, el("div", { class: "stack" }, bars, el("div", { class: "row note apart" }, reasons)));
}

/**
 * @param {Tally} tally
 * @param {Query} filters
 */
export function findingsCard({ findings }, filters) {
  const bars = findings.slice(0, MOST_FINDINGS).map(({ code, count: amount }) => linkedBar({
    label: el("code", {}, code), filters: { ...filters, finding: code }, value: count(amount),
    fraction: amount / findings[0].count, tone: "accent",
  }));
  return card({ title: "Commonest findings", note: "Errors and warnings" },
    bars.length > 0 ? el("div", { class: "stack" }, bars) : empty("Nothing was found."));
}

/**
 * The overall figures, with the groups of heatMapCard.
 * @param {Query} filters
 * @param {import("../lib/api.js").Call} call
 */
export function fetchHeatMap(filters, call) {
  return fetchStats("model,problem", { ...filters, limit: `${MOST_MODELS},${MOST_PROBLEMS}` }, call);
}

/**
 * @param {Group | undefined} group
 * @param {Query} filters
 */
function heatCell(group, filters) {
  if (!group) return el("td", {}, el("span", { "aria-label": "No results" }, "·"));
  const { correct, decided, done, pass_rate } = group;
  const attributes = {
    href: candidatesUrl(filters),
    title: `${count(correct)} correct of ${count(decided)} decided, and ${count(done - decided)} unverified`,
    class: decided === 0 && "undecided",
    "--fraction": pass_rate ?? 0,
  };
  const counts = `${count(correct)} of ${count(decided)}${done > decided ? ` +${count(done - decided)}` : ""}`;
  return el("td", {}, el("a", attributes, percent(pass_rate), el("small", {}, counts)));
}

/**
 * @param {Stats} stats
 * @param {Query} filters
 */
export function heatMapCard({ groups, limited }, filters) {
  const [models, problems] = [valuesOf(groups, "model"), valuesOf(groups, "problem")];
  const cells = new Map(groups.map((group) => [JSON.stringify([group.model ?? "", group.problem ?? ""]), group]));
  const heading = (/** @type {"model" | "problem"} */ key, /** @type {string} */ name) =>
    el("th", { scope: key === "problem" ? "col" : "row", class: "clip", title: name },
      el("a", { href: candidatesUrl({ ...filters, [key]: name }) }, name || UNNAMED));

  const head = el("tr", {}, el("td"), problems.map((problem) => heading("problem", problem)));
  const rows = models.map((model) =>
    el("tr", {}, heading("model", model), problems.map((problem) =>
      heatCell(cells.get(JSON.stringify([model, problem])), { ...filters, model, problem }))));
  const cuts = Object.entries(limited).map(([key, { values }]) => `${count(values)} ${key}s`).join(" and ");
  const note = `Correct of decided, + unverified${cuts && `. The busiest of ${cuts}`}`;
  return card({ title: "Models and problems", note },
    el("div", { class: "scroll" },
      el("table", { class: "heat-map" }, el("thead", {}, head), el("tbody", {}, rows))));
}

/* Models, or the values of another key, in order of merit; and the fast_p curves of the best. */
import { el } from "../lib/dom.js";
import { count, interval, percent, score, words } from "../lib/format.js";
import { candidatesUrl, fetchStats, keyOf, UNNAMED } from "../lib/results.js";
import { card, empty, tableCard } from "./basics.js";
import { chart, SERIES_TONES } from "./chart.js";

/** @typedef {import("../lib/route.js").Query} Query */

const SPEED_UPS = ["0", "0.5", "0.8", "1", "1.5", "2", "3", "5"];
const MOST_RANKED = 2000;

/**
 * @typedef {object} Merit
 * @property {string} name  As the address has it.
 * @property {string} title
 * @property {(group: Group) => [Measure, Interval]} of
 * @property {(value: Measure) => string} format
 */

/**
 * @typedef {object} Ranking
 * @property {string} by
 * @property {Merit[]} merits
 * @property {Merit} sortedBy
 * @property {Group[]} groups  The best first.
 * @property {Stats} stats
 */

/**
 * @param {string} k
 * @returns {Merit[]}
 */
function meritsFor(k) {
  /** @type {(name: string, samples: string) => Merit} */
  const passAt = (name, samples) => ({
    name, title: `pass@${samples}`, format: percent,
    of: (group) => [group.pass_at_k[samples], group.pass_at_k_intervals[samples]],
  });
  return [
    passAt("pass_at_1", "1"),
    ...(k === "1" ? [] : [passAt("pass_at_k", k)]),
    { name: "fast_1", title: "fast_1", format: percent, of: (group) => [group.fast_p[1], group.fast_p_intervals[1]] },
    { name: "reward", title: "Reward", format: score, of: (group) => [group.mean_reward, group.mean_reward_interval] },
  ];
}

/**
 * @param {{by: string, k: string, sort?: string}} choice
 * @param {Query} filters
 * @param {import("../lib/api.js").Call} call
 * @returns {Promise<Ranking>}
 */
export async function fetchRanking({ by, k, sort }, filters, call) {
  const stats = await fetchStats(by, { ...filters, k: `1,${k}`, p: SPEED_UPS.join(), limit: MOST_RANKED }, call);
  const merits = meritsFor(k);
  const sortedBy = merits.find(({ name }) => name === sort) ?? merits[0];
  const merit = (/** @type {Group} */ group) => sortedBy.of(group)[0] ?? -Number.MAX_VALUE;
  return { by, merits, sortedBy, stats, groups: [...stats.groups].sort((a, b) => merit(b) - merit(a)) };
}

/**
 * @param {Merit} merit
 * @param {Group} group
 */
function meritCell({ of, format }, group) {
  const [value, bounds] = of(group);
  return [el("strong", {}, format(value)), el("small", { class: "interval optional" }, interval(bounds, format))];
}

/**
 * @param {Ranking} ranking
 * @param {Query} filters
 */
export function rankingCard({ by, merits, sortedBy, groups, stats }, filters) {
  const cut = stats.limited[by];
  const note = `With 95% intervals${cut ? `. Only the ${count(groups.length)} busiest of ${count(cut.values)}` : ""}`;
  const link = (/** @type {Group} */ group, /** @type {Query} */ more, /** @type {string} */ text) =>
    el("a", { href: candidatesUrl({ ...filters, [by]: keyOf(group, by), ...more }) }, text);
  const values = groups.map((group) => sortedBy.of(group)[0] ?? NaN);
  const rank = (/** @type {Group} */ group) => values.indexOf(sortedBy.of(group)[0] ?? NaN) + 1 || null;
  const provisional = { title: "Provisional", class: "number optional", cell: (/** @type {Group} */ group) =>
    (group.provisional === 0 ? null : link(group, { provisional_correct: true },
      `${count(group.provisional_correct)} of ${count(group.provisional)} right`)) };
  return tableCard({ title: `Ranked by ${sortedBy.title}`, note }, [
    { title: "Rank", class: "number", cell: rank },
    { title: by.startsWith("meta") ? by : words(by), class: "clip", cell: (group) =>
      link(group, {}, keyOf(group, by) || UNNAMED) },
    ...merits.map((merit) => ({ title: merit.title, cell: (/** @type {Group} */ group) => meritCell(merit, group) })),
    { title: "Problems", class: "number optional", cell: (group) => count(group.pass_at_k_problems[1]) },
    { title: "Results", class: "number optional", cell: (group) => count(group.done) },
    { title: "Decided", class: "number", cell: (group) =>
      link(group, { tier: "unverified" }, percent(group.decided_share)) },
    ...(stats.overall.provisional > 0 ? [provisional] : []),
  ], groups);
}

/** @param {Ranking} ranking */
export function fastCard({ by, groups, stats }) {
  const title = "fast_p";
  if (stats.overall.timed === 0)
    return card({ title }, empty("Nothing here has a time that may be ranked. Only a GPU times kernels."));
  const series = groups.slice(0, SERIES_TONES.length).map((group, index) => ({
    name: keyOf(group, by) || UNNAMED,
    tone: SERIES_TONES[index],
    values: SPEED_UPS.map((p) => group.fast_p[p]),
    intervals: SPEED_UPS.map((p) => group.fast_p_intervals[p]),
  }));
  const which = groups.length > series.length ? `, for the top ${series.length}` : "";
  return card({ title, note: `Correct, with a speed-up above p${which}` }, chart({
    type: "line", description: title, axis: "Speed-up p", labels: SPEED_UPS, positions: SPEED_UPS.map(Number),
    series, format: percent,
  }));
}

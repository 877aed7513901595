/* How runs change with their training steps. Each run has a curve of its own, since pooling them would mislead. */
import { el } from "../lib/dom.js";
import { count, percent, score } from "../lib/format.js";
import { findingRate, growingFindings, shareOf } from "../lib/growth.js";
import { candidatesUrl, fetchStats, UNNAMED, valuesOf } from "../lib/results.js";
import { card, columns, empty, table } from "./basics.js";
import { chart, SERIES_TONES } from "./chart.js";

/** @typedef {import("../lib/route.js").Query} Query */
/** @typedef {{name: string, byStep: Map<number, Group>}} Run */

const MOST_POINTS = 100;

/**
 * @typedef {object} Curves
 * @property {Run[]} runs
 * @property {number[]} steps  The first of each span.
 * @property {number} span
 * @property {string} note
 * @property {Query} filters
 */

/**
 * @param {Query} filters
 * @param {import("../lib/api.js").Call} call
 * @returns {Promise<Curves>}
 */
export async function fetchCurves(filters, call) {
  const query = { min_step: 0, ...filters, limit: `${SERIES_TONES.length},${MOST_POINTS}` };
  const { groups, limited } = await fetchStats("run,step", query, call);
  const runs = valuesOf(groups, "run").map((name) => {
    const own = groups.filter((group) => (group.run ?? "") === name);
    return { name, byStep: new Map(own.map((group) => [Number(group.step), group])) };
  });
  const steps = [...new Set(groups.map(({ step }) => Number(step)))].sort((a, b) => a - b);
  const span = limited.step?.span ?? 1;
  const notes = [
    limited.run && `The ${runs.length} busiest of ${count(limited.run.values)} runs`,
    span > 1 && `${count(span)} steps a point`,
  ];
  return { runs, steps, span, note: notes.filter(Boolean).join(" · "), filters };
}

/**
 * @param {Curves} curves
 * @param {string} description
 */
function stepPlot({ steps, span, filters }, description) {
  const link = (/** @type {number} */ index) => {
    const last = Math.min(steps[index] + span - 1, Number(filters.max_step ?? Infinity));
    return candidatesUrl({ ...filters, min_step: steps[index], max_step: last });
  };
  const type = /** @type {const} */ ("line");
  return { type, description, axis: "Step", labels: steps.map(count), positions: steps, link };
}

/**
 * @param {Curves} curves
 * @param {"mean_reward" | "pass_rate"} figure
 */
function seriesOf({ runs, steps }, figure) {
  return runs.map(({ name, byStep }, index) => ({
    name: name || UNNAMED,
    tone: SERIES_TONES[index],
    values: steps.map((step) => byStep.get(step)?.[figure] ?? null),
    intervals: steps.map((step) => byStep.get(step)?.[`${figure}_interval`] ?? null),
  }));
}

/** @param {Curves} curves */
export function stepCards(curves) {
  const { runs, steps, note } = curves;
  if (runs.length === 0)
    return card({ title: "By step" }, empty("Give records a step, to see rewards and findings change during a run."));
  const decided = runs.map(({ name, byStep }, index) => ({
    name: `${name || UNNAMED}, decided`,
    tone: SERIES_TONES[index],
    values: steps.map((step) => byStep.get(step)?.decided_share ?? null),
    dashed: true,
  }));
  const [reward, passRate] = ["Reward by step", "Pass rate by step"];
  return columns("even",
    card({ title: reward, note },
      chart({ ...stepPlot(curves, reward), series: seriesOf(curves, "mean_reward"), format: score })),
    card({ title: passRate, note: "Dashed: the share decided" }, chart({
      ...stepPlot(curves, passRate), series: [...seriesOf(curves, "pass_rate"), ...decided], format: percent, most: 1,
    })));
}

/** @param {Curves} curves */
export function growthCard(curves) {
  const { runs, steps, filters } = curves;
  const title = "Growing findings";
  const rises = runs.flatMap((run) => growingFindings([...run.byStep.values()]).map((rise) => ({ ...rise, run })))
    .sort((a, b) => b.surprise - a.surprise);
  if (rises.length === 0) return card({ title }, empty("No finding grows by more than chance explains."));

  const series = rises.slice(0, SERIES_TONES.length).map(({ code, run }, index) => ({
    name: runs.length > 1 ? `${code} in ${run.name || UNNAMED}` : code,
    tone: SERIES_TONES[index],
    values: steps.map((step) => run.byStep.get(step))
      .map((group) => (group?.done ? shareOf(findingRate(group, code)) : null)),
  }));
  const rows = table([
    { title: "Finding", class: "mono", cell: ({ code, run, step }) =>
      el("a", { href: candidatesUrl({ ...filters, run: run.name, finding: code, min_step: step }) }, code) },
    { title: "Run", class: "clip", cell: ({ run }) => run.name || UNNAMED },
    { title: "From step", class: "number", cell: ({ step }) => count(step) },
    { title: "Before", class: "number", cell: ({ before }) => percent(shareOf(before)) },
    { title: "Since", class: "number", cell: ({ after }) => percent(shareOf(after)) },
    { title: "Results", class: "number optional", cell: ({ after }) => count(after.found) },
  ], rises);
  return card({ title, note: "The share of results that have each" },
    el("div", { class: "stack" }, chart({ ...stepPlot(curves, title), series, format: percent }), rows));
}

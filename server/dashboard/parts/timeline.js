/* Pass rates over time. */
import { moment, percent, words } from "../lib/format.js";
import { candidatesUrl, fetchStats } from "../lib/results.js";
import { card, empty } from "./basics.js";
import { chart } from "./chart.js";

/** @typedef {import("../lib/route.js").Query} Query */
/** @typedef {{unit: "day" | "hour" | "minute", groups: Group[]}} Timeline */

const STEP_MS = { day: 86400e3, hour: 3600e3, minute: 60e3 };
const FEWEST_STEPS = 3;
const MOST_STEPS = 730;

/**
 * In the largest unit of which the results span a few.
 * @param {Query} filters
 * @param {import("../lib/api.js").Call} call
 * @returns {Promise<Timeline>}
 */
export async function fetchTimeline(filters, call) {
  for (const unit of /** @type {const} */ (["day", "hour"])) {
    const { groups } = await fetchStats(unit, filters, call);
    const starts = groups.map((group) => Date.parse(group[unit] ?? ""));
    const span = starts[starts.length - 1] - starts[0];
    if (groups.length === 0 || span >= FEWEST_STEPS * STEP_MS[unit]) return { unit, groups };
  }
  return { unit: "minute", groups: (await fetchStats("minute", filters, call)).groups };
}

/**
 * Every step up to the last result, so that a quiet time takes its true width.
 * @param {Timeline} timeline
 */
function steps({ unit, groups }) {
  const byStart = new Map(groups.map((group) => [Date.parse(group[unit] ?? ""), group]));
  const starts = [...byStart.keys()];
  const last = starts[starts.length - 1];
  const length = Math.min((last - starts[0]) / STEP_MS[unit] + 1, MOST_STEPS);
  return Array.from({ length }, (_, index) => {
    const start = last - (length - 1 - index) * STEP_MS[unit];
    return { start: new Date(start), end: new Date(start + STEP_MS[unit]), group: byStart.get(start) };
  });
}

/**
 * @param {Timeline} timeline
 * @param {Query} filters
 */
export function timelineCard(timeline, filters) {
  const title = "Pass rates over time";
  if (timeline.groups.length === 0) return card({ title }, empty("There are no results in this time."));

  const points = steps(timeline);
  const isDaily = timeline.unit === "day";
  const label = (/** @type {Date} */ start) =>
    isDaily ? start.toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" }) : moment(start);
  const values = (/** @type {"pass_rate" | "gold_rate" | "decided_share"} */ name) =>
    points.map(({ group }) => group?.[name] ?? null);
  const link = (/** @type {number} */ index) => {
    const { start, end } = points[index];
    const since = Date.parse(String(filters.since)) > start.getTime() ? filters.since : start.toISOString();
    return candidatesUrl({ ...filters, since, until: end.toISOString() });
  };
  return card({ title, note: `By ${timeline.unit}${isDaily ? ", in UTC" : ""}` }, chart({
    // A line needs a few points to say anything.
    type: points.length < FEWEST_STEPS ? "bar" : "line",
    description: title,
    axis: words(timeline.unit),
    labels: points.map(({ start }) => label(start)),
    series: [
      { name: "Pass rate", tone: "passed", values: values("pass_rate") },
      { name: "Gold", tone: "gold", values: values("gold_rate") },
      { name: "Decided", tone: "unverified", values: values("decided_share"), dashed: true },
    ],
    format: percent,
    most: 1,
    link,
  }));
}

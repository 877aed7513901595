/* Pass rates over time. */
import { moment, percent } from "../lib/format.js";
import { candidatesUrl, fetchStats } from "../lib/results.js";
import { card, empty } from "./basics.js";
import { chart } from "./chart.js";

/** @typedef {import("../lib/route.js").Query} Query */
/** @typedef {{unit: "hour" | "day", groups: Group[]}} Timeline */

const STEP_MS = { hour: 3600e3, day: 86400e3 };
const MOST_DAYS_BY_HOUR = 3;
const FEWEST_STEPS = 8;
const MOST_STEPS = 730;

/**
 * By day, or by hour where the results span only a few days.
 * @param {Query} filters
 * @param {import("../lib/api.js").Call} call
 * @returns {Promise<Timeline>}
 */
export async function fetchTimeline(filters, call) {
  const { groups } = await fetchStats("day", filters, call);
  const days = groups.map(({ day }) => Date.parse(day ?? ""));
  if (days[days.length - 1] - days[0] >= MOST_DAYS_BY_HOUR * STEP_MS.day) return { unit: "day", groups };
  return { unit: "hour", groups: (await fetchStats("hour", filters, call)).groups };
}

/**
 * Every step up to the last result, so that a quiet time takes its true width.
 * @param {Timeline} timeline
 */
function steps({ unit, groups }) {
  const byStart = new Map(groups.map((group) => [Date.parse(group[unit] ?? ""), group]));
  const starts = [...byStart.keys()];
  const last = starts[starts.length - 1];
  const length = Math.min(Math.max((last - starts[0]) / STEP_MS[unit] + 1, FEWEST_STEPS), MOST_STEPS);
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
  const isHourly = timeline.unit === "hour";
  const label = (/** @type {Date} */ start) =>
    isHourly ? moment(start) : start.toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
  const values = (/** @type {"pass_rate" | "gold_rate" | "decided_share"} */ name) =>
    points.map(({ group }) => group?.[name] ?? null);
  const link = (/** @type {number} */ index) => {
    const { start, end } = points[index];
    const since = Date.parse(String(filters.since)) > start.getTime() ? filters.since : start.toISOString();
    return candidatesUrl({ ...filters, since, until: end.toISOString() });
  };
  return card({ title, note: isHourly ? "By hour" : "By day, in UTC" }, chart({
    // A line needs a few points to say anything.
    type: timeline.groups.length < 3 ? "bar" : "line",
    description: title,
    axis: isHourly ? "Hour" : "Day",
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

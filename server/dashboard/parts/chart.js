/* Charts, drawn by Chart.js in the theme's colours, each with its numbers as a table for the keyboard. */
import { el } from "../lib/dom.js";
import { interval } from "../lib/format.js";
import { disclosure, table } from "./basics.js";

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} tone  A colour of theme.css.
 * @property {(number | null)[]} values
 * @property {Interval[]} [intervals]  Drawn as a band around the line.
 * @property {boolean} [dashed]
 */

/**
 * @typedef {object} Plot
 * @property {"line" | "bar"} type
 * @property {string} description
 * @property {string} axis  What the labels are.
 * @property {string[]} labels
 * @property {number[]} [positions]  Of the labels on a scale. Without them, they are evenly spaced.
 * @property {Series[]} series
 * @property {(value: number | null) => string} format
 * @property {number} [most]  The top of the scale.
 * @property {(index: number) => string} [link]  Where a click on a point leads.
 */

/** For series that have no colour of their own, and so the most that one chart should have. */
export const SERIES_TONES = ["accent", "passed", "gold", "reject", "code-keyword"];

/** @type {Map<HTMLCanvasElement, {drawing: any, plot: Plot}>} */
const drawn = new Map();

/** @param {string} name */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * The series' line or bars, and then the two edges of its band. Only the first has a label.
 * @param {Series} series
 * @param {Plot} plot
 */
function datasets({ name, tone, values, intervals, dashed }, { type, positions }) {
  const colour = themeValue(tone);
  const placed = (/** @type {Measure[]} */ ys) => (positions ? ys.map((y, at) => ({ x: positions[at], y })) : ys);
  const pointRadius = dashed && positions ? 0 : values.length > 40 ? 1.5 : 3;
  const shape = type === "bar"
    ? { borderRadius: 3, maxBarThickness: 36 }
    : { borderWidth: dashed ? 1.5 : 2, borderDash: dashed ? [4, 4] : [], pointRadius, clip: false };
  const band = { backgroundColor: `${colour}22`, borderWidth: 0, pointRadius: 0, pointHoverRadius: 0, spanGaps: true };
  const edges = intervals && [false, "-1"].map((fill, edge) =>
    ({ ...band, fill, data: placed(intervals.map((bounds) => bounds?.[edge] ?? null)) }));
  const line = { label: name, data: placed(values), borderColor: colour, backgroundColor: colour, spanGaps: true };
  return [{ ...line, ...shape }, ...(edges ?? [])];
}

/**
 * @param {Series} series
 * @param {number} at
 * @param {Plot} plot
 */
function valueText({ values, intervals }, at, { format }) {
  return format(values[at]) + (intervals?.[at] ? ` (${interval(intervals[at], format)})` : "");
}

/**
 * @param {Plot} plot
 * @param {object} text  The style of labels.
 */
function scales({ axis, positions, format, most }, text) {
  const spacing = positions
    ? { type: "linear", bounds: "data", title: { ...text, display: true, text: axis, padding: 0 } }
    : { offset: true };
  return {
    x: { ...spacing, grid: { display: false }, ticks: { ...text, maxRotation: 0, autoSkipPadding: 24 } },
    y: {
      beginAtZero: true,
      max: most,
      grid: { color: themeValue("line"), drawBorder: false },
      ticks: { ...text, maxTicksLimit: 6, callback: format },
    },
  };
}

/** @param {Plot} plot */
function options(plot) {
  const { series, positions, labels, link } = plot;
  const text = { color: themeValue("muted"), font: { family: themeValue("sans"), size: 12 } };
  const named = (/** @type {string} */ name) => series.find((each) => each.name === name);
  // Beside lines of the same colours, a dashed one needs no entry of its own.
  const isListed = (/** @type {any} */ item) => named(item.text) && !(positions && named(item.text)?.dashed);
  const legend = { ...text, usePointStyle: true, boxWidth: 7, boxHeight: 7, filter: isListed };
  const callbacks = {
    title: (/** @type {any[]} */ points) => labels[points[0]?.dataIndex],
    label: (/** @type {any} */ { dataset, dataIndex }) =>
      ` ${dataset.label}: ${valueText(/** @type {Series} */ (named(dataset.label)), dataIndex, plot)}`,
  };
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "index", intersect: false },
    plugins: {
      legend: {
        display: series.length > 1 || Boolean(positions), position: "bottom", labels: legend,
        ...(positions && { onClick: null }), // Hiding a line would leave its band.
      },
      tooltip: { callbacks, filter: (/** @type {any} */ point) => point.dataset.label },
    },
    scales: scales(plot, text),
    onClick(/** @type {unknown} */ _event, /** @type {{index: number}[]} */ points) {
      if (link && points.length > 0) location.hash = link(points[0].index);
    },
  };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Plot} plot
 */
function draw(canvas, plot) {
  const labels = plot.positions ? undefined : plot.labels;
  const data = { labels, datasets: plot.series.flatMap((series) => datasets(series, plot)) };
  drawn.get(canvas)?.drawing.destroy();
  drawn.set(canvas, { plot, drawing: new window.Chart(canvas, { type: plot.type, data, options: options(plot) }) });
}

/** Chart.js keeps every chart until it is destroyed, and the dashboard stays open for days. */
function forgetRemovedCharts() {
  for (const [canvas, { drawing }] of drawn) {
    if (canvas.isConnected) continue;
    drawing.destroy();
    drawn.delete(canvas);
  }
}

/** @param {Plot} plot */
function numbers(plot) {
  const { axis, labels, series, link } = plot;
  const first = (/** @type {number} */ at) => (link ? el("a", { href: link(at) }, labels[at]) : labels[at]);
  const rest = series.map((each) =>
    ({ title: each.name, class: "number", cell: (/** @type {number} */ at) => valueText(each, at, plot) }));
  return table([{ title: axis, cell: first }, ...rest], [...labels.keys()]);
}

/** @param {Plot} plot */
export function chart(plot) {
  // Chart.js 2, which Ubuntu 22.04 has, takes other options.
  if (!(parseInt(window.Chart.version, 10) >= 3)) return numbers(plot);

  const canvas = el("canvas", { role: "img", "aria-label": plot.description });
  const frame = el("div", { class: plot.link ? "chart linked" : "chart" }, canvas);
  // It can be measured only once it is on the page.
  const arrival = new ResizeObserver(() => {
    if (!frame.isConnected) return;
    arrival.disconnect();
    forgetRemovedCharts();
    draw(canvas, plot);
  });
  arrival.observe(frame);
  return el("div", {}, frame, disclosure("Show the numbers", () => numbers(plot)));
}

addEventListener("themechange", () => {
  forgetRemovedCharts();
  drawn.forEach(({ plot }, canvas) => draw(canvas, plot));
});

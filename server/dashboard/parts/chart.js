/* Charts, drawn by Chart.js in the theme's colours, each with its numbers as a table for the keyboard. */
import { el } from "../lib/dom.js";
import { disclosure, table } from "./basics.js";

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} tone  A colour of theme.css.
 * @property {(number | null)[]} values
 * @property {boolean} [dashed]
 */

/**
 * @typedef {object} Plot
 * @property {"line" | "bar"} type
 * @property {string} description
 * @property {string} axis  What the labels are.
 * @property {string[]} labels
 * @property {Series[]} series
 * @property {(value: number | null) => string} format
 * @property {number} [most]  The top of the scale.
 * @property {(index: number) => string} [link]  Where a click on a point leads.
 */

/** @type {Map<HTMLCanvasElement, {drawing: any, plot: Plot}>} */
const drawn = new Map();

/** @param {string} name */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * @param {Series} series
 * @param {Plot} plot
 */
function dataset({ name, tone, values, dashed }, { type }) {
  const colour = themeValue(tone);
  const isDense = values.length > 40;
  const shape = type === "bar"
    ? { borderRadius: 3, maxBarThickness: 36 }
    : { borderWidth: 2, borderDash: dashed ? [4, 4] : [], pointRadius: isDense ? 1.5 : 3, clip: false };
  return { label: name, data: values, borderColor: colour, backgroundColor: colour, spanGaps: true, ...shape };
}

/** @param {Plot} plot */
function options({ series, format, most, link }) {
  const text = { color: themeValue("muted"), font: { family: themeValue("sans"), size: 12 } };
  const legend = { ...text, usePointStyle: true, boxWidth: 7, boxHeight: 7 };
  const label = (/** @type {any} */ point) => ` ${point.dataset.label}: ${format(point.raw)}`;
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "index", intersect: false },
    plugins: {
      legend: { display: series.length > 1, position: "bottom", labels: legend },
      tooltip: { callbacks: { label } },
    },
    scales: {
      x: { offset: true, grid: { display: false }, ticks: { ...text, maxRotation: 0, autoSkipPadding: 24 } },
      y: {
        min: 0,
        max: most,
        grid: { color: themeValue("line"), drawBorder: false },
        ticks: { ...text, maxTicksLimit: 6, callback: format },
      },
    },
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
  const data = { labels: plot.labels, datasets: plot.series.map((series) => dataset(series, plot)) };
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
function numbers({ axis, labels, series, format, link }) {
  const first = (/** @type {number} */ at) => (link ? el("a", { href: link(at) }, labels[at]) : labels[at]);
  const rest = series.map(({ name, values }) =>
    ({ title: name, class: "number", cell: (/** @type {number} */ at) => format(values[at]) }));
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

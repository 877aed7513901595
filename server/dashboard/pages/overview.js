/* How the models are doing, and what the service is doing now. */
import { serverUrl } from "../lib/api.js";
import { el, fill, fromTemplate } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { fetchLabels } from "../lib/results.js";
import { pageUrl } from "../lib/route.js";
import { columns, page, segments } from "../parts/basics.js";
import { filterChips, filterMenu } from "../parts/filters.js";
import { latestHealth, refreshHealth, serviceCard } from "../parts/service.js";
import { fetchHeatMap, findingsCard, funnelCard, headline, heatMapCard, tiersCard } from "../parts/tallies.js";
import { fetchTimeline, timelineCard } from "../parts/timeline.js";

const REFRESH_MS = 3000;

/** At most this share of the server's time goes to keeping one page fresh. */
const MOST_LOAD = 0.1;

const RANGES = [
  { text: "24 hours", days: "1" },
  { text: "7 days", days: "7" },
  { text: "30 days", days: "30" },
  { text: "All time", days: undefined },
];

/**
 * @param {Record<string, string>} query  Filters, and `days` for a time that moves with the clock.
 * @param {import("../lib/api.js").Call} call
 */
async function drawFigures({ days, ...filters }, call) {
  if (Number(days) > 0) filters.since = new Date(Date.now() - Number(days) * 86400e3).toISOString();
  const [stats, timeline] = await Promise.all([fetchHeatMap(filters, call), fetchTimeline(filters, call)]);
  const { overall, groups } = stats;
  if (overall.total === 0 && Object.keys(filters).length === 0)
    return columns("wide-first", fromTemplate("first-post", { url: serverUrl }), serviceCard());
  return [
    headline(overall, filters),
    columns("wide-first", timelineCard(timeline, filters), serviceCard()),
    columns("even", funnelCard(overall, filters), tiersCard(overall, filters), findingsCard(overall, filters)),
    groups.length > 0 && heatMapCard(stats, filters),
  ];
}

/**
 * @param {Record<string, string>} query
 * @param {import("../lib/api.js").Call} call
 */
async function drawControls(query, call) {
  const labels = await fetchLabels(call);
  /** @type {import("../parts/filters.js").Filtering} */
  const filtering = { filters: query, urlWith: (changes) => pageUrl("overview", { ...query, ...changes }) };
  const ranges = RANGES.map(({ text, days }) =>
    ({ text, href: filtering.urlWith({ days }), isCurrent: days === query.days }));
  return labels.model.length > 0 && [
    filterChips(["days", "model", "run"], filtering),
    filterMenu("model", "Model", labels.model, filtering),
    filterMenu("run", "Run", labels.run, filtering),
    segments("Time", ranges),
  ];
}

/**
 * Drawing again would take the keyboard's place, a selection or an open table from the user.
 * @param {HTMLElement} section
 */
function isInUse(section) {
  const hasSelection = getSelection()?.isCollapsed === false;
  return hasSelection || section.querySelector(":focus-visible, details[open]") !== null;
}

/** @param {import("../lib/route.js").View} view */
async function render({ query, signal }) {
  const controls = el("div", { class: "row inline-fields" });
  const figures = el("div", { class: "stack" });
  const workSoFar = () => JSON.stringify({ ...latestHealth()?.queue, per_second: null });
  let drawnWork = "";
  let restUntil = 0;

  /** @param {import("../lib/api.js").Call} call */
  async function draw(call) {
    const [work, start] = [workSoFar(), performance.now()];
    const [newControls, newFigures] = await Promise.all([drawControls(query, call), drawFigures(query, call)]);
    if (!controls.contains(document.activeElement)) fill(controls, newControls);
    fill(figures, newFigures);
    drawnWork = work;
    restUntil = start + (performance.now() - start) / MOST_LOAD;
  }

  await refreshHealth();
  await draw({ signal });
  poll(REFRESH_MS, async () => {
    const isDue = workSoFar() !== drawnWork && performance.now() > restUntil;
    if (isDue && !isInUse(figures)) await draw({ signal, inBackground: true });
  }, signal);
  return page({ title: "Overview", actions: controls }, figures);
}

/** @type {import("../lib/route.js").Page} */
export const overviewPage = { name: "overview", title: "Overview", render };

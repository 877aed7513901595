/* Tuning sweeps: the list, and each one's progress, rankings and failures. */
import { requestJson } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { count, duration, figure, moment, sizes } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { itemUrl, pageUrl, queryString } from "../lib/route.js";
import { badge, empty, meter, page, plainText, segments, stat, table, tableCard } from "../parts/basics.js";
import { candidateLink, downloadButton } from "../parts/tuning.js";

const TOPS = ["5", "20", "100"];
const REFRESH_MS = 2000;
const EXAMPLE = "kassay tune --db kassay.db --task matmul --space examples/tuning/gemm.json examples/tuning/gemm.cu";

/** @param {Sweep} sweep */
function state(sweep) {
  if (sweep.pending > 0) return badge(`${count(sweep.pending)} to go`, "running");
  return sweep.imported ? badge("imported", "info") : badge("done", "passed");
}

/** @param {import("../lib/route.js").View} view */
async function renderList({ signal }) {
  /** @type {{items: Sweep[]}} */
  const { items } = await requestJson("v1/sweeps", { signal });
  const list = table([
    { title: "Sweep", class: "clip", cell: ({ name }) => el("a", { href: itemUrl("sweeps", name) }, name) },
    { title: "Task", class: "clip", cell: (sweep) => sweep.task },
    { title: "Macros", class: "clip mono optional", cell: (sweep) => Object.keys(sweep.parameters).join(" ") },
    { title: "State", cell: state },
    { title: "Total", class: "number", cell: (sweep) => count(sweep.total) },
    { title: "Started", class: "number muted optional", cell: (sweep) => moment(sweep.created_at) },
  ], items);
  const lesson = el("section", { class: "card" },
    empty("No sweeps yet. POST a record with a “tune” to /v1/sweeps, or with no server running:"), plainText(EXAMPLE));
  return page({ title: "Sweeps", subtitle: "Each configuration of a kernel's macros, checked and timed" },
    items.length > 0 ? el("section", { class: "card flush" }, list) : lesson);
}

/**
 * @param {Sweep} sweep
 * @param {Ranking} ranking
 */
function drawRanking(sweep, ranking) {
  const where = { sizes: sizes(ranking.sizes).replaceAll(" ", ","), device: ranking.device };
  const cache = downloadButton({ text: "Kernel Tuner cache", file: `${sweep.name}.json`, class: "link" },
    `v1/sweeps/${sweep.name}/cache`, where);
  const macros = Object.keys(sweep.parameters).map((name) => (
    { title: name, class: "number", cell: (/** @type {Place} */ place) => String(place.configuration?.[name] ?? "") }));
  const title = `${sizes(ranking.sizes)} on ${ranking.device}`;
  return tableCard({ title, note: [`${count(ranking.timed)} timed`, cache] }, [
    { title: "Rank", class: "number", cell: (place) => candidateLink(place.id, `#${place.rank}`) },
    ...macros,
    { title: "Speed", class: "optional", cell: (place) => meter(1 / place.slowdown) },
    { title: "Median", class: "number", cell: (place) => duration(place.median_ms) },
    { title: "CV", class: "number optional", cell: (place) => figure(place.cv_percent, "%") },
    { title: "TFLOPS", class: "number optional", cell: (place) => figure(place.tflops) },
    { title: "GB/s", class: "number optional", cell: (place) => figure(place.gb_per_s) },
  ], ranking.top);
}

/** @param {Sweep} sweep */
function drawSweep(sweep) {
  /** @param {import("../lib/route.js").Query} filters */
  const link = (filters) => (sweep.imported ? undefined : pageUrl("candidates", { run: sweep.name, ...filters }));
  const tiles = el("div", { class: "stats" },
    stat({ label: "Done", value: `${count(sweep.total - sweep.pending)} of ${count(sweep.total)}`, href: link({}) }),
    stat({ label: "Passed", value: count(sweep.passed), href: link({ correct: true }) }),
    stat({ label: "Failed", value: count(sweep.failed), href: link({ correct: false }) }),
    stat({ label: "Unverified", value: count(sweep.unverified), href: link({ tier: "unverified" }) }));
  const unranked = sweep.rankings.length === 0 && el("section", { class: "card" },
    empty("Nothing is ranked. Only correct configurations are timed, and only on a GPU."));
  const failures = tableCard({ title: "Failures" }, [
    { title: "Configuration", class: "mono", cell: (each) => candidateLink(each.id, each.name) },
    { title: "Sizes", class: "optional", cell: (each) => sizes(each.sizes) },
    { title: "Reason", cell: (each) => badge(each.reason ?? each.status, each.status) },
    { title: "Message", class: "prose optional", cell: (each) => each.message },
  ], sweep.failures);
  return [tiles, unranked, ...sweep.rankings.map((ranking) => drawRanking(sweep, ranking)), failures];
}

/** @param {import("../lib/route.js").View} view */
async function renderSweep({ item, query, signal }) {
  const path = `v1/sweeps/${encodeURIComponent(item)}`;
  const top = query.top ?? TOPS[0];
  /** @type {Sweep} */
  const sweep = await requestJson(path, { query: { top }, signal });
  const body = el("div", { class: "stack" }, drawSweep(sweep));
  const done = new AbortController();
  const refresh = async () => {
    const latest = await requestJson(path, { query: { top }, signal, inBackground: true });
    fill(body, drawSweep(latest));
    if (latest.pending === 0) done.abort();
  };
  signal.addEventListener("abort", () => done.abort());
  if (sweep.pending > 0) poll(REFRESH_MS, refresh, done.signal);
  const actions = [
    segments("Top", TOPS.map((each) => (
      { text: `Top ${each}`, href: itemUrl("sweeps", item) + queryString({ top: each }), isCurrent: each === top }))),
    downloadButton({ text: "LaTeX", file: `${item}.tex` }, path, { top, format: "latex" }),
    el("a", { class: "button primary", href: pageUrl("compare", { a: item }) }, "Compare with…"),
  ];
  const subtitle = sweep.imported ? `${sweep.task}, from a Kernel Tuner cache: not checked by kassay` : sweep.task;
  return page({ title: sweep.name, subtitle, actions }, body);
}

/** @type {import("../lib/route.js").Page} */
export const sweepsPage = {
  name: "sweeps",
  title: "Sweeps",
  render: (view) => (view.item ? renderSweep(view) : renderList(view)),
};

/* Two sweeps, runs, devices or models side by side. Its address holds the query of GET /v1/compare. */
import { requestJson } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { count, duration, figure, score, sizes } from "../lib/format.js";
import { fetchStats, valuesOf } from "../lib/results.js";
import { pageUrl } from "../lib/route.js";
import { badge, empty, failure, page, stat } from "../parts/basics.js";
import { filterChips, filterField, filterMenu } from "../parts/filters.js";
import { candidateLink, downloadButton, tableCard } from "../parts/tuning.js";

const PROBLEM = {
  title: "Problem",
  cell: (/** @type {Problem} */ row) => `${row.task ?? ""} ${row.sizes ? sizes(row.sizes) : ""}`,
};

/** @param {AbortSignal} signal */
async function fetchChoices(signal) {
  /** @type {[{items: Sweep[]}, Stats, Stats]} */
  const [sweeps, runs, others] = await Promise.all([
    requestJson("v1/sweeps", { signal }), fetchStats("run", {}, { signal }), fetchStats("model,device", {}, { signal }),
  ]);
  /** @param {Stats} stats @param {GroupKey} key */
  const named = ({ groups }, key) => valuesOf(groups, key).filter(Boolean);
  return [
    ...sweeps.items.map(({ name }) => name),
    ...named(runs, "run").map((name) => (name.includes("=") ? `run=${name}` : name)),
    ...named(others, "model").map((name) => `model=${name}`),
    ...named(others, "device").map((name) => `device=${name}`),
  ];
}

/** @param {Comparison} comparison */
function drawOutcome({ passed, breaches, paired, flips, sides }) {
  return [
    el("p", { class: "notice", "data-tone": passed ? "passed" : "error" },
      passed ? "Passed: A and B differ by no more than the limits allow." : breaches.join(" ")),
    el("div", { class: "stats" },
      sides.map((side) => stat({
        label: `Passed in ${side.side}`, value: `${count(side.passed)} of ${count(side.total)}`, detail: side.device,
      })),
      stat({ label: "Paired", value: count(paired) }),
      stat({ label: "Flipped", value: count(flips.length) })),
    tableCard({ title: "Flipped verdicts" }, [
      PROBLEM,
      { title: "Name", class: "mono", cell: (row) => row.name },
      { title: "In A", cell: (row) => candidateLink(row.id_a, row.verdict_a) },
      { title: "In B", cell: (row) => candidateLink(row.id_b, row.verdict_b) },
    ], flips),
  ];
}

/** @param {Comparison} comparison */
function drawTimes({ overlap, fastest, leaders }) {
  return [
    tableCard({ title: "Top-K overlap", note: "A ratio above 1 means that B is slower" }, [
      PROBLEM,
      { title: "Shared", class: "number", cell: (row) => `${row.shared} of ${row.top}` },
      { title: "Jaccard", class: "number", cell: (row) => score(row.jaccard) },
      { title: "Near-ties", class: "number", cell: (row) => row.near_ties },
      { title: "B/A, fastest", class: "number", cell: (row) => score(row.best_ratio) },
      { title: "B/A, all pairs", class: "number", cell: (row) => score(row.mean_ratio) },
    ], overlap),
    tableCard({ title: "Fastest" }, [
      PROBLEM,
      { title: "Side", cell: (row) => row.side },
      { title: "Name", class: "mono", cell: (row) => candidateLink(row.id, row.name) },
      { title: "Median", class: "number", cell: (row) => duration(row.median_ms) },
      { title: "Min", class: "number optional", cell: (row) => duration(row.min_ms) },
      { title: "Max", class: "number optional", cell: (row) => duration(row.max_ms) },
      { title: "TFLOPS", class: "number optional", cell: (row) => figure(row.tflops) },
      { title: "CV", class: "number optional", cell: (row) => figure(row.cv_percent, "%") },
    ], fastest),
    tableCard({ title: "Top K" }, [
      PROBLEM,
      { title: "Name", class: "mono", cell: (row) => [row.name, " ", row.near_tie && badge("near-tie", "info")] },
      { title: "Rank in A", class: "number", cell: (row) => row.rank_a },
      { title: "Rank in B", class: "number", cell: (row) => row.rank_b },
      { title: "A", class: "number", cell: (row) => duration(row.ms_a) },
      { title: "B", class: "number", cell: (row) => duration(row.ms_b) },
    ], leaders),
  ];
}

/** @param {Comparison} comparison */
function drawErrors({ parity, rejections }) {
  return [
    tableCard({ title: "Numeric parity", note: "The largest relative error against the reference" }, [
      PROBLEM,
      { title: "In A", class: "number", cell: (row) => figure(row.error_a) },
      { title: "In B", class: "number", cell: (row) => figure(row.error_b) },
      { title: "Widest gap in a pair", class: "number", cell: (row) => figure(row.difference) },
    ], parity),
    tableCard({ title: "Rejections" }, [
      { title: "Reason", cell: (row) => row.reason },
      { title: "Name", class: "mono", cell: (row) => candidateLink(row.id, row.name) },
      { title: "In A", class: "number", cell: (row) => count(row.count_a) },
      { title: "In B", class: "number", cell: (row) => count(row.count_b) },
      { title: "First message", class: "prose optional", cell: (row) => row.message },
    ], rejections),
  ];
}

/** @param {import("../lib/route.js").View} view */
async function render({ query, signal }) {
  /** @type {import("../parts/filters.js").Filtering} */
  const filtering = { filters: query, urlWith: (changes) => pageUrl("compare", { ...query, ...changes }) };
  const isChosen = Boolean(query.a && query.b);
  const [choices, body] = await Promise.all([
    fetchChoices(signal),
    isChosen
      ? requestJson("v1/compare", { query, signal })
        .then((comparison) => [drawOutcome, drawTimes, drawErrors].flatMap((draw) => draw(comparison)), failure)
      : el("section", { class: "card" }, empty("Choose two sweeps, runs, models or devices.")),
  ]);
  const actions = isChosen && [
    downloadButton({ text: "Markdown", file: "comparison.md" }, "v1/compare", { ...query, format: "markdown" }),
    downloadButton({ text: "CSV", file: "comparison.csv" }, "v1/compare", { ...query, format: "csv" }),
  ];
  return page({ title: "Compare", subtitle: "Verdicts, errors and times, paired by configuration or record", actions },
    el("div", { class: "row fields" },
      filterMenu("a", "A", choices, filtering, "Choose…"),
      filterMenu("b", "B", choices, filtering, "Choose…"),
      filterField("top", "Top K", { type: "number", min: 1, placeholder: 5 }, filtering)),
    filterChips(["a", "b", "top"], filtering),
    body);
}

/** @type {import("../lib/route.js").Page} */
export const comparePage = { name: "compare", title: "Compare", render };

/* Two sweeps, runs, devices or models side by side. Its address holds the query of GET /v1/compare. */
import { requestJson } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { count, duration, figure, percent, score, sizes } from "../lib/format.js";
import { candidatesUrl, fetchLabels } from "../lib/results.js";
import { pageUrl } from "../lib/route.js";
import { badge, empty, failure, page, segments, stat, tableCard } from "../parts/basics.js";
import { filterChips, filterField, filterMenu } from "../parts/filters.js";
import { candidateLink, downloadButton } from "../parts/tuning.js";

const PROBLEM = {
  title: "Problem",
  cell: (/** @type {Problem} */ row) => `${row.task ?? ""} ${row.sizes ? sizes(row.sizes) : ""}`,
};

/** @param {AbortSignal} signal */
async function fetchChoices(signal) {
  /** @type {[{items: Sweep[]}, Labels]} */
  const [{ items }, labels] = await Promise.all([requestJson("v1/sweeps", { signal }), fetchLabels({ signal })]);
  const sweeps = items.map(({ name }) => name);
  const choices = [
    ...sweeps,
    ...labels.run.filter(Boolean).map((name) => (name.includes("=") ? `run=${name}` : name)),
    ...labels.model.filter(Boolean).map((name) => `model=${name}`),
    ...labels.device.filter(Boolean).map((name) => `device=${name}`),
  ];
  return { sweeps, choices };
}

/**
 * A change of a share, in percentage points.
 * @param {Measure} change
 */
function points(change) {
  return change === null ? null : Math.round(100 * change).toLocaleString("en", { signDisplay: "exceptZero" });
}

/** @param {Comparison} comparison */
function drawOutcome({ passed, breaches, paired, flips, sides, over_problems: summary }) {
  return [
    el("p", { class: "notice", "data-tone": passed ? "passed" : "error" },
      passed ? "Passed: A and B differ by no more than the limits allow." : breaches.join(" ")),
    el("div", { class: "stats" },
      sides.map((side) => stat({
        label: `Passed in ${side.side}`, value: `${count(side.passed)} of ${count(side.total)}`,
        detail: side.device ?? `${count(side.unverified)} unverified`,
      })),
      summary.shared > 0 && [
        stat({
          label: "pass@1", value: `${percent(summary.pass_at_1_a)} → ${percent(summary.pass_at_1_b)}`,
          detail: `95% interval: ${summary.change_interval?.map(points).join(" to ")} points`,
        }),
        stat({
          label: "Shared problems", value: count(summary.shared),
          detail: `${count(summary.better)} better, ${count(summary.worse)} worse`,
        }),
      ],
      paired > 0 && stat({ label: "Paired", value: count(paired), detail: `${count(flips.length)} flipped` })),
  ];
}

/**
 * A side's filters, from the name of a run or "NAME=VALUE,NAME=VALUE".
 * @param {string} selection
 */
function filtersOf(selection) {
  if (!selection.includes("=")) return { run: selection };
  return Object.fromEntries(selection.split(",").map((term) => term.split(/=(.*)/)));
}

/** @param {Comparison} comparison */
function drawProblems({ sides, problems }) {
  const [a, b] = sides.map(({ selection }) => filtersOf(selection));
  /** @type {(filters: object, problem: string, correct: number, attempts: number) => HTMLElement | null} */
  const solved = (filters, problem, correct, attempts) => attempts === 0 ? null
    : el("a", { href: candidatesUrl({ ...filters, problem, round: 0 }) }, `${count(correct)} of ${count(attempts)}`);
  const flip = (/** @type {ProblemChange} */ { flipped, correct_b }) =>
    flipped && [correct_b > 0 ? badge("gained", "passed") : badge("lost", "failed"), " "];
  return tableCard({ title: "Problems", note: "The largest changes of pass@1 come first" }, [
    { title: "Problem", class: "clip", cell: (row) => row.problem },
    { title: "Correct in A", class: "number", cell: (row) => solved(a, row.problem, row.correct_a, row.attempts_a) },
    { title: "Correct in B", class: "number", cell: (row) => solved(b, row.problem, row.correct_b, row.attempts_b) },
    { title: "Change, in points", class: "number", cell: (row) => [flip(row), points(row.change)] },
    { title: "Reward", class: "number optional", cell: (row) =>
      `${score(row.mean_reward_a)} → ${score(row.mean_reward_b)}` },
    { title: "fast_1", class: "number optional", cell: (row) => `${percent(row.fast_1_a)} → ${percent(row.fast_1_b)}` },
    { title: "Decided", class: "number optional", cell: (row) =>
      `${percent(row.decided_share_a)} → ${percent(row.decided_share_b)}` },
  ], problems);
}

/** @param {Comparison} comparison */
function drawFlips({ flips }) {
  return tableCard({ title: "Flipped verdicts" }, [
    PROBLEM,
    { title: "Name", class: "mono", cell: (row) => row.name },
    { title: "In A", cell: (row) => candidateLink(row.id_a, row.verdict_a) },
    { title: "In B", cell: (row) => candidateLink(row.id_b, row.verdict_b) },
  ], flips);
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
  const isChosen = Boolean(query.a && query.b);
  const parts = [drawOutcome, drawProblems, ...(query.by ? [] : [drawFlips, drawTimes, drawErrors])];
  const [{ sweeps, choices }, body] = await Promise.all([
    fetchChoices(signal),
    isChosen
      ? requestJson("v1/compare", { query, signal })
        .then((comparison) => parts.flatMap((draw) => draw(comparison)), failure)
      : el("section", { class: "card" }, empty("Choose two sweeps, runs, models or devices.")),
  ]);
  /** @param {import("../lib/route.js").Query} changes */
  function urlWith(changes) {
    // The first side that is chosen sets the depth. Runs and models seldom have pairs, and may be too large for them.
    const first = !query.a && !query.b && String(changes.a ?? changes.b ?? "");
    const hasPairs = !first || sweeps.includes(first) || first.startsWith("device=");
    return pageUrl("compare", { ...(!hasPairs && { by: "problem" }), ...query, ...changes });
  }
  const filtering = { filters: query, urlWith };
  const depth = segments("Depth", [
    { text: "Problems", href: urlWith({ by: "problem" }), isCurrent: Boolean(query.by) },
    { text: "Problems and pairs", href: urlWith({ by: null }), isCurrent: !query.by },
  ]);
  const actions = isChosen && [
    downloadButton({ text: "Markdown", file: "comparison.md" }, "v1/compare", { ...query, format: "markdown" }),
    downloadButton({ text: "CSV", file: "comparison.csv" }, "v1/compare", { ...query, format: "csv" }),
  ];
  const subtitle = "Problem by problem, and in pairs of configurations or records";
  return page({ title: "Compare", subtitle, actions: [depth, actions] },
    el("div", { class: "row fields" },
      filterMenu("a", "A", choices, filtering, "Choose…"),
      filterMenu("b", "B", choices, filtering, "Choose…"),
      !query.by && filterField("top", "Top K", { type: "number", min: 1, placeholder: 5 }, filtering)),
    filterChips(["a", "b", "by", "top"], filtering),
    body);
}

/** @type {import("../lib/route.js").Page} */
export const comparePage = { name: "compare", title: "Compare", render };

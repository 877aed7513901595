/* What a verdict rests on: timing, launches, checked cases, and what produced it. */
import { el } from "../lib/dom.js";
import { bytes, count, duration, figure, percent, sizes, words } from "../lib/format.js";
import { candidatesUrl } from "../lib/results.js";
import { badge, card, disclosure, facts, stat, table } from "./basics.js";
import { chart } from "./chart.js";

/** @type {Record<string, string>} By task_found_by. A task that the record named needs no remark. */
const TASK_SOURCES = { prompt: ", from the prompt", problem_name: ", from the problem's name", inferred: ", guessed" };

/** @param {Result} result */
export function timingCard({ benchmark }) {
  if (!benchmark) return null;
  const { median_ms, min_ms, max_ms, cv_percent, tflops, gb_per_s, speedup, samples_ms = [] } = benchmark;
  const note = [
    benchmark.noisy && badge("noisy", "warning"),
    benchmark.throttled && badge("throttled", "warning"),
    `${sizes(benchmark.sizes)} · ${benchmark.mode}`,
  ];
  const figures = el("div", { class: "stats" },
    stat({ label: "Median", value: duration(median_ms), detail: `${duration(min_ms)} to ${duration(max_ms)}` }),
    stat({ label: "Variation", value: figure(cv_percent, "%"), detail: `Over ${benchmark.runs} runs` }),
    stat({ label: "Speed-up", value: figure(speedup, "×"), detail: `Baseline ${duration(benchmark.baseline_ms)}` }),
    stat({ label: "TFLOPS", value: figure(tflops), detail: `${figure(gb_per_s)} GB/s` }),
    "own_kernel_share" in benchmark
      ? stat({ label: "In its own kernels", value: percent(benchmark.own_kernel_share) })
      : stat({ label: "Of the roofline", value: percent(benchmark.roofline_fraction) }));
  const samples = chart({
    type: "bar",
    description: "The time of each run",
    axis: "Run",
    labels: samples_ms.map((_, index) => String(index + 1)),
    series: [{ name: "Time", tone: "accent", values: samples_ms }],
    format: duration,
  });
  return card({ title: "Timing", note, flush: true }, figures, el("div", { class: "padded" }, samples));
}

/** @param {Result} result */
export function launchesCard({ launches = [] }) {
  return launches.length > 0 && card({ title: "Launches", note: "At the benchmark size", flush: true }, table([
    { title: "Kernel", class: "mono clip", cell: (launch) => launch.kernel },
    { title: "Grid", cell: (launch) => launch.grid.join(" × ") },
    { title: "Block", cell: (launch) => launch.block.join(" × ") },
    { title: "Dynamic shared", class: "number", cell: (launch) => bytes(launch.shared_bytes) },
    { title: "Line", class: "number", cell: (launch) => launch.line },
  ], launches));
}

/** @param {Result} result */
export function kernelsCard({ kernels = [], target }) {
  return kernels.length > 0 && card({ title: "Kernels", note: `As assembled for ${target}`, flush: true }, table([
    { title: "Kernel", class: "mono clip", cell: (kernel) => kernel.name },
    { title: "Registers", class: "number", cell: (kernel) => kernel.registers },
    { title: "Static shared", class: "number", cell: (kernel) => bytes(kernel.shared_bytes) },
    { title: "Stack", class: "number", cell: (kernel) => bytes(kernel.stack_bytes) },
    { title: "Spills", class: "number", cell: (kernel) => bytes(kernel.spill_store_bytes + kernel.spill_load_bytes) },
  ], kernels));
}

/** @param {Result} result */
export function casesCard({ cases = [], coverage }) {
  const outcome = (/** @type {boolean | null} */ passed) =>
    (passed === null ? badge("undecided") : badge(passed ? "passed" : "failed"));
  const list = () => table([
    { title: "Sizes", class: "mono", cell: (each) => sizes(each.sizes) },
    { title: "Inputs", cell: (each) => each.pattern },
    { title: "Engine", cell: (each) => each.engine },
    { title: "Largest relative error", class: "number", cell: (each) => figure(each.max_relative_error) },
    { title: "Outcome", cell: (each) => outcome(each.passed) },
  ], cases);
  return cases.length > 0 && card({ title: "Checked cases" },
    el("p", {}, coverage?.summary), disclosure(`Show each case (${count(cases.length)})`, list));
}

/** @param {Result} result */
export function originCard(result) {
  const { entry, ran_on, provenance = {} } = result;
  const linked = (/** @type {"model" | "author" | "run" | "batch" | "problem" | "task" | "lane"} */ name) =>
    result[name] && el("a", { href: candidatesUrl({ [name]: result[name] }) }, result[name]);
  return card({ title: "Origin" }, facts([
    ["Id", el("code", {}, result.id)],
    ["Model", linked("model")],
    ["Author", linked("author")],
    ["Run", linked("run")],
    ["Step", result.step],
    ["Batch", linked("batch")],
    ["Problem", result.problem !== result.task && linked("problem")],
    ["Task", result.task && [linked("task"), TASK_SOURCES[result.task_found_by ?? ""]]],
    ["Entry", entry && [...new Set([entry.kind, entry.name, entry.inferred && "guessed"])].filter(Boolean).join(", ")],
    ["Lane", result.lane && linked("lane")],
    ["Judged for", result.target],
    ["Ran on", ran_on && [ran_on.device, ran_on.arch].filter(Boolean).join(", ")],
    ["Seed", provenance.seed ? el("code", {}, String(provenance.seed)) : null],
    ["Versions", ["kassay", "nvrtc", "driver", "pytorch"].filter((name) => provenance[name])
      .map((name) => `${name} ${provenance[name]}`).join(", ")],
    ["Meta", (result.meta ?? null) !== null && el("code", {}, JSON.stringify(result.meta))],
  ]));
}

/** @param {Result} result */
export function hashesCard({ sha256 = {} }) {
  const rows = facts(Object.entries(sha256).map(([name, hash]) =>
    [name === "ptx" ? "PTX" : words(name),
      hash && el("a", { class: "hash", href: candidatesUrl({ sha256: hash }), title: hash }, hash)]));
  return rows.hasChildNodes() && card({ title: "SHA-256", note: "Each links to all that share it" }, rows);
}

/* What a result says: its tier, stages, findings and scores. */
import { el } from "../lib/dom.js";
import { duration, figure, percent, score, words } from "../lib/format.js";
import { isWaiting, STAGES } from "../lib/results.js";
import { badge, card, disclosure, facts, meter, plainText } from "./basics.js";

/** @param {Result} result */
export function tierBadge({ tier, status }) {
  return badge(tier ?? status);
}

/**
 * The verdict in one sentence.
 * @param {Result} result
 */
export function verdictInWords(result) {
  if (isWaiting(result)) return "The verdict will appear here.";
  if (result.status === "cancelled") return "Its batch was cancelled before it ran.";
  if (result.status === "error") return `A fault of the service, not of the candidate: ${result.error}`;
  if (result.provisional) {
    const { tier, reward } = result.provisional;
    return `Too large to judge here. At reduced sizes it is provisionally ${tier}, for a reward of ${score(reward)}.`;
  }
  if (result.tier === "unverified")
    return `It could not be judged: ${String(result.unverified_reason).replaceAll("_", " ")}.`;
  if (result.tier === "gold") return "Right on every case, and its score reaches the bar.";
  if (result.tier === "reject") return "There is no kernel here that is worth mending.";
  return result.correct ? "Right on every case, but short of gold." : "Wrong, but worth mending.";
}

/** @param {Result} result */
export function stageStrip(result) {
  return el("ol", { class: "stages", "aria-label": "Stages" }, Object.entries(STAGES).map(([stage, label]) => {
    const { status = result.status, ms = null } = result.stages?.[stage] ?? {};
    const time = ms === null || status === "skipped" ? "" : ` · ${duration(ms)}`;
    return el("li", { "data-tone": status }, el("strong", {}, label), el("span", {}, words(status), time));
  }));
}

/**
 * @param {Result} result
 * @param {(line: number) => void} showLine
 */
export function findingsList({ findings = [] }, showLine) {
  const rank = (/** @type {Finding} */ { severity }) => ["error", "warning", "info"].indexOf(severity);
  const items = [...findings].sort((a, b) => rank(a) - rank(b)).map(({ code, severity, line, message, hint }) =>
    el("div", { class: "finding" },
      el("div", { class: "row" },
        badge(code, severity),
        el("span", { class: "note" }, severity),
        line ? el("button", { class: "link", onclick: () => showLine(line) }, `line ${line}`) : null),
      el("p", {}, message),
      hint ? el("p", { class: "muted" }, hint) : null));
  return items.length > 0 && card({ title: "Findings" }, el("div", { class: "stack" }, items));
}

/** @param {Record<string, unknown>} measurements */
function measurementsList(measurements) {
  return facts(Object.entries(measurements).map(([name, value]) =>
    [words(name), typeof value === "number" ? figure(value) : JSON.stringify(value)]));
}

/** @param {Result} result */
export function scoresCard({ scores = {}, score_details = {}, reward, status }) {
  const { total, ...parts } = scores;
  const bars = Object.entries(parts).map(([name, value]) => {
    const reasons = score_details[name]?.reasons ?? [];
    const measurements = score_details[name]?.measurements ?? {};
    return el("div", { class: "bar" },
      el("span", {}, words(name)),
      value === null ? el("span", { class: "muted" }, "Not measured") : el("strong", {}, score(value)),
      meter(value),
      reasons.length > 0 && el("ul", {}, reasons.map((reason) => el("li", {}, reason))),
      Object.keys(measurements).length > 0 && disclosure("Measurements", () => measurementsList(measurements)));
  });
  return status === "done" && card({ title: "Scores", note: `Total ${score(total)} · reward ${score(reward)}` },
    el("div", { class: "stack" }, bars));
}

/** @param {Result} result */
export function evidenceCard({ evidence, replaced_share }) {
  const tones = { full: "passed", sampled: "warning", none: "unverified" };
  /** @type {[string, import("../lib/dom.js").Content][]} */
  const checks = Object.entries(evidence ?? {})
    .map(([name, { extent, why }]) => [words(name), [badge(extent, tones[extent]), " ", why]]);
  const rows = facts([...checks, ["Work replaced", percent(replaced_share)]]);
  return rows.hasChildNodes() && card({ title: "Evidence", note: "How much was checked" }, rows);
}

/** @param {Result} result */
export function feedbackCard({ feedback }) {
  return feedback ? card({ title: "Feedback", note: "To hand back to the model" }, plainText(feedback)) : null;
}

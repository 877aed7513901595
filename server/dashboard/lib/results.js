/* What the pages know about results: their vocabulary, and how to fetch them. */
import { request, requestJson } from "./api.js";
import { sleep } from "./poll.js";
import { pageUrl } from "./route.js";

export const TIERS = ["gold", "repair", "reject", "unverified"];

/** In the order that they run. */
export const STAGES = { syntax: "Syntax", api: "API", compile_execute: "Compile and run", benchmark: "Benchmark" };

/** Stands for a model, a problem or a run that a record did not name. */
export const UNNAMED = "(none)";

/**
 * The list of the candidates behind a figure.
 * @param {import("./route.js").Query} filters
 */
export function candidatesUrl(filters) {
  return pageUrl("candidates", filters);
}

/**
 * @param {string} id
 * @param {string} part
 */
export function resultPath(id, part = "") {
  return `v1/candidates/${encodeURIComponent(id)}${part && `/${part}`}`;
}

/** @param {Result} result */
export function resultName(result) {
  return String(result.record_id ?? "") || result.id;
}

/** @param {Result} result */
export function isWaiting(result) {
  return result.status === "queued" || result.status === "running";
}

/**
 * Resolves when the result no longer waits.
 * @param {Result} result
 * @param {AbortSignal} signal
 */
export async function finished(result, signal) {
  let latest = result;
  while (isWaiting(latest)) {
    // A server that is stopping answers at once, so each round takes a least time.
    const pause = sleep(200, signal);
    [latest] = await Promise.all([requestJson(resultPath(result.id), { query: { wait: 20 }, signal }), pause]);
  }
  return latest;
}

/**
 * The extracted source, or null where there is none.
 * @param {Result} result
 * @param {AbortSignal} signal
 */
export async function fetchSource(result, signal) {
  if (!result.sha256?.source) return null;
  const response = await request(resultPath(result.id, "source"), { signal, alsoAccept: 404 });
  return response.ok ? response.text() : null;
}

/**
 * @param {string | null} by
 * @param {import("./route.js").Query} filters
 * @param {import("./api.js").Call} call
 * @returns {Promise<Stats>}
 */
export function fetchStats(by, filters, call) {
  return requestJson("v1/stats", { ...call, query: { ...filters, by } });
}

/**
 * Each once, with "" for none, and in order: "step-9" comes before "step-10".
 * @param {(string | null)[]} names
 */
function sortedNames(names) {
  return [...new Set(names.map((name) => name ?? ""))].sort(new Intl.Collator("en", { numeric: true }).compare);
}

/**
 * The names for menus.
 * @param {import("./api.js").Call} call
 */
export async function fetchLabels(call) {
  const lists = Object.entries(await requestJson("v1/labels", call));
  return /** @type {Labels} */ (Object.fromEntries(lists.map(([key, names]) => [key, sortedNames(names)])));
}

/**
 * A group's value of a key, as a filter takes it.
 * @param {Group} group
 * @param {string} key
 */
export function keyOf(group, key) {
  return String(/** @type {Record<string, any>} */ (group)[key] ?? "");
}

/**
 * @param {Group[]} groups
 * @param {string} key
 */
export function valuesOf(groups, key) {
  return sortedNames(groups.map((group) => keyOf(group, key)));
}

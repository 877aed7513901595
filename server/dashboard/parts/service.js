/* The server's state right now: a line in the masthead, and a card for the overview. */
import { requestJson } from "../lib/api.js";
import { byId, el, fill } from "../lib/dom.js";
import { bytes, count, figure, words } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { candidatesUrl } from "../lib/results.js";
import { badge, card, empty, facts, meter, stat } from "./basics.js";

const PAUSE_MS = 2000;
const PATIENCE_MS = 10000;

/** @type {Health | null} Null while the server does not answer. */
let health = null;

export function latestHealth() {
  return health;
}

/** @returns {[string, string]} A tone, and the words for it. */
function summary() {
  if (!health) return ["error", "The server does not answer"];
  if (health.status !== "ok") return ["warning", words(health.status).replace("gpu", "a GPU")];
  if (health.unserved_targets?.length) return ["warning", `No worker takes ${health.unserved_targets.join(", ")}`];
  if (!health.engine) return ["passed", "Ready"];
  const engine = health.engine === "cpu" ? "CPU engine" : health.devices?.[0]?.name ?? "GPU";
  return ["passed", `${engine} · judging for ${health.target}`];
}

/** @param {Health} state */
function machines({ workers = [], devices = [], sandbox = {}, version, toolkit, worker_restarts }) {
  const workerBars = workers.map(({ name, jobs, running, finished, ready, targets }) =>
    el("div", { class: "bar" },
      el("span", {}, "Worker ", el("strong", {}, name), targets ? ` · ${targets.join(", ")}` : "",
        ready === false ? " · takes no work" : ""),
      el("span", { class: "muted" }, `${running} of ${jobs} busy · ${count(finished)} done`),
      meter(Math.min(1, running / jobs))));
  const cards = devices.map(({ name, arch, memory_bytes, state, worker }) =>
    el("div", { class: "row apart" }, `${worker ? `${worker}: ` : ""}${name} · ${arch} · ${bytes(memory_bytes)}`,
      badge(state, "accent")));
  const layers = Object.entries(sandbox).map(([layer, isOn]) =>
    (isOn ? badge(layer, "passed") : badge(`no ${layer}`, "warning")));
  return el("div", { class: "stack padded" }, workerBars, cards, facts([
    ["Sandbox", layers.length > 0 ? el("div", { class: "row" }, layers) : "On the workers"],
    ["Versions", `kassay ${version}${toolkit ? `, NVRTC ${toolkit.nvrtc}` : ""}`],
    ["Worker restarts", worker_restarts],
  ]));
}

function serviceBody() {
  if (!health?.queue) return empty(summary()[1]);
  const { waiting, running, per_second } = health.queue;
  const href = candidatesUrl({ status: "queued" });
  const load = el("div", { class: "stats" },
    stat({ label: "Waiting", value: count(waiting), href }),
    stat({ label: "Running", value: count(running), href }),
    stat({ label: "Per minute", value: figure(per_second * 60) }));
  return [load, machines(health)];
}

/** It keeps itself fresh while it is on the page. */
export function serviceCard() {
  return card({ title: "Service", note: "Live", flush: true }, el("div", { id: "service-load" }, serviceBody()));
}

export async function refreshHealth() {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  const call = { alsoAccept: 503, inBackground: true, signal: patience.signal };
  health = await requestJson("healthz", call).catch(() => null);
  clearTimeout(timer);

  // The masthead's line is read aloud whenever it is replaced.
  const [tone, text] = summary();
  const line = byId("service");
  if (line.textContent !== text) fill(line, el("span", { class: "dot", "data-tone": tone }, text));

  const load = document.getElementById("service-load");
  if (load && !load.querySelector(":focus-visible")) fill(load, serviceBody());
}

export function watchService() {
  refreshHealth();
  poll(PAUSE_MS, refreshHealth);
}

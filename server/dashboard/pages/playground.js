/* Paste a response, and watch its verdict arrive. "#/playground/ID" starts from a stored record. */
import { requestJson, serverUrl } from "../lib/api.js";
import { el, fill, fillSlots, fromTemplate } from "../lib/dom.js";
import { fetchSource, finished, resultPath } from "../lib/results.js";
import { itemUrl } from "../lib/route.js";
import { card, columns, failure, page } from "../parts/basics.js";
import { revealLine, sourceView } from "../parts/code.js";
import { timingCard } from "../parts/evidence.js";
import { findingsList, scoresCard, stageStrip, tierBadge, verdictInWords } from "../parts/verdict.js";

/** @typedef {{response?: string, task?: string | object, model?: string} & Record<string, unknown>} Draft */

const MOST_FILE_BYTES = 16 << 20;

/** @type {Draft} The record being written, which outlasts a visit to another page. */
let draft = {};

/**
 * @param {Result} result
 * @param {string | null} source
 */
function verdictView(result, source) {
  const details = el("a", { href: itemUrl("candidates", result.id) }, "All the details");
  const hasLines = result.findings?.some(({ line }) => line);
  return [
    card({ title: "Verdict", note: details },
      el("div", { class: "stack" },
        el("p", { role: "status" }, tierBadge(result), " ", verdictInWords(result)), stageStrip(result))),
    findingsList(result, revealLine),
    source && hasLines && card({ title: "Source", flush: true }, sourceView(source, result.findings)),
    timingCard(result),
    scoresCard(result),
  ];
}

/**
 * @param {HTMLElement} output
 * @param {AbortSignal} signal
 */
async function validate(output, signal) {
  const queued = await requestJson("v1/candidates", { body: { ...draft, run: "playground" }, signal });
  fill(output, verdictView(queued, null));
  output.firstElementChild?.scrollIntoView({ block: "nearest" });
  const result = await finished(queued, signal);
  fill(output, verdictView(result, await fetchSource(result, signal)));
}

/**
 * A file is a whole record in JSON, or else a response.
 * @param {File} file
 * @returns {Promise<Draft>}
 */
async function readDraft(file) {
  if (file.size > MOST_FILE_BYTES) throw new Error(`${file.name} is too large to edit. Use kassay submit.`);
  if (/\.(jsonl|csv|gz|zst)$/.test(file.name)) throw new Error(`${file.name} is a batch. Use kassay submit.`);
  const text = await file.text();
  const record = file.name.endsWith(".json") ? JSON.parse(text) : { task: draft.task, response: text };
  if (typeof record?.response !== "string") throw new Error(`${file.name} has no "response".`);
  return record;
}

/**
 * Keeps the form and the draft equal, and gives the function that loads another draft.
 * @param {HTMLFormElement} form
 * @param {TaskSummary[]} tasks
 */
function bindDraft(form, tasks) {
  fill(form.task,
    el("option", { value: "" }, "Let kassay find it"), tasks.map(({ name }) => el("option", {}, name)));
  const describeTask = () => fillSlots(form, {
    task: tasks.find(({ name }) => name === form.task.value)?.signature,
  });
  for (const name of ["task", "model", "response"])
    form[name].addEventListener("input", () => (draft[name] = form[name].value || undefined));
  form.task.addEventListener("change", () => {
    draft = { response: draft.response, model: draft.model, task: form.task.value || undefined };
    describeTask();
  });

  return (/** @type {Draft} */ record) => {
    // An edited record is a new one, and no part of the old one's repair chain.
    draft = { ...record, id: undefined, repair_of: undefined };
    form.task.value = typeof draft.task === "string" ? draft.task : "";
    form.model.value = draft.model ?? "";
    form.response.value = draft.response ?? "";
    describeTask();
  };
}

/**
 * Takes a file from the button, or one that is dropped on the text.
 * @param {HTMLFormElement} form
 * @param {(file: File) => void} take
 */
function acceptFiles(form, take) {
  /** @type {HTMLTextAreaElement} */
  const area = form.response;
  form.open.addEventListener("click", () => form.file.click());
  form.file.addEventListener("change", () => {
    take(form.file.files[0]);
    form.file.value = "";
  });
  area.addEventListener("dragover", (event) => {
    event.preventDefault();
    area.classList.add("drop-target");
  });
  area.addEventListener("dragleave", () => area.classList.remove("drop-target"));
  area.addEventListener("drop", (event) => {
    area.classList.remove("drop-target");
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    take(file);
  });
}

function scriptHelp() {
  const help = fromTemplate("first-post", { url: serverUrl, title: "The verdict will appear here", invitation: null });
  help.classList.add("compact");
  return help;
}

/** @param {import("../lib/route.js").View} view */
async function render({ item, query, signal }) {
  const { items: tasks } = await requestJson("v1/tasks", { signal });
  const form = /** @type {HTMLFormElement} */ (fromTemplate("playground-form"));
  const output = el("div", { class: "stack", id: "verdict" }, scriptHelp());
  const showFailure = (/** @type {Error} */ error) => fill(output, failure(error));

  const load = bindDraft(form, tasks);
  // An edit by hand must not count for or against the model that wrote the original.
  if (item) load({ ...(await requestJson(resultPath(item, "record"), { signal })), model: undefined });
  else load(query.task && query.task !== draft.task ? { task: query.task } : draft);

  acceptFiles(form, (file) => readDraft(file).then(load, showFailure));
  form.example.addEventListener("click", () => requestJson("dashboard/example.json").then(load, showFailure));
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.validate.click();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    form.validate.disabled = true;
    await validate(output, signal).catch(showFailure);
    form.validate.disabled = false;
  });
  return page({ title: "Playground", subtitle: "Results are stored like any other, in the run “playground”." },
    columns("even", el("div", {}, form), output));
}

/** @type {import("../lib/route.js").Page} */
export const playgroundPage = { name: "playground", title: "Playground", render };

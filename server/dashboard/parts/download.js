/* Saving the current filter's matches, as they are or as a dataset. */
import { request, saveFile } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { failure } from "./basics.js";

const KINDS = {
  results: "Results",
  sft: "SFT chats",
  repair: "Repair examples",
  preference: "Preference pairs",
  kernelbot: "KernelBot rows",
  "ptx-pairs": "PTX and CUDA pairs",
};
const DEDUPES = { none: "With duplicates", exact: "No exact duplicates", normalised: "No near duplicates" };
const FORMATS = { jsonl: "JSON Lines", csv: "CSV", parquet: "Parquet" };

/**
 * @param {string} name
 * @param {string} label
 * @param {Record<string, string>} choices
 */
function menu(name, label, choices) {
  return el("select", { id: `download-${name}`, "aria-label": label },
    Object.entries(choices).map(([value, text]) => el("option", { value }, text)));
}

/**
 * @param {Record<string, string>} filters
 * @param {{as: string, dedupe: string, format: string}} choice
 */
async function download(filters, choice) {
  // Plain results come whole, with their findings and cases. An export has flat columns.
  const isWhole = choice.as === "results" && choice.format === "jsonl" && choice.dedupe === "none";
  const response = await (isWhole
    ? request("v1/candidates", { query: { ...filters, format: "jsonl" } })
    : request("v1/export", { query: { ...filters, ...choice } }));
  const contents = await response.blob();
  if (contents.size === 0) throw new Error("No match gives a row of that kind.");
  saveFile(`kassay-${choice.as}.${choice.format}`, contents);
}

/** @param {Record<string, string>} filters */
export function downloadControls(filters) {
  const problem = el("div", { class: "row" });
  const kind = menu("as", "What to download", KINDS);
  const dedupe = menu("dedupe", "Duplicates", DEDUPES);
  const format = menu("format", "Format", FORMATS);
  const button = el("button", { type: "button", id: "download" }, "Download");
  /** @param {boolean} isBusy */
  function showBusy(isBusy) {
    button.disabled = isBusy;
    fill(button, isBusy ? "Downloading…" : "Download");
  }
  button.addEventListener("click", async () => {
    showBusy(true);
    fill(problem);
    await download(filters, { as: kind.value, dedupe: dedupe.value, format: format.value })
      .catch((error) => fill(problem, failure(error)));
    showBusy(false);
  });
  return [problem, kind, dedupe, format, button];
}

/* One candidate: what was asked, what was answered, and all that was found. */
import { requestJson, saveFile } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { fetchSource, finished, isWaiting, resultName, resultPath } from "../lib/results.js";
import { go, itemUrl } from "../lib/route.js";
import { card, columns, disclosure, empty, page, plainText } from "../parts/basics.js";
import { diffView, revealLine, sourceView } from "../parts/code.js";
import { casesCard, hashesCard, kernelsCard, launchesCard, originCard, timingCard } from "../parts/evidence.js";
import {
  evidenceCard, feedbackCard, findingsList, scoresCard, stageStrip, tierBadge, verdictInWords,
} from "../parts/verdict.js";

/**
 * @param {Result} result
 * @param {string | null} source
 * @param {string} response
 */
function sourceCard(result, source, response) {
  if (!source) return card({ title: "Response", note: "No source was extracted" }, plainText(response));
  return card({ title: "Source", note: result.extraction?.chosen, flush: true },
    sourceView(source, result.findings), disclosure("The whole response", () => plainText(response)));
}

/**
 * The rounds of the repair chain, and what this one changed.
 * @param {Result} result
 * @param {string | null} source
 * @param {AbortSignal} signal
 */
async function chainCard(result, source, signal) {
  /** @type {{items: Result[]}} */
  const { items } = await requestJson(resultPath(result.id, "chain"), { signal });
  if (items.length < 2) return null;
  const rounds = items.map((each) =>
    el("a", { class: "button", href: itemUrl("candidates", each.id), "aria-current": each.id === result.id },
      `Round ${each.round} `, tierBadge(each)));

  // The first round mends nothing, so it shows what its first repair changed.
  const parent = items.find(({ id }) => id === result.repair_of);
  const other = parent ?? items.find(({ repair_of }) => repair_of === result.id);
  const otherSource = other && (await fetchSource(other, signal));
  const [before, after] = parent ? [otherSource, source] : [source, otherSource];
  const round = parent?.round ?? result.round;
  return card({ title: "Repair chain", note: `From round ${round} to round ${round + 1}`, flush: true },
    el("nav", { class: "row rounds", "aria-label": "Rounds" }, rounds),
    before || after ? diffView(before ?? "", after ?? "") : empty("Neither round has a source."));
}

/** @param {Result} result */
function actions(result) {
  const save = () => saveFile(`${result.id}.json`, new Blob([JSON.stringify(result, null, 2)]));
  return [
    el("a", { class: "button", href: itemUrl("playground", result.id) }, "Edit in the playground"),
    el("button", { type: "button", onclick: save }, "Download the result"),
  ];
}

/** @param {import("../lib/route.js").View} view */
export async function renderCandidate({ item, signal }) {
  /** @type {[Result, {prompt?: string, response: string}]} */
  const [result, { prompt, response }] = await Promise.all([
    requestJson(resultPath(item), { signal }), requestJson(resultPath(item, "record"), { signal }),
  ]);
  const source = await fetchSource(result, signal);
  const chain = await chainCard(result, source, signal);
  // Should the wait fail, the page stays as it is, and the masthead says that the server is away.
  if (isWaiting(result)) finished(result, signal).then(() => go(location.hash), () => {});

  document.title = `${resultName(result)} · kassay`;
  const about = [result.problem ?? result.task, result.model, moment(result.created_at)].filter(Boolean).join(" · ");
  const heading = {
    title: [resultName(result), tierBadge(result)],
    subtitle: [verdictInWords(result), el("br"), about],
    actions: actions(result),
  };
  return page(heading, stageStrip(result), columns("wide-first",
    el("div", { class: "stack" },
      findingsList(result, revealLine), chain, sourceCard(result, source, response), timingCard(result),
      launchesCard(result), kernelsCard(result), casesCard(result),
      prompt ? card({ title: "Prompt" }, plainText(prompt)) : null),
    el("div", { class: "stack" },
      scoresCard(result), evidenceCard(result), feedbackCard(result), originCard(result), hashesCard(result))));
}

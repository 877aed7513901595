/* Which model is best, and how a run is going. Its address holds filters, and `by`, `k` and `sort`. */
import { el } from "../lib/dom.js";
import { fetchLabels } from "../lib/results.js";
import { pageUrl } from "../lib/route.js";
import { columns, empty, page, segments } from "../parts/basics.js";
import { filterChips, filterField, filterMenu } from "../parts/filters.js";
import { fastCard, fetchRanking, rankingCard } from "../parts/ranking.js";
import { fetchCurves, growthCard, stepCards } from "../parts/steps.js";

const DEFAULT_K = 5;

/**
 * @param {Labels} labels
 * @param {import("../parts/filters.js").Filtering} filtering
 */
function drawControls(labels, filtering) {
  return [
    el("div", { class: "row fields" },
      filterMenu("model", "Model", labels.model, filtering),
      filterMenu("run", "Run", labels.run, filtering),
      filterMenu("problem", "Problem", labels.problem, filtering),
      filterMenu("by", "Rank each", ["run", "problem", "step", "author", ...labels.meta], filtering, "model"),
      filterField("k", "k of pass@k", { type: "number", min: 1, placeholder: DEFAULT_K }, filtering)),
    filterChips(["model", "run", "problem", "by", "k", "sort"], filtering),
  ];
}

/** @param {import("../lib/route.js").View} view */
async function render({ query, signal }) {
  const { by = "model", k = DEFAULT_K, sort, ...filters } = query;
  /** @type {import("../parts/filters.js").Filtering} */
  const filtering = { filters: query, urlWith: (changes) => pageUrl("experiments", { ...query, ...changes }) };
  const [labels, ranking, curves] = await Promise.all([
    fetchLabels({ signal }),
    fetchRanking({ by, k: String(Number(k)), sort }, filters, { signal }),
    fetchCurves(filters, { signal }),
  ]);
  const actions = segments("Order", ranking.merits.map((merit) =>
    ({ text: merit.title, href: filtering.urlWith({ sort: merit.name }), isCurrent: merit === ranking.sortedBy })));
  const figures = ranking.groups.length === 0
    ? el("section", { class: "card" }, empty("No result matches."))
    : [
      el("div", { class: "ranking" }, rankingCard(ranking, filters)),
      stepCards(curves),
      columns("even", fastCard(ranking), curves.runs.length > 0 && growthCard(curves)),
    ];
  return page({ title: "Experiments", subtitle: "Which model is best, and how a run is going", actions },
    drawControls(labels, filtering), figures);
}

/** @type {import("../lib/route.js").Page} */
export const experimentsPage = { name: "experiments", title: "Experiments", render };

/* The catalogue of tasks, and the prompt of each. */
import { request, requestJson } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { candidatesUrl, fetchStats } from "../lib/results.js";
import { itemUrl, pageUrl } from "../lib/route.js";
import { card, page, table } from "../parts/basics.js";
import { headline } from "../parts/tallies.js";

/** Records may bring tasks of their own, without end. */
const MOST_TALLIES = 2000;

/** @param {import("../lib/route.js").View} view */
async function renderCatalogue({ signal }) {
  /** @type {[{items: TaskSummary[]}, Stats]} */
  const [{ items }, { groups }] =
    await Promise.all([requestJson("v1/tasks", { signal }), fetchStats("task", { limit: MOST_TALLIES }, { signal })]);
  const tallies = new Map(groups.map((group) => [group.task, group]));
  items.sort((a, b) => (tallies.get(b.name)?.total ?? 0) - (tallies.get(a.name)?.total ?? 0));

  /**
   * @param {string} title
   * @param {(tally: Tally) => string} text
   * @param {import("../lib/route.js").Query} filters
   */
  const figureColumn = (title, text, filters) => ({
    title,
    class: "number",
    cell(/** @type {TaskSummary} */ { name }) {
      const tally = tallies.get(name);
      return tally && el("a", { href: candidatesUrl({ task: name, ...filters }) }, text(tally));
    },
  });
  const catalogue = table([
    { title: "Task", class: "clip", cell: ({ name }) => el("a", { href: itemUrl("tasks", name) }, name) },
    { title: "Computes", class: "prose optional", cell: (task) => task.title ?? task.description },
    figureColumn("Candidates", (tally) => count(tally.total), {}),
    figureColumn("Pass rate", (tally) => percent(tally.pass_rate), { correct: true }),
    figureColumn("Decided", (tally) => percent(tally.decided_share), { tier: "unverified" }),
    figureColumn("Gold", (tally) => count(tally.tiers.gold), { tier: "gold" }),
  ], items);
  return page({ title: "Tasks", subtitle: `${count(items.length)} in the catalogue, busiest first` },
    el("section", { class: "card flush" }, catalogue));
}

/** @param {import("../lib/route.js").View} view */
async function renderTask({ item, signal }) {
  const path = `v1/tasks/${encodeURIComponent(item)}`;
  /** @type {[TaskSummary, string, Stats]} */
  const [task, prompt, { overall }] = await Promise.all([
    requestJson(path, { signal }),
    request(`${path}/prompt`, { signal }).then((response) => response.text()),
    fetchStats(null, { task: item }, { signal }),
  ]);
  const actions = el("a", { class: "button primary", href: pageUrl("playground", { task: item }) }, "Try a response");
  return page({ title: task.name, subtitle: task.title, actions },
    headline(overall, { task: item }),
    card({ title: "Prompt", note: "To give a model" }, el("pre", { class: "plain wrapped whole" }, prompt)));
}

/** @type {import("../lib/route.js").Page} */
export const tasksPage = {
  name: "tasks",
  title: "Tasks",
  render: (view) => (view.item ? renderTask(view) : renderCatalogue(view)),
};

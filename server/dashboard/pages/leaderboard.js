/* The fastest correct kernels. Its address holds the query of GET /v1/leaderboard. */
import { requestJson } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { count, duration, figure, moment, sizes, words } from "../lib/format.js";
import { fetchLabels, UNNAMED } from "../lib/results.js";
import { itemUrl, pageUrl } from "../lib/route.js";
import { badge, card, empty, meter, page, segments, table } from "../parts/basics.js";
import { filterChips, filterMenu } from "../parts/filters.js";

const ENTRANTS = ["submission", "author", "model"];
const LONG_BOARD = 100;
const MOST_BOARDS = 100;

/** @typedef {import("../parts/filters.js").Filtering} Filtering */

/** @param {number} microseconds */
function time(microseconds) {
  return duration(microseconds / 1000);
}

/**
 * @param {Board} board
 * @param {Filtering} filtering
 */
function drawBoard(board, { urlWith }) {
  /**
   * A name leads to all of its submissions to this problem.
   * @param {"author" | "model"} key
   */
  const entrant = (key) => (/** @type {BoardEntry} */ entry) => entry[key] &&
    el("a", { href: urlWith({ problem: board.problem, [key]: entry[key], by: null, limit: LONG_BOARD }) },
      entry[key]);
  const entries = table([
    { title: "Rank", class: "number", cell: (entry) => entry.rank },
    { title: "Candidate", class: "clip", cell: ({ id, record_id }) =>
      el("a", { href: itemUrl("candidates", id) }, record_id ?? id) },
    { title: "Author", class: "clip optional", cell: entrant("author") },
    { title: "Model", class: "clip optional", cell: entrant("model") },
    { title: "Tier", class: "optional", cell: (entry) => badge(entry.tier) },
    { title: "Speed", class: "optional", cell: (entry) => meter(board.fastest_us / entry.median_us) },
    { title: "Median", class: "number", cell: (entry) => time(entry.median_us) },
    { title: "Speed-up", class: "number", cell: (entry) => figure(entry.speedup, "×") },
    { title: "Received", class: "number muted optional", cell: (entry) => moment(entry.created_at) },
  ], board.entries);
  const span = `${count(board.submissions)} timed, from ${time(board.fastest_us)} to ${time(board.slowest_us)}`;
  const title = `${board.problem ?? UNNAMED} on ${board.device ?? UNNAMED}`;
  return card({ title, note: `${sizes(board.sizes)} · ${span}`, flush: true }, entries);
}

/** @param {import("../lib/route.js").View} view */
async function render({ query, signal }) {
  const { by, limit, ...filters } = query;
  /** @type {Filtering} */
  const filtering = { filters, urlWith: (changes) => pageUrl("leaderboard", { ...query, ...changes }) };
  /** @type {[{boards: Board[]}, Labels]} */
  const [{ boards }, labels] = await Promise.all([
    requestJson("v1/leaderboard", { query, signal }),
    fetchLabels({ signal }),
  ]);
  const entrants = segments("Entrants", ENTRANTS.map((name) => ({
    text: `${words(name)}s`, href: filtering.urlWith({ by: name }), isCurrent: name === (by ?? ENTRANTS[0]),
  })));
  const length = el("a", { class: "button", href: filtering.urlWith({ limit: limit ? null : LONG_BOARD }) },
    limit ? "Show the top 10" : `Show the top ${LONG_BOARD}`);
  const nothing = el("section", { class: "card" },
    empty("Nothing here has a time that may be ranked. Only correct kernels are timed, and only on a GPU."));
  const subtitle = "Times compare only on one device, at the same sizes";
  return page({ title: "Leaderboard", subtitle, actions: length },
    el("div", { class: "row" }, entrants, filterChips(["problem", "device"], filtering)),
    el("div", { class: "row fields" },
      filterMenu("problem", "Problem", labels.problem, filtering),
      filterMenu("device", "Device", labels.device, filtering)),
    boards.length > 0 ? boards.slice(0, MOST_BOARDS).map((board) => drawBoard(board, filtering)) : nothing,
    boards.length > MOST_BOARDS && empty(`The first ${MOST_BOARDS} of ${count(boards.length)}. Choose a problem.`));
}

/** @type {import("../lib/route.js").Page} */
export const leaderboardPage = { name: "leaderboard", title: "Leaderboard", render };

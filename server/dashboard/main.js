/* Shows the page that the address names. To add a page, write pages/NAME.js and list it here. */
import { byId, el } from "./lib/dom.js";
import { currentRoute, pageUrl } from "./lib/route.js";
import { candidatesPage } from "./pages/candidates.js";
import { comparePage } from "./pages/compare.js";
import { experimentsPage } from "./pages/experiments.js";
import { leaderboardPage } from "./pages/leaderboard.js";
import { overviewPage } from "./pages/overview.js";
import { playgroundPage } from "./pages/playground.js";
import { sweepsPage } from "./pages/sweeps.js";
import { tasksPage } from "./pages/tasks.js";
import { failure } from "./parts/basics.js";
import { watchService } from "./parts/service.js";

/** In the order of the navigation bar. The first is the home page. */
const PAGES = [
  overviewPage, experimentsPage, candidatesPage, leaderboardPage, sweepsPage, comparePage, tasksPage, playgroundPage,
];

const main = byId("page");
let leaving = new AbortController();
let shownPath = "";

/** @param {import("./lib/route.js").Page | undefined} current */
function showNavigation(current) {
  const links = PAGES.map((page) =>
    el("a", { href: pageUrl(page.name), "aria-current": page === current && "page" }, page.title));
  byId("navigation").replaceChildren(...links);
}

/**
 * Puts a drawn page on the screen. Where only the filters changed, the keyboard's place is kept.
 * @param {Node} content
 * @param {string} path
 */
function present(content, path) {
  const focusedId = document.activeElement?.id;
  main.replaceChildren(content);
  main.removeAttribute("aria-busy");
  if (path === shownPath) {
    document.getElementById(focusedId || "page")?.focus({ preventScroll: true });
  } else if (shownPath) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  shownPath = path;
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const { name, item, query } = currentRoute();
  const page = name ? PAGES.find((each) => each.name === name) : PAGES[0];

  showNavigation(page);
  document.title = `${item || page?.title || "Not found"} · kassay`;
  main.setAttribute("aria-busy", "true");
  const drawing = page?.render({ item, query, signal }) ?? Promise.reject(new Error("There is no such page."));
  const content = await drawing.catch(failure);
  if (!signal.aborted) present(content, `${name}/${item}`);
}

byId("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", show);
watchService();
show();

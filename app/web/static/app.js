// The frame: tabs, the search box, the theme, and keeping the open page current.
// A page is a module with a `title`, `load(state)`, `draw(data, state)` and perhaps a `search` hint.

import { ask, changed, here } from "./data.js";
import { badge, h, prose } from "./dom.js";
import * as exporting from "./export.js";
import * as files from "./files.js";
import * as memory from "./memory.js";
import * as overview from "./overview.js";
import * as savings from "./savings.js";
import * as sessions from "./sessions.js";

const PAGES = new Map(Object.entries({ overview, files, sessions, memory, savings, export: exporting }));
const POLL_MS = 2000;
const TYPING_MS = 150;
const [tabs, project, theme, trouble, search, view] =
  ["tabs", "project", "theme", "trouble", "search", "view"].map((id) => document.getElementById(id));

let latest = 0;
let shown = "";
let polling, typing;

const openTab = () => (PAGES.has(here().tab) ? here().tab : "overview");

async function refresh() {
  clearTimeout(polling);
  const [turn, tab, { state }] = [++latest, openTab(), here()];
  try {
    const [data, status] = await Promise.all([PAGES.get(tab).load(state), ask("index_status")]);
    if (turn !== latest) return;
    drawProject(status, PAGES.get(tab).title);
    drawPage(tab, data, state);
    trouble.hidden = true;
  } catch (error) {
    if (turn !== latest) return;
    trouble.replaceChildren(...prose(error.message));
    trouble.hidden = false;
    if (view.dataset.tab !== tab) {
      view.replaceChildren();
      shown = "";
    }
  }
  if (!document.hidden) polling = setTimeout(refresh, POLL_MS);
}

/** Only on a change, and then keeping the reader's place: how far each list is scrolled, and the focus. */
function drawPage(tab, data, state) {
  const wanted = JSON.stringify([tab, state, data]);
  if (wanted === shown) return;
  const scrollers = () => [...view.querySelectorAll(".scroll, .list")];
  const places = view.dataset.tab === tab ? scrollers().map((one) => one.scrollTop) : [];
  const samePage = view.dataset.address === location.hash;
  const focused = view.contains(document.activeElement) && document.activeElement.href;
  view.replaceChildren(h("div.stack", PAGES.get(tab).draw(data, state)));
  scrollers().forEach((one, at) => (one.scrollTop = samePage || one.matches(".list") ? places[at] ?? 0 : 0));
  [...view.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
  if (!samePage && !(tab === "sessions" && view.dataset.tab === tab)) scrollTo(0, 0);
  shown = wanted;
  Object.assign(view.dataset, { tab, address: location.hash });
}

function drawProject(status, title) {
  const name = status.root.split("/").at(-1);
  document.title = `${title} · ${name} · ctxdeck`;
  project.title = status.root;
  project.replaceChildren(
    h("code", name, status.branch && h("span.muted", `@${status.branch}`)),
    badge(status.state === "empty" ? "not indexed" : status.state, status.state === "ready" ? "good" : "warning"));
}

function navigate() {
  clearTimeout(typing);
  for (const link of tabs.children) link.ariaCurrent = link.hash === `#${openTab()}` ? "page" : null;
  const hint = PAGES.get(openTab()).search;
  Object.assign(search, { hidden: !hint, placeholder: hint ?? "", value: here().state.q ?? "" });
  refresh();
}

search.addEventListener("input", () => {
  history.replaceState(null, "", changed({ q: search.value, offset: "", id: "", event: "", turn: "", turns: "" }));
  clearTimeout(typing);
  typing = setTimeout(refresh, TYPING_MS);
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && !search.hidden && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

theme.addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  localStorage.setItem("theme", style.colorScheme);
});

tabs.append(...[...PAGES].map(([name, page]) => h("a", { href: `#${name}` }, page.title)));
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
navigate();
document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";

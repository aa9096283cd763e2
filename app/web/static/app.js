// The frame: tabs, the search box, the theme, and keeping the open page current.
// A page is a module with a `title`, `load(state)`, `draw(data, state)` and perhaps a `search` hint.

import { ask, changed, here } from "./data.js";
import { badge, h, patch, prose } from "./dom.js";
import * as exporting from "./export.js";
import * as files from "./files.js";
import * as memory from "./memory.js";
import * as overview from "./overview.js";
import * as savings from "./savings.js";
import * as sessions from "./sessions.js";

const PAGES = new Map(Object.entries({ overview, files, sessions, memory, savings, export: exporting }));
const POLL_MS = 2000;
const TYPING_MS = 150;
const TROUBLES = { engine_stopped: "stopped", bad_settings: "bad settings" };
const [tabs, project, health, theme, trouble, search, view] =
  ["tabs", "project", "health", "theme", "trouble", "search", "view"].map((id) => document.getElementById(id));

let latest = 0;
let shown = "";
let polling, typing;

const openTab = () => (PAGES.has(here().tab) ? here().tab : "overview");

async function refresh() {
  clearTimeout(polling);
  const [turn, tab, { state }] = [++latest, openTab(), here()];
  const [data, status] = await Promise.allSettled([PAGES.get(tab).load(state), ask("index_status")]);
  if (turn !== latest) return;
  const error = status.reason ?? data.reason;
  drawProject(status, PAGES.get(tab).title);
  patch(trouble, [h("span", prose(error?.message ?? ""))]);
  trouble.hidden = !error;
  if (data.status === "fulfilled") drawPage(tab, data.value, state);
  else if (view.dataset.tab !== tab) {
    view.replaceChildren();
    shown = "";
  }
  if (!document.hidden) polling = setTimeout(refresh, POLL_MS);
}

/** Opening a call, or earlier turns, stays on the same page of a session. Any other address starts afresh. */
function drawPage(tab, data, state) {
  const wanted = JSON.stringify([tab, state, data]);
  if (wanted === shown) return;
  const page = JSON.stringify([tab, tab === "sessions" ? state.id : state]);
  patch(view, [h("div.stack", { "data-key": tab }, PAGES.get(tab).draw(data, state))]);
  if (view.dataset.page !== page) {
    for (const table of view.querySelectorAll(".scroll")) table.scrollTop = 0;
    scrollTo(0, 0);
    if (document.activeElement !== search) view.querySelector("[data-start]")?.scrollIntoView({ block: "nearest" });
  }
  shown = wanted;
  Object.assign(view.dataset, { tab, page });
}

function drawProject({ value: status, reason }, title) {
  if (status) {
    const name = status.root.split("/").at(-1);
    document.title = `${title} · ${name} · ctxdeck`;
    project.title = status.root;
    patch(project, [h("code", name, status.branch && h("span.muted", `@${status.branch}`))]);
  }
  patch(health, [status
    ? badge(status.state === "empty" ? "not indexed" : status.state, status.state === "ready" ? "good" : "warning")
    : badge(TROUBLES[reason.code] ?? "not answering", "bad")]);
}

function navigate() {
  clearTimeout(typing);
  for (const link of tabs.children) link.ariaCurrent = link.hash === `#${openTab()}` ? "page" : null;
  const hint = PAGES.get(openTab()).search;
  Object.assign(search, { hidden: !hint, placeholder: hint ?? "", value: here().state.q ?? "" });
  refresh();
}

search.addEventListener("input", () => {
  history.replaceState(null, "", changed({ q: search.value, offset: "", id: "", event: "", after: "" }));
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

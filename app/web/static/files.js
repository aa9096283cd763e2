import { meter } from "./charts.js";
import { PAGE, address, ask } from "./data.js";
import { card, chips, empty, h, pager, table } from "./dom.js";
import { bytes, counted, number } from "./format.js";

const LISTS = { "": "Largest first", path: "By path", skipped: "Skipped" };

export const title = "Files";
export const search = "Filter by path, language or reason";

export const load = ({ q, list, offset }) =>
  ask("list_files", { filter: q, skipped: list === "skipped", order: list ? "path" : "chunks", offset, limit: PAGE });

export function draw({ files, total }, state) {
  const { q, list = "" } = state;
  const most = Math.max(...files.map((file) => file.chunks));
  const columns = list === "skipped" ? [["Why", (file) => file.reason]] : [
    ["Language", (file) => h("span.muted", file.language)],
    ["Size", (file) => bytes(file.size), "number"],
    ["Lines", (file) => number(file.lines), "number"],
    ["Chunks", (file) => number(file.chunks), "number"],
    ["", (file) => meter(file.chunks / most), "bar"],
  ];
  const nothing = q ? empty("No file matches")
    : list === "skipped" ? empty("Nothing was skipped") : empty("Nothing is indexed", "Run `ctxdeck index`.");
  return [
    chips(Object.entries(LISTS).map(([name, label]) => [label, address("files", { q, list: name }), name === list])),
    card(counted(total, "file"), total ? table([["Path", path], ...columns], files) : nothing, pager(total, state)),
  ];
}

function path(file) {
  const cut = file.path.lastIndexOf("/") + 1;
  return h("code", h("span.muted", file.path.slice(0, cut)), file.path.slice(cut));
}

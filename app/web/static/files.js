import { meter } from "./charts.js";
import { PAGE, address, all, ask, askIfThere } from "./data.js";
import { card, chips, empty, h, pager, table } from "./dom.js";
import { bytes, counted, number } from "./format.js";

const LISTS = { "": "Largest first", path: "By path", skipped: "Skipped" };
const PATH = ["Path", path, "path"];
const WHY = ["Why", (file) => file.reason];

export const title = "Files";
export const search = "Filter by path, language or reason";

/** Someone who looks for a file that is not in the list wants to know why it is not. */
export async function load({ q, list, offset }) {
  const page = await ask("list_files", { filter: q, skipped: list === "skipped", order: list ? "path" : "chunks", offset, limit: PAGE });
  const sought = q?.trim();
  return all({
    ...page,
    skipped: sought && list !== "skipped" && ask("list_files", { filter: q, skipped: true, limit: PAGE }),
    why: sought && !page.total && askIfThere("why", { path: sought }),
  });
}

export function draw({ files, total, skipped, why }, state) {
  const { q, list = "" } = state;
  const most = Math.max(...files.map((file) => file.chunks));
  const columns = list === "skipped" ? [WHY] : [
    ["Language", (file) => h("span.muted", file.language), "optional"],
    ["Size", (file) => bytes(file.size), "number.optional"],
    ["Lines", (file) => number(file.lines), "number.optional"],
    ["Chunks", (file) => number(file.chunks), "number"],
    ["", (file) => meter(file.chunks / most), "bar.optional"],
  ];
  const nothing = q ? empty(`No ${list === "skipped" ? "skipped" : "indexed"} file matches`, why && !skipped?.total && `\`${why.path}\`: ${why.reason}`)
    : list === "skipped" ? empty("Nothing was skipped") : empty("Nothing is indexed", "Run `ctxdeck index`.");
  return [
    chips(Object.entries(LISTS).map(([name, label]) => [label, address("files", { q, list: name }), name === list])),
    card(counted(total, "file"), total ? table([PATH, ...columns], files) : nothing, pager(total, state)),
    skipped?.total > 0 && card(`${counted(skipped.total, "skipped file")} matching`, table([PATH, WHY], skipped.files)),
  ];
}

function path(file) {
  const cut = file.path.lastIndexOf("/") + 1;
  return h("code", h("span.muted", file.path.slice(0, cut)), file.path.slice(cut));
}

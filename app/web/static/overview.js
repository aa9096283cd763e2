import { donut, meter, swatch } from "./charts.js";
import { address, all, ask } from "./data.js";
import { amount, badge, card, h, prose, table, tile } from "./dom.js";
import { counted, estimated, known, moment, number, range, signed, signedShort } from "./format.js";
import { nothingBooked } from "./savings.js";

const LANGUAGES_SHOWN = 6;
const TONES = { ready: "good", failed: "bad", off: "" };
const WATCHING = { events: "followed as they happen", polling: "found by polling", off: "picked up before answers" };

export const title = "Overview";

export const load = () => all({
  index: ask("index_status"),
  savings: ask("savings"),
  memory: ask("memory_status"),
  attention: ask("review_attention"),
  settings: ask("settings"),
});

export const draw = ({ index, savings, memory, attention, settings }) => [
  h("div.tiles",
    tile("#savings", "Known tokens", signed(known(savings.totals)),
      savings.session_count ? `${estimated(savings.totals)} estimated` : "nothing booked"),
    tile("#files", "Files", number(index.files), counted(index.chunks, "chunk")),
    tile("#sessions", "Agents attached", memory.live.length, [...new Set(memory.live.map((one) => one.client))].join(", ")),
    tile("#memory?view=inbox", "Decisions waiting", memory.waiting + attention.drifted.length,
      memory.waiting + attention.drifted.length ? "answer them in the terminal UI" : "")),
  memory.notices.map((notice) => card("", h("p.warning", notice))),
  h("div.columns", card("Savings", savings.session_count ? savingsSummary(savings) : nothingBooked()), card("Index", indexState(index))),
  card("Settings in force", table([
    ["Key", (one) => h("code", one.key)],
    ["Value", (one) => h("code", JSON.stringify(one.value))],
    ["From", (one) => (one.source === "default" ? h("span.muted", "default") : badge(one.source, "accent"))],
    ["Meaning", (one) => h("span.muted", prose(one.description))],
  ], settings.toSorted((a, b) => (a.source === "default") - (b.source === "default")))),
];

function savingsSummary(report) {
  const line = (mark, label, { low, high }, where) =>
    h("a", { href: address("savings", where) }, mark, h("span", label), h("span", range(low, high, signedShort)));
  const buckets = report.buckets.filter((bucket) => bucket.tokens && bucket.part !== "costs");
  return [
    h("div.summary", donut(report), h("div.key",
      buckets.map((one) => line(swatch(one.part, one.name), one.label, one, { bucket: one.name })),
      line(swatch("costs"), "Costs", { low: report.totals.costs, high: report.totals.costs }, { part: "costs" }))),
    h("p.note", "The outer ring is what was saved, and the inner one what that cost. Hatched parts are estimates. ",
      "With them the net is ", amount(report.totals), "."),
  ];
}

function indexState(index) {
  const state = (name, done, total) => [
    badge(name, TONES[name] ?? "warning"),
    total > done && [` ${number(done)} of ${number(total)}`, meter(done / total)],
  ];
  const facts = {
    Text: state(index.state, index.progress.done, index.progress.total),
    Vectors: state(index.vector_state, index.vectors, index.vector_state === "embedding" ? index.chunks : 0),
    Changes: WATCHING[index.watching],
    Updated: index.indexed_at ? moment(index.indexed_at) : "never",
  };
  const problem = index.error || index.pause?.message || (index.state === "empty" && "Run `ctxdeck index` to build it.");
  const languages = index.languages.slice(0, LANGUAGES_SHOWN);
  return [
    h("dl", Object.entries(facts).map(([name, value]) => [h("dt", name), h("dd", value)])),
    problem && h("p.note.warning", prose(problem)),
    index.vector_note && h("p.note", prose(index.vector_note)),
    languages.length > 0 && table([
      ["Language", (one) => one.language],
      ["", (one) => meter(one.chunks / languages[0].chunks), "wide"],
      ["Files", (one) => number(one.files), "number"],
      ["Chunks", (one) => number(one.chunks), "number"],
    ], languages),
  ];
}

import { bucketBars, meter, swatch, trend } from "./charts.js";
import { PAGE, address, all, ask, askIfThere } from "./data.js";
import { amount, badge, card, chips, empty, h, pager, prose, table, tile } from "./dom.js";
import { counted, dayName, dollars, estimated, known, moment, number, percent, range, short, signed, usageTotal } from "./format.js";

const PERIODS = [["All time", ""], ["30 days", "30"], ["7 days", "7"], ["Today", "1"]];
const FILTERS = ["day", "part", "bucket", "tool", "session_id"];
const NET = "Net = measured savings + estimated savings − ctxdeck's own costs.";

export const title = "Savings";

export const nothingBooked = () =>
  empty("Nothing is booked", "Only an agent's calls count, never your own browsing. `ctxdeck setup` connects an agent.");

export function load(state) {
  const where = Object.fromEntries(FILTERS.map((name) => [name, state[name]]));
  const opened = state.entries || FILTERS.some((name) => state[name]);
  return all({
    report: ask("savings", { days: state.days }),
    use: (state.session_id || !opened) && askIfThere("token_use", { session_id: state.session_id, group: state.group, limit: PAGE }),
    entries: opened && ask("savings_entries", { ...where, days: state.days, offset: state.offset, limit: PAGE }),
  });
}

export function draw({ report, entries, use }, state) {
  const { days = "" } = state;
  const behind = (where) => address("savings", { days, ...where });
  const periods = PERIODS.map(([label, value]) =>
    [label, address("savings", { ...state, days: value, day: "", offset: "" }), value === days]);
  if (entries) return [chips(periods), drawUse(use, state), drawEntries(entries, report, state)];
  return [chips(periods), report.session_count ? drawReport(report, behind, drawUse(use, state)) : card("", nothingBooked())];
}

function drawReport(report, behind, use) {
  const { totals, reported } = report;
  const part = (name, label, value, note) => tile(behind({ part: name }), [swatch(name), label], value, note);
  const link = (where, text) => h("a", { href: behind(where) }, text);
  const unpriced = totals.usd != null && report.unpriced_entries > 0;
  return [
    h("div.tiles",
      part("measured", "Measured", signed(totals.measured), "text before against text after"),
      part("costs", "Costs", signed(totals.costs), `known net: ${signed(known(totals))}`),
      part("estimated", "Estimated", estimated(totals),
        Math.abs(totals.calls) >= 1 && `about ${counted(Math.round(Math.abs(totals.calls)), "call")} ${totals.calls > 0 ? "spared" : "added"}`),
      tile(behind({ entries: 1 }), "Net tokens", amount(totals), [
        range(totals.usd_low, totals.usd_high, dollars),
        unpriced && ` without ${counted(report.unpriced_entries, "unpriced entry", "unpriced entries")}`]),
      reported && tile("#sessions", "Of real usage", range(reported.low, reported.high, (end) => percent(end / usageTotal(reported.usage))),
        `${short(usageTotal(reported.usage))} reported in ${counted(reported.sessions, "session")}`)),
    card("The last 30 days", trend(report.trend, ({ day }) => behind({ day }))),
    use,
    card("By bucket", table([
      ["Bucket", (one) => link({ bucket: one.name }, one.label), "tight"],
      ["Kind", (one) => h("span.muted", one.part === "costs" ? "cost" : one.basis)],
      ["", bucketBars(report.buckets), "wide"],
      ["Entries", (one) => number(one.entries), "number"],
      ["Tokens", (one) => amount(one), "number"],
      ["Dollars", (one) => one.entries > 0 && dollars(one.usd), "number"],
    ], report.buckets.filter((one) => one.entries))),
    h("div.columns",
      card(report.session_count > report.sessions.length ? `The latest ${report.sessions.length} sessions` : "By session", table([
        ["Session", (one) => link({ session_id: one.id }, one.title || one.id), "clip"],
        ["Day", (one) => dayName(one.last_day), "number"],
        ["Net", (one) => amount(one.totals), "number"],
        ["Dollars", (one) => dollars(one.totals.usd), "number"],
        ["Usage", (one) => one.usage > 0 && short(one.usage), "number"],
      ], report.sessions)),
      card("By tool", table([
        ["Tool", (one) => link({ tool: one.name }, h("code", one.name)), "clip"],
        ["Calls", (one) => (one.calls || one.totals.net ? number(one.calls) : badge("never used", "warning")), "number"],
        ["Schema", (one) => one.schema_tokens || "", "number"],
        ["Net", (one) => amount(one.totals), "number"],
        ["Dollars", (one) => one.calls > 0 && dollars(one.totals.usd), "number"],
      ], report.tools))),
    card("How this is counted", h("dl",
      h("dt", "Baseline"), h("dd", report.baseline),
      h("dt", "Dollars"), h("dd", prose(report.pricing)),
      h("dt", "Prices"), h("dd", report.prices.map((price) => h("div", priceText(price)))))),
  ];
}

function drawUse(use, { days, group }) {
  if (!use?.session) return null;
  const groups = [...use.kinds, ...use.selections.filter((one) => one.name === "costliest" || use.searches)];
  const chosen = groups.find((one) => one.name === group);
  const open = (one) => h("a", { href: address("savings", { days, session_id: use.session.id, group: one.name }) }, one.label);
  return card(["Where the tokens went: ", use.session.title || use.session.id],
    table([
      ["Kind", open, "tight"],
      ["", (one) => meter(one.tokens / use.tokens), "wide"],
      ["Calls", (one) => number(one.calls), "number"],
      ["Tokens", (one) => number(one.tokens), "number"],
    ], groups),
    use.searches > 0 && h("p.note", `${use.enough} of ${counted(use.searches, "search", "searches")} needed no further read.`),
    groups.map((one) => one.advice && h("p.warning", prose(one.advice))),
    chosen && [h("p", h("strong", chosen.label), ": ", chosen.meaning), use.calls.length > 0 && table([
      ["Call", (one) => h("a", { href: address("sessions", { id: one.session, event: one.id }) }, h("code", one.name), ` ${one.summary}`), "clip"],
      ["Turn", (one) => one.turn, "number"],
      ["Tokens", (one) => number(one.tokens), "number"],
    ], use.calls)]);
}

function priceText({ model, source, listed_as, input, cached }) {
  if (source === "own_rate") return `Your own rate: $${input} a million tokens`;
  const name = (listed_as || model) + (source === "setting" ? " (assumed, from pricing.model)" : "");
  return input == null ? `${name}: no known price` : `${name}: $${input} a million tokens, $${cached} cached`;
}

function drawEntries({ entries, total, tokens }, report, state) {
  const buckets = report.buckets.filter((one) => one.name === state.bucket || one.part === state.part);
  const label = (name) => report.buckets.find((one) => one.name === name)?.label;
  const subject = label(state.bucket) ?? FILTERS.map((name) => state[name]).find(Boolean) ?? "net";
  return card(["Behind the figure: ", subject],
    h("p.note", h("a", { href: address("savings", { days: state.days }) }, "← All figures")),
    buckets.length ? h("dl", buckets.map((one) => [h("dt", one.label), h("dd", one.formula)])) : h("p", NET),
    h("p", counted(total, "entry", "entries"), " = ", signed(tokens), " tokens"),
    total > 0 && table([
      ["When", (one) => h("a", { href: address("sessions", { id: one.session }) }, moment(one.at)), "tight"],
      ["Bucket", (one) => label(one.bucket), "tight"],
      ["Tool and file", (one) => h("code", one.tool, h("span.muted", ` ${one.path}`))],
      ["Arithmetic", (one) => h("span.muted", one.formula)],
      ["Tokens", (one) => signed(one.tokens), "number"],
    ], entries),
    pager(total, state));
}

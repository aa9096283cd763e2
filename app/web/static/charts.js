// Measurements are drawn solid and estimates hatched, so that colour never has to tell them apart.

import { h, svg, tone } from "./dom.js";
import { dayName, dollars, known, range, signed, signedShort } from "./format.js";

const DATED_EVERY = 7;
const sum = (buckets) => buckets.reduce((total, bucket) => total + Math.abs(bucket.tokens), 0);
const share = (value) => `${value * 100}%`;

export const swatch = (part, name = "") => h(`i.swatch.${part}.${name}`);

/** The outer ring is what was saved. The inner one, on the same scale, is what that cost. */
export function donut(report) {
  const gains = report.buckets.filter((bucket) => bucket.tokens > 0);
  const losses = report.buckets.filter((bucket) => bucket.tokens < 0);
  const whole = Math.max(sum(gains), sum(losses));
  const ring = (buckets, r, width) => {
    const circle = { cx: 100, cy: 100, r, "stroke-width": width, pathLength: 100, transform: "rotate(-90 100 100)" };
    const arcs = buckets.map((bucket, at) => {
      const length = (Math.abs(bucket.tokens) / whole) * 100;
      const dashes = {
        "stroke-dasharray": `${Math.max(length - 0.5, length / 2)} 100`,
        "stroke-dashoffset": (-sum(buckets.slice(0, at)) / whole) * 100,
      };
      const title = svg("title", `${bucket.label}: ${signed(bucket.tokens)}`);
      return [
        svg(`circle.arc.${bucket.part}.${bucket.name}`, circle, dashes, title),
        bucket.part === "estimated" && svg("circle.hatching", circle, dashes),
      ];
    });
    return [svg("circle.track", circle), arcs];
  };
  const sure = known(report.totals);
  const stripes = { id: "hatch", width: 4, height: 4, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  return svg("svg.donut", { viewBox: "0 0 200 200", role: "img", "aria-label": `${signed(sure)} tokens known` },
    svg("pattern", stripes, svg("rect", { width: 1.6, height: 4 })),
    ring(gains, 88, 20),
    ring(losses, 70, 7),
    svg(`text.net.${tone({ low: Math.min(sure, report.totals.low), high: sure })}`, { x: 100, y: 102 }, signedShort(sure)),
    svg("text.muted", { x: 100, y: 121 }, "known tokens"));
}

/** Where zero lies on a scale that holds all the values, and how far the scale runs. */
function scale(values) {
  const [lowest, highest] = [Math.min(0, ...values), Math.max(0, ...values)];
  const span = highest - lowest || 1;
  return { lowest, highest, span, zero: -lowest / span };
}

/** Each day's savings rise from zero and its costs hang below. A dot marks the net. */
export function trend(days, href) {
  const pieces = ({ totals }) => {
    const reached = { up: 0, down: 0 };
    return ["measured", "estimated", "costs"].filter((part) => totals[part]).map((part) => {
      const size = Math.abs(totals[part]);
      const from = totals[part] > 0 ? (reached.up += size) - size : (reached.down -= size);
      return { part, from, size };
    });
  };
  const { lowest, highest, span, zero } = scale(days.flatMap(pieces).flatMap(({ from, size }) => [from, from + size]));
  const level = (tokens) => share(zero + tokens / span);
  const column = (day, at) => {
    const said = `${dayName(day.day)}: net ${range(day.totals.low, day.totals.high)}`
      + (day.totals.usd ? `, ${range(day.totals.usd_low, day.totals.usd_high, dollars)}` : "");
    return h("a.day", { href: href(day), title: said, "aria-label": said },
      pieces(day).map(({ part, from, size }) => h(`i.${part}`, { style: { bottom: level(from), height: share(size / span) } })),
      pieces(day).length > 0 && h("b", { style: { bottom: level(day.totals.net) } }),
      (days.length - 1 - at) % DATED_EVERY === 0 && h("time", dayName(day.day)));
  };
  // A mark too near zero would print over it.
  const marks = [0, ...[lowest, highest].filter((tokens) => Math.abs(tokens) > span / 12)];
  return [
    h("div.trend", marks.map((tokens) => h("span.rule", { style: { bottom: level(tokens) } }, h("span", signedShort(tokens)))), days.map(column)),
    h("p.legend", ["measured", "estimated", "costs", "dot"].map((part) => h("span", swatch(part), part === "dot" ? "net" : part))),
  ];
}

/** Gives a function that draws one bucket: savings to the right of zero, costs to the left. */
export function bucketBars(buckets) {
  const { span, zero } = scale(buckets.map((bucket) => bucket.tokens));
  return ({ tokens, part }) => h("div.bars",
    h("span", { style: { left: share(zero) } }),
    tokens !== 0 && h(`i.${part}`, { style: { left: share(zero + Math.min(0, tokens) / span), width: share(Math.abs(tokens) / span) } }));
}

export const meter = (fraction) => h("div.meter", h("i", { style: { width: share(fraction || 0) } }));

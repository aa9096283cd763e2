// Building elements. Text goes in only as text nodes, so nothing that is stored can become markup.

import { PAGE, changed } from "./data.js";
import { number, range } from "./format.js";

// Controls, and the direction overrides that make a line read differently from how it runs.
const UNPRINTABLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const spelt = (character) => `‹U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`;

const builder = (create) => (name, ...contents) => {
  const [tag, ...classes] = name.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  for (const content of contents.flat(Infinity)) {
    if (content instanceof Node) element.append(content);
    else if (content?.constructor === Object) setAttributes(element, content);
    else if (content != null && content !== false) element.append(String(content).replace(UNPRINTABLE, spelt));
  }
  return element;
};

function setAttributes(element, { style = {}, ...attributes }) {
  // The content security policy allows styles only by this route.
  Object.assign(element.style, style);
  for (const [name, value] of Object.entries(attributes)) if (value !== false) element.setAttribute(name, value);
}

/** `h("a.quiet", { href }, "text", child)`. `false` and `null` are left out. */
export const h = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

/** Gives `parent` these children by changing only what differs, so that scrolling, selection and focus stay.
 * Elements whose place among their siblings can change need a `data-key`. */
export function patch(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const kept = wanted.map((node) => spare.get(identity(node))?.shift());
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  wanted.forEach((node, at) => {
    const old = kept[at];
    if (old && !old.isEqualNode(node)) update(old, node);
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? node, next);
  });
}

function update(old, node) {
  if (old instanceof Text) return void (old.data = node.data);
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) {
    if (name === "style") old.style.cssText = node.style.cssText;
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patch(old, [...node.childNodes]);
}

/** For ctxdeck's own messages, which put commands and keys between backticks. */
export const prose = (text) => text.split("`").map((piece, at) => (at % 2 ? h("code", piece) : piece));

export const card = (title, ...contents) => h("section.card", title && h("h2", title), contents);
export const empty = (title, detail) => h("div.empty", h("strong", title), detail && h("p", prose(detail)));
export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);
/** A range has a colour only if both its ends lie on one side of zero. */
export const tone = ({ low, high }) => (low > 0 ? "good" : high < 0 ? "bad" : "muted");
export const amount = ({ low, high }) => h(`span.${tone({ low, high })}`, range(low, high));
export const dotted = (...parts) => h("p.meta", parts.filter(Boolean).map((part) => h("span", part)));

export const tile = (href, label, value, note) =>
  h("a.card.tile", { href }, h("span.muted", label), h("strong", value), h("small", note));

/** Each choice is `[label, address, chosen]`. */
export const chips = (choices) =>
  h("nav.chips", choices.map(([label, href, chosen]) => h("a", { href, "aria-current": chosen }, label)));

/** Each column is `[title, row => content, class]`. */
export function table(columns, rows) {
  const cells = (row) => columns.map(([, cell, kind = ""]) => h(`td.${kind}`, cell(row)));
  const titles = columns.map(([title, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, title));
  return h("div.scroll", h("table", h("thead", h("tr", titles)), h("tbody", rows.map((row) => h("tr", cells(row))))));
}

export function pager(total, state, size = PAGE) {
  const offset = Number(state.offset ?? 0);
  const step = (label, to) => h("a", { href: changed({ offset: to }) }, label);
  return (total > size || offset > 0) && h("p.pager",
    offset > 0 && step("← Previous", Math.max(0, offset - size)),
    h("span.muted", `${number(offset + 1)}–${number(Math.min(total, offset + size))} of ${number(total)}`),
    offset + size < total && step("Next →", offset + size));
}

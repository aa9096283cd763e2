import { PAGE, address, all, ask } from "./data.js";
import { badge, card, chips, dotted, empty, h, pager } from "./dom.js";
import { moment } from "./format.js";

const VIEWS = { decisions: "Decisions", inbox: "Inbox", areas: "Code areas", facts: "Facts", profile: "Profile" };
const RELATED = 12;
const PROFILE_SHOWN = 12;

export const title = "Memory";
export const search = "Search memory, by words or by meaning";

export const load = ({ q, view = "decisions", offset }) => all({
  listing: ask("list_memories", { view, filter: q, offset, limit: PAGE }),
  related: q?.trim() && ask("session_recall", { topic: q, limit: RELATED }),
  profile: ask("list_memories", { view: "profile", limit: PROFILE_SHOWN }),
});

export function draw({ listing, related, profile }, state) {
  const { q, view = "decisions" } = state;
  const listed = (hit) => listing.memories.some((one) => one.id === hit.id && one.scope === hit.scope);
  const others = related ? related.hits.filter((hit) => !listed(hit)) : [];
  const facts = profile.memories.map((fact) => [h("dt", h("code", fact.key)), h("dd", fact.text)]);
  return [
    chips(Object.entries(VIEWS).map(([name, label]) =>
      [[label, h("small", listing.counts[name])], address("memory", { q, view: name }), name === view])),
    h("div.columns.aside-last",
      h("div.stack",
        card(VIEWS[view],
          listing.total ? listing.memories.map(drawMemory) : empty(q ? "Nothing here matches" : "Nothing here yet"),
          pager(listing.total, state)),
        others.length > 0 && card("Related, from all of memory", others.map(drawMemory))),
      card("Your profile",
        facts.length ? h("dl", facts) : empty("Nothing yet", "What you tell agents about yourself shows here."),
        profile.total > facts.length && h("p.note", h("a", { href: "#memory?view=profile" }, `All ${profile.total} facts`)))),
  ];
}

function drawMemory(memory) {
  const anchor = ({ path, symbol, status }) =>
    [h("code", symbol ? `${path}:${symbol}` : path), status !== "current" && ` (${status})`];
  return h(`article.${memory.state === "active" ? "" : "retired"}`, { "data-key": `${memory.scope} ${memory.id}` },
    dotted(
      [
        badge(`by=${memory.by}`, memory.by === "owner" ? "good" : ""),
        memory.state !== "active" && badge(memory.state),
        memory.inbox && badge(memory.inbox === "deferred" ? "deferred" : "waiting", "warning"),
        memory.review && badge("needs review", "bad"),
      ],
      `${memory.kind} #${memory.id}`,
      memory.source !== "manual" && `src=${memory.source}`,
      moment(memory.confirmed ?? memory.created),
      memory.replaced_by && `replaced by #${memory.replaced_by}`,
      memory.inbox && memory.replaces && `in place of #${memory.replaces}`),
    h("p.said", memory.key && [h("code.accent", memory.key), " "], memory.text),
    memory.reason && h("p.said.muted", `Because ${memory.reason.replace(/^\s*because\b[\s:,]*/i, "")}`),
    memory.anchors.length > 0 && dotted(...memory.anchors.map(anchor)));
}

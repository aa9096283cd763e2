import { PAGE, address, all, ask, changed } from "./data.js";
import { badge, card, dotted, empty, h, pager } from "./dom.js";
import { counted, moment, short, usageTotal } from "./format.js";

const TURNS = 20;
const MOST_EVENTS = 5000;

export const title = "Sessions";
export const search = "Filter by prompt, agent, model or branch";

export async function load({ q, id, offset, turns, turn, event }) {
  const listing = await ask("list_sessions", { filter: q, offset, limit: PAGE });
  const session_id = id ?? listing.sessions[0]?.id;
  return all({
    listing,
    timeline: session_id && ask("session_timeline", { session_id, offset: turns, limit: TURNS }),
    whole: session_id && turn && ask("list_events", { session_id, turn, limit: MOST_EVENTS }),
    opened: event && ask("session_event", { id: event }),
  });
}

export function draw(data, state) {
  const { listing, timeline } = data;
  if (!timeline) {
    return card("", state.q ? empty("No session matches") : empty("No sessions yet", "`ctxdeck setup` connects an agent."));
  }
  const { session, turns } = timeline;
  const entry = (one) =>
    h("a", { href: address("sessions", { q: state.q, offset: state.offset, id: one.id }), "aria-current": one.id === session.id },
      h("strong", one.title || one.id),
      dotted(one.live && badge("live", "good"), one.client, moment(one.last_seen), counted(one.turns, "turn")));
  const used = usageTotal(session.usage);
  return h("div.columns.aside-first",
    card(counted(listing.total, "session"), h("nav.list", listing.sessions.map(entry)), pager(listing.total, state)),
    card(session.title || session.id,
      dotted(session.client, session.model, session.branch, counted(session.calls, "call"), used && `${short(used)} tokens used`,
        h("a", { href: address("savings", { session_id: session.id }) }, "its savings")),
      turns.map((turn) => drawTurn(turn, session, data, state)),
      pager(session.turns, state, "turns", TURNS)));
}

function drawTurn(turn, session, { timeline, whole, opened }, state) {
  const inFull = whole && Number(state.turn) === turn.number;
  const events = (inFull ? whole : timeline).events.filter((event) => event.turn === turn.number && event.kind !== "prompt");
  const more = !inFull && events.filter((event) => event.kind === "tool").length < turn.calls;
  const line = (event) => {
    const open = opened?.event.id === event.id;
    return [
      h("a.event", { href: changed({ id: session.id, event: open ? "" : event.id }), "aria-expanded": open },
        h(`code.${event.failed ? "bad" : ""}`, event.name, event.failed && " (failed)"),
        h("span", event.summary),
        h("small", counted(event.tokens, "token"))),
      open && (opened.kept ? [h("pre", opened.arguments), h("pre", opened.output)] : h("p.note", "Its text is no longer kept.")),
    ];
  };
  return h("article",
    dotted(`Turn ${turn.number}`, moment(turn.started), turn.open && "open"),
    turn.prompt && h("p.said.prompt", turn.prompt),
    turn.summary && h("p.said.muted", turn.summary),
    events.map(line),
    more && h("p.note", h("a", { href: changed({ id: session.id, turn: turn.number }) }, `Show all ${counted(turn.calls, "call")}`)));
}

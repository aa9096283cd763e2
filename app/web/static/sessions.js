import { PAGE, address, all, ask, askIfThere, changed, pin } from "./data.js";
import { badge, card, dotted, empty, h, pager } from "./dom.js";
import { counted, moment, short, usageTotal } from "./format.js";

const TURNS = 10;
const MOST = 5000;
const COLOUR_CODES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])/g;

export const title = "Sessions";
export const search = "Filter by prompt, agent, model or branch";

/** Shows every turn `after` a fixed one, so that new work only ever adds to the end of the page. */
export async function load(state) {
  const { q, id, offset, event } = state;
  const listing = await ask("list_sessions", { filter: q, offset, limit: PAGE });
  const session_id = id ?? listing.sessions[0]?.id;
  const { head, opened } = await all({
    head: session_id && askIfThere("session_timeline", { session_id, limit: 1 }),
    opened: event && askIfThere("session_event", { id: event }),
  });
  if (!head) return { listing };
  const after = state.after ?? Math.max(0, Math.min(head.session.turns - TURNS, (opened?.event.turn ?? Infinity) - 1));
  pin(state, { id: head.session.id, after: String(after) });
  const { session, turns } = await ask("session_timeline", { session_id, offset: after, limit: MOST });
  const events = await Promise.all(turns.map((turn) => ask("list_events", { session_id: session.id, turn: turn.number, limit: MOST })));
  return { listing, session, turns, events, opened };
}

export function draw({ listing, session, turns, events, opened }, state) {
  if (!session && !state.id) {
    return card("", state.q ? empty("No session matches") : empty("No sessions yet", "`ctxdeck setup` connects an agent."));
  }
  const entry = (one) =>
    h("a", { href: address("sessions", { q: state.q, offset: state.offset, id: one.id }), "aria-current": one.id === session?.id, "data-key": one.id },
      h("strong", one.title || one.id),
      dotted(one.live && badge("live", "good"), one.client, moment(one.last_seen), counted(one.turns, "turn")));
  const list = card(counted(listing.total, "session"), h("nav.list", listing.sessions.map(entry)), pager(listing.total, state));
  if (!session) return h("div.columns.aside-first", list, card("", empty("This session is not here", "It was forgotten, or has expired.")));
  const [used, after] = [usageTotal(session.usage), Number(state.after)];
  const startsAt = (turn) => !opened && session.live && turn === turns.at(-1);
  return h("div.columns.aside-first", list,
    card(session.title || session.id,
      dotted(session.client, session.model, session.branch, counted(session.calls, "call"), used && `${short(used)} tokens used`,
        h("a", { href: address("savings", { session_id: session.id }) }, "its savings")),
      after > 0 && h("p.note", h("a", { href: changed({ after: Math.max(0, after - TURNS) }) }, `Show earlier turns (${after} more)`)),
      turns.map((turn, at) => h("article", { "data-key": `${session.id} ${turn.number}`, "data-start": startsAt(turn) },
        drawTurn(turn, events[at], opened)))));
}

function drawTurn(turn, { events, more }, opened) {
  const line = (event) => {
    const open = opened?.event.id === event.id;
    return h("div", { "data-key": event.id, "data-start": open },
      h("a.event", { href: changed({ event: open ? "" : event.id }), "aria-expanded": open },
        h(`code.${event.failed ? "bad" : ""}`, event.name, event.failed && " (failed)"),
        h("span", event.summary),
        h("small", counted(event.tokens, "token"))),
      open && drawPayload(opened));
  };
  return [
    dotted(`Turn ${turn.number}`, moment(turn.started), turn.open && "open", more && `its latest ${MOST} events`),
    turn.prompt && h("p.said.prompt", turn.prompt),
    events.filter((event) => event.kind !== "prompt").map(line),
    !turn.open && turn.summary && h("p.said.muted", turn.summary),
  ];
}

function drawPayload({ kept, arguments: given, output }) {
  if (!kept) return h("p.note", "Its text is no longer kept.");
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const named = parsed(given);
  return [
    given && [h("h3", "Arguments"), named
      ? h("dl.arguments", Object.entries(named).map(([name, value]) => [h("dt", name), h("dd", h("pre", text(value)))]))
      : h("pre", given)],
    h("h3", output ? "Output" : "No output"),
    output && h("pre.output", output.replace(COLOUR_CODES, "")),
  ];
}

/** Null for arguments that were cut short. */
function parsed(given) {
  try {
    return JSON.parse(given);
  } catch {
    return null;
  }
}

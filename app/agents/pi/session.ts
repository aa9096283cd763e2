/** A conversation in pi. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../plugins/engine.ts";
import { Session } from "../plugins/session.ts";

export function openSession(engine: Engine, ctx: ExtensionContext): Session {
  return new Session(engine, ctx.sessionManager.getSessionId(), {
    client: "pi",
    model: () => ctx.model?.id,
    show: (text, level) => (ctx.hasUI ? ctx.ui.notify(text, level) : console.error(text)),
  });
}

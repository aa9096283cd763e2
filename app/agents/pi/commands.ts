/** Slash commands. The engine answers them, or names a `ctxdeck` command to run. */

import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AgentAnswer, Session } from "../plugins/session.ts";

type Commands = Record<string, { description: string; arguments: string }>;

/** What each session's server has printed, so that asking again does not start another. */
const servers = new WeakMap<Session, Promise<string>>();

export function registerCommands(pi: ExtensionAPI, current: () => Session | undefined): void {
  const commands: Commands = JSON.parse(readFileSync(new URL("../commands.json", import.meta.url), "utf8"));
  for (const [name, about] of Object.entries(commands)) {
    pi.registerCommand(name, {
      description: [about.description, about.arguments].filter(Boolean).join(": "),
      async handler(text, ctx) {
        const session = current();
        await (session && run(session, ctx, name, text).catch((error) => session.tell(error.message, "error")));
      },
    });
  }
}

async function run(session: Session, ctx: ExtensionContext, command: string, text: string): Promise<void> {
  const can_launch = ctx.mode === "tui" ? "terminal" : ctx.hasUI ? "background" : "no";
  const { data } = await session.call<AgentAnswer>("agent_event", { event: "command", command, text, can_launch });
  if (!data.launch) return session.tell(data.shown);
  const line = [...session.engine.command, ...data.launch.arguments];
  if (!data.launch.terminal) {
    if (!servers.has(session)) servers.set(session, serve(session, line));
    return session.tell(await servers.get(session)!);
  }
  const succeeded = await handOver(ctx, line);
  session.tell(succeeded ? "Recorded as your decision." : "Nothing was recorded.");
}

function handOver(ctx: ExtensionContext, [program, ...rest]: string[]): Promise<boolean> {
  return ctx.ui.custom<boolean>((tui, _theme, _keys, done) => {
    tui.stop();
    const { status } = spawnSync(program, rest, { cwd: ctx.cwd, stdio: "inherit" });
    tui.start();
    tui.requestRender(true);
    done(status === 0);
    return { render: () => [], invalidate() {} };
  });
}

/** Runs until the session ends. Resolves with its output once that holds an address. */
function serve(session: Session, [program, ...rest]: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, rest, { cwd: session.engine.cwd, signal: session.signal });
    let printed = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (piece) => {
        printed += piece;
        if (/http:\/\/\S+\s/.test(printed)) resolve(printed.trim());
      });
    }
    child.on("error", reject).on("close", () => {
      servers.delete(session);
      reject(new Error(printed.trim()));
    });
  });
}

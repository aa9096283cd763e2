/** One conversation's reports to the engine: sent in order, and never waited on for long. */

import type { Answer, Engine } from "./engine.ts";

export interface Injection {
  text: string;
  label: string;
  private: boolean;
}

export interface AgentAnswer {
  injections: Injection[];
  output: string | null;
  shown: string;
  launch: { arguments: string[]; terminal: boolean } | null;
}

export interface ToolUse {
  id: string;
  tool: string;
  arguments: object;
  output: string;
  failed: boolean;
}

/** By call: the result's new text, or null to hide the call and its result. */
export type Prunes = Map<string, string | null>;

type Level = "info" | "warning" | "error";

export interface Host {
  client: string;
  /** Where it was started, if the engine is to work out which instruction files it has loaded. */
  launchDir?: string;
  /** The session whose subagent this is. */
  parent?: string;
  model(): string | undefined;
  show(text: string, level: Level): void;
}

const ASKED_MS = Number(process.env.CTXDECK_HOOK_SECONDS) * 1000;
const WAIT_MS = ASKED_MS > 0 ? Math.min(ASKED_MS, 60_000) : 700;
const GIVE_UP_MS = WAIT_MS + 15_000;

export class Session {
  /** The instruction files that the agent loaded itself. */
  loaded: string[] = [];
  private readonly ended = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();
  /** A report is overdue. Until the engine answers again, nothing waits for it. */
  private stalled = false;
  private warned = false;

  constructor(
    readonly engine: Engine,
    readonly id: string,
    private readonly host: Host,
  ) {}

  /** Waits for as long as it takes, and rejects on failure: for tools and commands. */
  call<Data>(operation: string, body: object, signal = this.ended.signal): Promise<Answer<Data>> {
    const origin = { client: this.host.client, model: this.host.model(), ...(body as { origin?: object }).origin };
    return this.engine.call<Data>(operation, { ...body, session: this.id, origin }, signal);
  }

  /** Undefined if the engine fails or is slow. It still gets the report, and keeps back what is due. */
  async report(event: string, details: object = {}): Promise<AgentAnswer | undefined> {
    const patience = this.stalled ? 0 : WAIT_MS;
    const deadline = (Date.now() + patience) / 1000;
    const { cwd } = this.engine;
    const place = { pid: process.pid, cwd, launch_dir: this.host.launchDir, subagent_of: this.host.parent };
    const body = { event, deadline, ...place, loaded: this.loaded, ...details };
    const signal = AbortSignal.any([this.ended.signal, AbortSignal.timeout(GIVE_UP_MS)]);
    const sent = this.queue.then(async () => {
      const answer = await this.call<AgentAnswer>("agent_event", body, signal);
      this.stalled = this.warned = false;
      return answer.data;
    });
    this.queue = sent.catch((error) => this.warn(error));
    const answer = await within(patience, sent);
    if (patience && !answer) this.stalled = true;
    return answer;
  }

  async plan(turns: object[], resumed: boolean): Promise<Prunes> {
    type Plan = { prunes: { id: string; output: string | null }[] };
    const { data } = await this.call<Plan>("prune_plan", { turns, resumed, cwd: this.engine.cwd });
    return new Map(data.prunes.map(({ id, output }) => [id, output]));
  }

  /** The outcome of some other work, if it comes as soon as a report's would. */
  briefly<T>(work: Promise<T>): Promise<T | undefined> {
    return within(WAIT_MS, work);
  }

  tell(text: string, level: Level = "info"): void {
    if (text && !this.ended.signal.aborted) this.host.show(text, level);
  }

  get signal(): AbortSignal {
    return this.ended.signal;
  }

  async end(): Promise<void> {
    await this.report("end");
    this.ended.abort();
  }

  private warn(error: Error): void {
    if (!this.warned) this.tell(`ctxdeck: ${error.message}`, "warning");
    this.warned = true;
  }
}

function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds, undefined);
    work.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}

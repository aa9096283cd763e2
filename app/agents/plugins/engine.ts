/** The connection to the project's engine, which is started, and started again, as needed. */

import { execFile } from "node:child_process";
import { request } from "node:http";

export interface Answer<Data> {
  text: string;
  data: Data;
}

const START_MS = 30_000;
/** Longer than any output that the engine rewrites. */
const MAX_TEXT_CHARS = 3_000_000;
const NOBODY_LISTENS = new Set(["ENOENT", "ECONNREFUSED"]);

export class Engine {
  private socket: Promise<string> | undefined;

  constructor(
    readonly command: string[],
    readonly cwd: string,
  ) {}

  /** Rejects with the engine's own message, which says what to do. */
  async call<Data>(operation: string, body: object, signal?: AbortSignal): Promise<Answer<Data>> {
    const socket = this.locate();
    try {
      return await post<Data>(await socket, operation, body, signal);
    } catch (error) {
      if (!NOBODY_LISTENS.has((error as NodeJS.ErrnoException).code ?? "")) throw error;
      if (this.socket === socket) this.socket = undefined;
      return post<Data>(await this.locate(), operation, body, signal);
    }
  }

  private locate(): Promise<string> {
    const [program, ...leading] = this.command;
    this.socket ??= new Promise((resolve, reject) => {
      const options = { cwd: this.cwd, timeout: START_MS };
      execFile(program, [...leading, "socket"], options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout.trim());
        this.socket = undefined;
        reject(new Error(stderr.trim() || `Cannot run ${program}. Run \`ctxdeck doctor\`.`));
      });
    });
    return this.socket;
  }
}

function post<Data>(socketPath: string, operation: string, body: object, signal?: AbortSignal) {
  return new Promise<Answer<Data>>((resolve, reject) => {
    const options = { socketPath, path: `/v1/${operation}`, method: "POST", agent: false, signal };
    const sent = request(options, async (response) => {
      try {
        const answer = JSON.parse(Buffer.concat(await response.toArray()).toString());
        if (answer.error) reject(new Error(answer.error.message));
        else resolve(answer);
      } catch (error) {
        reject(error);
      }
    });
    sent.on("error", reject);
    sent.end(JSON.stringify(body, (_, value) => (typeof value === "string" ? acceptable(value) : value)));
  });
}

/** The engine refuses a huge request, and text that was cut inside a character. */
function acceptable(text: string): string {
  const dropped = text.length - MAX_TEXT_CHARS;
  const kept = dropped > 0 ? `[the last ${dropped} characters not kept]\n${text.slice(0, MAX_TEXT_CHARS)}` : text;
  return kept.toWellFormed();
}

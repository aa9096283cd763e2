// Where the page is, and what it asks the engine. All state lives in the address, after the #.

export const PAGE = 100;
const PATIENCE_MS = 15_000;
const ABSENT = ["not_found", "ambiguous_session", "outside_project", "bad_argument"];

const query = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));

export function here() {
  const [tab, rest = ""] = location.hash.slice(1).split(/\?(.*)/);
  return { tab, state: Object.fromEntries(new URLSearchParams(rest)) };
}

export const address = (tab, state = {}) => `#${tab}?${query(state)}`.replace(/\?$/, "");

/** This page's address with some of its state changed. */
export const changed = (state) => address(here().tab, { ...here().state, ...state });

/** Writes into the address what the page chose by itself, so that the next refresh does not choose again. */
export function pin(state, chosen) {
  if (JSON.stringify(here().state) === JSON.stringify(state) && here().tab === "sessions") {
    history.replaceState(null, "", changed(Object.assign(state, chosen)));
  }
}

const failure = (code, message) => Object.assign(new Error(message), { code });

export async function ask(operation, params = {}) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(`api/${operation}?${query(params)}`, { signal }).catch(() => {
    throw signal.aborted
      ? failure("timeout", "The engine is not answering. `ctxdeck stop` ends a stuck one.")
      : failure("no_dashboard", "The dashboard has stopped. Run `ctxdeck web` again, and open the address that it prints.");
  });
  const body = await response.json();
  if (!response.ok) throw failure(body.error.code, body.error.message);
  return body;
}

/** Null in place of something that has been forgotten, has expired or never was. */
export const askIfThere = (operation, params) =>
  ask(operation, params).catch((error) => (ABSENT.includes(error.code) ? null : Promise.reject(error)));

/** Awaits an object's values together. */
export async function all(asked) {
  const answers = await Promise.all(Object.values(asked));
  return Object.fromEntries(Object.keys(asked).map((name, at) => [name, answers[at]]));
}

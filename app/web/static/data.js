// Where the page is, and what it asks the engine. All state lives in the address, after the #.

export const PAGE = 100;

const query = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));

export function here() {
  const [tab, rest = ""] = location.hash.slice(1).split(/\?(.*)/);
  return { tab, state: Object.fromEntries(new URLSearchParams(rest)) };
}

export const address = (tab, state = {}) => `#${tab}?${query(state)}`.replace(/\?$/, "");

/** This page's address with some of its state changed. */
export const changed = (state) => address(here().tab, { ...here().state, ...state });

export async function ask(operation, params = {}) {
  const response = await fetch(`api/${operation}?${query(params)}`).catch(() => {
    throw new Error("The dashboard has stopped. Run `ctxdeck web` again, and open the address that it prints.");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

/** Awaits an object's values together. */
export async function all(asked) {
  const answers = await Promise.all(Object.values(asked));
  return Object.fromEntries(Object.keys(asked).map((name, at) => [name, answers[at]]));
}

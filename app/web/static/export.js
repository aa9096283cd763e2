import { ask } from "./data.js";
import { card, h } from "./dom.js";
import { counted } from "./format.js";

const COMMENTS = /^<!--[^]*?-->\n+/gm;
const download = (name) => h("p", h("a.button", { href: name, download: name }, `Download ${name}`));

export const title = "Export";

export const load = () => ask("export_decisions");

export const draw = ({ markdown, decisions }) => h("div.columns",
  card("Everything, as JSON",
    h("p", "Decisions with their history, facts, your profile, sessions, the ledger, the list of files and the settings. ",
      h("code", "ctxdeck import FILE"), " restores memory and the ledger from it."),
    h("p.warning", "It holds your prompts and your tools' output. Keep it private."),
    download("ctxdeck-export.json")),
  card("Decisions, as Markdown",
    h("p", `${counted(decisions, "decision")} of yours in force, for a team to read and commit.`),
    download("DECISIONS.md"),
    h("pre", markdown.replace(COMMENTS, ""))));

"""Which old tool results an agent can do without, and when it pays to take them away."""

import json
import re
from collections.abc import Iterator

from ctxdeck.engine.agents import shell
from ctxdeck.engine.agents.tool_calls import OWN_SEARCHES, ToolCall
from ctxdeck.engine.api.context import Prune, PruneReason, ToolUse, Turn
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.context import notation
from ctxdeck.engine.context.notation import context_lines
from ctxdeck.engine.tokens import estimate_tokens

# A change makes the provider read everything after it again, at full price. So a batch must remove this
# share of what is read again, unless that is very little anyway.
MIN_SHARE_REMOVED = 0.1
CHEAP_TO_RESEND_CHARS = 8000

_LOOKUPS = ("read_symbol", "inspect", "get_code_snippet", "expand_chunk")
_FOUND_NOTHING = re.compile(
    r"(?:\(no output\)|\(empty directory\)|No (?:matches|files) found[^\n]*)?"
    r"\s*(?:Command exited with code 1)?"
)
_OWN_FOUND_NOTHING = re.compile(
    r"(?:No (?:match|result|symbol|node)|\[query confidence: low; no good match)[^\n]*"
)
_CONTEXT_OPTION = re.compile(r"-[a-zA-Z]*[ABC]\d*|-\d+|--(?:after-|before-)?context(?:=\d+)?")


def plan_pruning(turns: list[Turn], cwd: str, *, resumed: bool) -> list[Prune]:
    """New changes to a conversation, given as it is now sent. The last turn is never touched."""
    calls = [ToolCall(use, cwd) for turn in turns for use in turn.calls]
    earlier = calls[: sum(len(turn.calls) for turn in turns[:-1])]
    stale = dict(_superseded(calls)) if resumed else {}
    found = {call.use.id: prune for call in earlier if (prune := _prune(call, stale.get(call.use.id)))}
    # A resumed conversation has usually dropped out of the cache, so there is nothing to protect.
    return list(found.values()) if resumed else _worth_resending(turns, found)


def _prune(call: ToolCall, stale: PruneReason | None) -> Prune | None:
    use = call.use
    if reason := stale or _spent(call):
        return Prune(use.id, use.tool, reason, None, estimate_tokens(_whole(use)), 0)
    if (trimmed := _without_context(call)) and len(trimmed) < len(use.output):
        before, after = estimate_tokens(use.output), estimate_tokens(trimmed)
        return Prune(use.id, use.tool, "context_lines", trimmed, before, after)
    return None


def _whole(use: ToolUse) -> str:
    return f"{use.tool} {json.dumps(use.arguments, ensure_ascii=False)}\n{use.output}"


def _spent(call: ToolCall) -> PruneReason | None:
    kind, output = call.kind, call.use.output.strip()
    looked = kind in ("search", "list") or _only_looks(call.command)
    if looked and _FOUND_NOTHING.fullmatch(output):
        return "empty"
    if call.name in OWN_SEARCHES and _OWN_FOUND_NOTHING.fullmatch(output):
        return "empty"
    return "failed" if call.use.failed and kind != "shell" else None


def _only_looks(command: str) -> bool:
    """A search that also deletes, runs or saves something is silent because it worked."""
    harmless = shell.SEARCHERS | shell.LISTERS | {"cd", "head", "tail", "sort", "uniq", "true"}
    acts = re.search(r"(?<!2)>| -(?:delete|exec\w*|ok|x|X|fprint\w*)\b|--exec", command)
    return (
        not acts
        and shell.only_runs(command, shell.SEARCHERS | shell.LISTERS)
        and all(part.program in harmless for part in shell.parse(command))
    )


def _without_context(call: ToolCall) -> str | None:
    if not _asked_for_context(call):
        return None
    lines = call.use.output.split("\n")
    context = context_lines(lines)
    if not context:
        return None
    kept = [line for at, line in enumerate(lines) if at not in context and line != notation.GAP]
    note = f"[{counted(len(context), 'context line')} pruned; search again to see them]"
    return "\n".join(kept).rstrip("\n") + f"\n{note}"


def _asked_for_context(call: ToolCall) -> bool:
    if call.kind == "search":
        return any(call.use.arguments.get(name) for name in ("context", "-A", "-B", "-C"))
    command = call.command
    if not shell.only_runs(command, shell.SEARCHERS):
        return False
    options = [word for source in shell.sources(command) for word in source.arguments]
    # Without numbers, a context line cannot be told from a match.
    numbered = any(re.fullmatch(r"-[a-zA-Z]*n\w*|--line-number", word) for word in options)
    return numbered and any(_CONTEXT_OPTION.fullmatch(word) for word in options)


def _superseded(calls: list[ToolCall]) -> Iterator[tuple[str, PruneReason]]:
    """Only a later call that gives at least as much makes an earlier one stale."""
    seen_whole: set[str] = set()
    looked_up: set[str] = set()
    for call in reversed(calls):
        use = call.use
        if use.failed:
            continue
        if call.name in _LOOKUPS:
            lookup = json.dumps([use.tool, use.arguments], sort_keys=True)
            if lookup in looked_up:
                yield use.id, "repeated_lookup"
            looked_up.add(lookup)
        elif call.kind in ("read", "edit", "write") and (paths := [*call.read, *call.edited]):
            if seen_whole.issuperset(paths):
                yield use.id, "stale_file"
            seen_whole.update(call.seen_whole)


def _worth_resending(turns: list[Turn], found: dict[str, Prune]) -> list[Prune]:
    """The longest tail of the possible changes that pays for the cache that it voids."""
    tail: list[Prune] = []
    worthwhile = removed = resent = 0
    for turn in reversed(turns):
        resent += turn.other_chars
        for use in reversed(turn.calls):
            size = len(_whole(use))
            if (prune := found.get(use.id)) is None:
                resent += size
                continue
            left = 0 if prune.output is None else size - len(use.output) + len(prune.output)
            removed, resent = removed + size - left, resent + left
            tail.append(prune)
            if resent <= CHEAP_TO_RESEND_CHARS or removed >= MIN_SHARE_REMOVED * resent:
                worthwhile = len(tail)
    return tail[:worthwhile][::-1]

"""Where a session's tokens went, from its timeline."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args

from ctxdeck.engine.agents import shell
from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.api.sessions import Event, Session
from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.api.token_use import CallGroup, TokenUse, TokenUseParams, UseGroup, UseKind
from ctxdeck.engine.memory.sessions.timeline import events_with_arguments
from ctxdeck.engine.savings.buckets import COSTS, ONCE_A_SESSION, SEARCH
from ctxdeck.engine.savings.ledger import reports_own_calls
from ctxdeck.engine.storage.sqlite import Connection

COSTLIEST = 10
LARGE_SHARE = 0.25
LARGE_TOKENS = 2000
FEW_SEARCHES = 4
GROUPS: dict[CallGroup, tuple[str, str]] = {
    "reads": ("File reads", "Files that the agent read with its own tools or a shell."),
    "repeated_reads": ("Repeated reads", "Reads of text that the agent still held, with no edit in between."),
    "searches": ("Own searches", "The output of the agent's own grep, find and the like."),
    "commands": ("Command output", "The output of other commands, after compaction."),
    "other_tools": ("Other tools", "The results of edits, and of every other tool."),
    "answers": ("ctxdeck's answers", "The answers of ctxdeck's tools."),
    "fixed": ("Fixed costs", "What ctxdeck sent unasked: schemas, guidance, memory and instruction files."),
    "costliest": ("Costliest calls", "The calls with the longest results."),
    "not_enough": (
        "Search not enough",
        "Searches after which the agent read a file of the answer in the same turn.",
    ),
}
_READING_TOOLS = ("expand_chunk", "read_symbol", "read_symbols", "get_code_snippet", "get_code_snippets")


@dataclass(frozen=True)
class _Effect:
    kind: Literal["reads", "searches", "commands", "other_tools"]
    read: tuple[str, ...]
    edited: tuple[str, ...]
    whole: bool


def analyse(
    db: Connection, session: Session, params: TokenUseParams, settings: Settings, tools: dict[str, bool]
) -> TokenUse:
    """`tools` has ctxdeck's own, each with whether it is in the default set."""
    rows = events_with_arguments(db, session.id)
    groups: dict[CallGroup, list[Event]] = {name: [] for name in GROUPS}
    for event, kind in _classified(rows, session.worktree, tools):
        groups[kind].append(event)
    everything = sorted(
        (event for events in groups.values() for event in events), key=lambda one: -one.tokens
    )
    reporting = reports_own_calls(db, session.id) or session.imported
    searches = list(_judged_searches(db, rows, session.worktree)) if reporting else []
    groups["costliest"] = everything[:COSTLIEST]
    groups["not_enough"] = [event for event, enough in searches if not enough]

    tokens = {name: sum(event.tokens for event in events) for name, events in groups.items()}
    total = sum(tokens[kind] for kind in get_args(UseKind))
    large = {name for name in tokens if tokens[name] >= max(LARGE_TOKENS, LARGE_SHARE * total)}
    advice = dict(_advice(groups, large, len(searches), settings, tools, reporting=reporting))
    listed = [
        UseGroup(name, *GROUPS[name], len(events), tokens[name], advice.get(name, ""))
        for name, events in groups.items()
    ]
    return TokenUse(
        session,
        total,
        kinds=[group for group in listed if group.name in get_args(UseKind)],
        selections=[group for group in listed if group.name not in get_args(UseKind)],
        searches=len(searches),
        enough=len(searches) - len(groups["not_enough"]),
        calls=sorted(groups[params.group], key=lambda one: -one.tokens)[: params.limit],
    )


def _classified(
    rows: list[tuple[Event, str]], root: str, tools: dict[str, bool]
) -> Iterator[tuple[Event, UseKind]]:
    # For each file, the reads of it that the agent still holds. "" stands for the whole file.
    held: dict[str, set[str]] = {}
    sent_once: set[str] = set()
    for event, arguments in rows:
        if event.kind == "compaction":
            held.clear()
        elif event.kind == "service" and event.name in COSTS and event.name not in sent_once:
            sent_once.update([event.name] * (COSTS[event.name] in ONCE_A_SESSION))
            yield event, "fixed"
        elif event.kind == "tool" and event.name in tools:
            yield event, "answers"
        elif event.kind == "tool":
            effect, this = _effect(event.name, arguments, event.summary, root), arguments or str(event.id)
            again = bool(effect.read) and all(held.get(path, set()) & {"", this} for path in effect.read)
            yield event, "repeated_reads" if again and effect.kind == "reads" else effect.kind
            for path in () if event.failed else effect.read:
                held.setdefault(path, set()).add("" if effect.whole else this)
            for path in effect.edited:
                held.pop(path, None)


def _judged_searches(
    db: Connection, rows: list[tuple[Event, str]], root: str
) -> Iterator[tuple[Event, bool]]:
    for at, (search, _) in enumerate(rows):
        if search.kind != "tool" or search.name != SEARCH or search.failed:
            continue
        answer = db.conn.execute("SELECT output FROM payloads WHERE event = ?", [search.id]).fetchone()
        if answer:
            later = [row for row in rows[at + 1 :] if row[0].turn == search.turn and row[0].kind == "tool"]
            yield search, not _reads_again(answer[0], later, root)


def _reads_again(answer: str, later: list[tuple[Event, str]], root: str) -> bool:
    edited: set[str] = set()
    for event, arguments in later:
        if event.name == SEARCH:
            break
        effect = _effect(event.name, arguments, event.summary, root)
        # To look at a file that it has changed is no fault of the search.
        if event.name in _READING_TOOLS or any(path in answer for path in {*effect.read} - edited):
            return True
        edited.update(effect.edited)
    return False


@lru_cache(maxsize=20_000)
def _effect(tool: str, arguments: str, summary: str, root: str) -> _Effect:
    try:
        given = dict(json.loads(arguments))
    except (ValueError, TypeError):
        # The arguments have expired or were cut. The summary is the path or the command.
        is_shell = ToolCall(ToolUse("", tool), root).kind == "shell"
        given = {"command" if is_shell else "path": summary, "limit": 1}
    call = ToolCall(ToolUse("", tool, given), root)
    effect, whole = call.effect(Path(root)), bool(call.seen_whole)
    programs = {command.program for command in shell.sources(call.command)} - {"cd", "echo"}
    if call.kind == "read" or (programs & shell.READERS and programs <= shell.LOOKERS and not effect.edited):
        return _Effect("reads", effect.read, (), whole)
    if call.kind in ("search", "list") or (programs and programs <= shell.LOOKERS and not effect.edited):
        return _Effect("searches", (), (), False)
    return _Effect("commands" if call.command else "other_tools", effect.read, effect.edited, False)


def _advice(
    groups: dict[CallGroup, list[Event]],
    large: set[CallGroup],
    searches: int,
    settings: Settings,
    tools: dict[str, bool],
    *,
    reporting: bool,
) -> Iterator[tuple[CallGroup, str]]:
    """Of two for one group, the later holds."""
    used = {event.name for event in groups["answers"]}
    if not reporting:
        yield (
            "reads",
            "This client does not report the agent's own calls. `ctxdeck setup` adds hooks where it can.",
        )
    if "commands" in large and not settings.context.compact_output:
        yield "commands", "`context.compact_output = true` would shorten this."
    if large & {"reads", "searches"} and SEARCH not in used and not settings.guidance.enabled:
        yield "searches", "The agent never used ctxdeck's search. `guidance.enabled = true` tells it how."
    opening = sum(event.tokens for event in groups["fixed"] if event.name == "bootstrap")
    if "fixed" in large and opening >= LARGE_TOKENS:
        yield "fixed", f"The opening blocks took {opening:,} tokens. `memory.bootstrap_tokens` limits each."
    if settings.tools.set == "all" and all(tools[name] for name in used):
        yield "fixed", 'No tool outside the default set was used. `tools.set = "core"` sends fewer schemas.'
    full = [event for event in groups["not_enough"] if event.tokens >= 0.8 * settings.retrieval.max_tokens]
    if searches >= FEW_SEARCHES and 2 * len(full) >= searches:
        yield (
            "not_enough",
            "These answers filled their budget. A higher `retrieval.max_tokens` may spare the reads.",
        )

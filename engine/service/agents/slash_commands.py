"""Commands that a person types into an agent. Their answers are for that person, and cost no tokens."""

import contextlib
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ctxdeck.engine.api.agents import AgentAnswer, AgentEvent, Launch
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.text import printable
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.service.agents.conversations import run_inner
from ctxdeck.engine.service.registry import Call

_BECAUSE = re.compile(r"(?:^|\s+)--because(?:=|\s+|$)")


def run_command(call: Call, event: AgentEvent) -> AgentAnswer:
    try:
        if event.command not in COMMANDS:
            raise bad_argument(f"There is no /{event.command}.{did_you_mean(event.command, COMMANDS)}")
        outcome = COMMANDS[event.command](call, event)
    except EngineError as error:
        outcome = error.message
    return (
        AgentAnswer(launch=outcome) if isinstance(outcome, Launch) else AgentAnswer(shown=printable(outcome))
    )


def _ask(call: Call, name: str, **arguments: Any) -> str:
    """Without the session: no model reads the answer, so it belongs in neither timeline nor ledger."""
    return run_inner(replace(call, session=None), name, **arguments).text


def _index(call: Call, event: AgentEvent) -> str:
    options = set(event.text.split())
    if options - {"--full", "--reset"}:
        raise bad_argument("Usage: /context-index [--full | --reset]")
    if "--reset" in options:
        return _ask(call, "reset_index")
    return _ask(call, "reindex", full="--full" in options, wait=not event.deadline)


def _warmup(call: Call, event: AgentEvent) -> str:
    if not event.deadline:
        return _ask(call, "warmup")

    def fetch() -> None:
        # The status names whatever keeps a model from loading.
        with contextlib.suppress(EngineError):
            _ask(call, "warmup")

    threading.Thread(target=fetch, name="warmup", daemon=True).start()
    return "Fetching the models in the background. /context-status shows when vectors are ready."


def _dashboard(call: Call, event: AgentEvent) -> str | Launch:
    if event.can_launch == "no":
        return "Run `ctxdeck web` in a terminal: a hook cannot keep a server running."
    return Launch(["web"], terminal=False)


def _decide(call: Call, event: AgentEvent) -> str | Launch:
    text, *rest = _BECAUSE.split(event.text.strip(), maxsplit=1)
    reason = "".join(rest)
    if not text:
        raise bad_argument("Usage: /context-decide TEXT [--because REASON]")
    if event.can_launch == "terminal":
        return Launch(["decide", *([f"--because={reason}"] if reason else []), "--", text], terminal=True)
    # A typed prompt does not prove that a person typed it.
    recorded = run_inner(call, "record_decision", decision=text, reason=reason, ask_owner=True).text
    return f"{recorded}\nOnly you can make it an owner decision: open `ctxdeck` and confirm it in the inbox."


def _recall(call: Call, event: AgentEvent) -> str:
    if not event.text.strip():
        raise bad_argument("Usage: /memory-search TOPIC")
    return _ask(call, "session_recall", topic=event.text.strip())


def _switch(name: str, call: Call, event: AgentEvent) -> str:
    wanted = event.text.strip().lower()
    if wanted not in ("on", "off"):
        now = "on" if getattr(call.settings.context_files, name) else "off"
        return f"context_files.{name} is {now}. Usage: /{event.command} on|off"
    saved = _ask(call, "save_settings", values={f"context_files.{name}": wanted == "on"})
    return f"context_files.{name}: {wanted}. {saved}"


COMMANDS: dict[str, Callable[[Call, AgentEvent], str | Launch]] = {
    "context-index": _index,
    "context-status": lambda call, _: _ask(call, "index_status"),
    "context-savings": lambda call, _: _ask(call, "savings"),
    "context-warmup": _warmup,
    "context-dashboard": _dashboard,
    "context-decide": _decide,
    "memory-search": _recall,
    "list-context": lambda call, _: _ask(call, "loaded_context_files", session_id=call.session),
    "odc-working-dir-only": partial(_switch, "working_dir_only"),
    "odc-hide-contents": partial(_switch, "hide_contents"),
}

"""Commands that a person types into an agent. Their answers are for that person, and cost no tokens."""

import contextlib
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ctxdeck.engine.api.agents import AgentAnswer, AgentEvent, Launch
from ctxdeck.engine.api.base import NoParams
from ctxdeck.engine.api.context import LoadedFilesParams
from ctxdeck.engine.api.index import ReindexParams
from ctxdeck.engine.api.memory import DecisionParams, RecallParams
from ctxdeck.engine.api.savings import SavingsParams
from ctxdeck.engine.api.settings import SaveSettingsParams
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.text import printable
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.service.calls import P, ask
from ctxdeck.engine.service.operations.context import loaded_context_files
from ctxdeck.engine.service.operations.decisions import record_decision
from ctxdeck.engine.service.operations.engine import save_settings, warmup
from ctxdeck.engine.service.operations.index import index_status, reindex, reset_index
from ctxdeck.engine.service.operations.recall import session_recall
from ctxdeck.engine.service.operations.savings import savings
from ctxdeck.engine.service.registry import Call, Reply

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


def _ask(call: Call, handler: Callable[[Call, P], Reply[Any]], params: P) -> str:
    """Without the session: no model reads the answer, so it belongs in neither timeline nor ledger."""
    return ask(replace(call, session=None), handler, params).text


def _index(call: Call, event: AgentEvent) -> str:
    options = set(event.text.split())
    if options - {"--full", "--reset"}:
        raise bad_argument("Usage: /context-index [--full | --reset]")
    if "--reset" in options:
        return _ask(call, reset_index, NoParams())
    return _ask(call, reindex, ReindexParams(full="--full" in options, wait=not event.deadline))


def _warmup(call: Call, event: AgentEvent) -> str:
    if not event.deadline:
        return _ask(call, warmup, NoParams())

    def fetch() -> None:
        # The status names whatever keeps a model from loading.
        with contextlib.suppress(EngineError):
            _ask(call, warmup, NoParams())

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
    recorded = ask(call, record_decision, DecisionParams(text, reason, ask_owner=True)).text
    return f"{recorded}\nOnly you can make it an owner decision: open `ctxdeck` and confirm it in the inbox."


def _recall(call: Call, event: AgentEvent) -> str:
    if not event.text.strip():
        raise bad_argument("Usage: /memory-search TOPIC")
    return _ask(call, session_recall, RecallParams(event.text.strip()))


def _switch(name: str, call: Call, event: AgentEvent) -> str:
    wanted = event.text.strip().lower()
    if wanted not in ("on", "off"):
        now = "on" if getattr(call.settings.context_files, name) else "off"
        return f"context_files.{name} is {now}. Usage: /{event.command} on|off"
    saved = _ask(call, save_settings, SaveSettingsParams({f"context_files.{name}": wanted == "on"}))
    return f"context_files.{name}: {wanted}. {saved}"


COMMANDS: dict[str, Callable[[Call, AgentEvent], str | Launch]] = {
    "context-index": _index,
    "context-status": lambda call, _: _ask(call, index_status, NoParams()),
    "context-savings": lambda call, _: _ask(call, savings, SavingsParams()),
    "context-warmup": _warmup,
    "context-dashboard": _dashboard,
    "context-decide": _decide,
    "memory-search": _recall,
    "list-context": lambda call, _: _ask(
        call, loaded_context_files, LoadedFilesParams(call.required_session)
    ),
    "odc-working-dir-only": partial(_switch, "working_dir_only"),
    "odc-hide-contents": partial(_switch, "hide_contents"),
}

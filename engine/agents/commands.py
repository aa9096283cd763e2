"""Commands that a person types into an agent. Their answers are for that person, and cost no tokens."""

import contextlib
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ctxdeck.engine.api.agents import AgentAnswer, AgentEvent, Launch
from ctxdeck.engine.api.base import NoParams, Params
from ctxdeck.engine.api.context import LoadedFilesParams
from ctxdeck.engine.api.index import ReindexParams
from ctxdeck.engine.api.memory import DecisionParams, RecallParams
from ctxdeck.engine.api.savings import SavingsParams
from ctxdeck.engine.api.settings import SaveSettingsParams, Settings
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.text import printable
from ctxdeck.engine.errors import EngineError, bad_argument

_BECAUSE = re.compile(r"(?:^|\s+)--because(?:=|\s+|$)")


@dataclass(frozen=True)
class Request:
    event: AgentEvent
    settings: Settings
    session: str
    run: Callable[[str, Params, str | None], str]
    """Gives the text of an operation, which it runs for a session or for none."""

    def ask(self, operation: str, params: Params | None = None) -> str:
        """Without the session: no model reads the answer, so it belongs in neither timeline nor ledger."""
        return self.run(operation, params or NoParams(), None)


def run_command(request: Request) -> AgentAnswer:
    event = request.event
    try:
        if event.command not in COMMANDS:
            raise bad_argument(f"There is no /{event.command}.{did_you_mean(event.command, COMMANDS)}")
        outcome = COMMANDS[event.command](request)
    except EngineError as error:
        outcome = error.message
    return (
        AgentAnswer(launch=outcome) if isinstance(outcome, Launch) else AgentAnswer(shown=printable(outcome))
    )


def _index(request: Request) -> str:
    options = set(request.event.text.split())
    if options - {"--full", "--reset"}:
        raise bad_argument("Usage: /context-index [--full | --reset]")
    if "--reset" in options:
        return request.ask("reset_index")
    return request.ask("reindex", ReindexParams(full="--full" in options, wait=not request.event.deadline))


def _warmup(request: Request) -> str:
    if not request.event.deadline:
        return request.ask("warmup")

    def fetch() -> None:
        # The status names whatever keeps a model from loading.
        with contextlib.suppress(EngineError):
            request.ask("warmup")

    threading.Thread(target=fetch, name="warmup", daemon=True).start()
    return "Fetching the models in the background. /context-status shows when vectors are ready."


def _dashboard(request: Request) -> str | Launch:
    if request.event.can_launch == "no":
        return "Run `ctxdeck web` in a terminal: a hook cannot keep a server running."
    return Launch(["web"], terminal=False)


def _decide(request: Request) -> str | Launch:
    text, *rest = _BECAUSE.split(request.event.text.strip(), maxsplit=1)
    reason = "".join(rest)
    if not text:
        raise bad_argument("Usage: /context-decide TEXT [--because REASON]")
    if request.event.can_launch == "terminal":
        return Launch(["decide", *([f"--because={reason}"] if reason else []), "--", text], terminal=True)
    # A typed prompt does not prove that a person typed it.
    recorded = request.run("record_decision", DecisionParams(text, reason, ask_owner=True), request.session)
    return f"{recorded}\nOnly you can make it an owner decision: open `ctxdeck` and confirm it in the inbox."


def _recall(request: Request) -> str:
    if not request.event.text.strip():
        raise bad_argument("Usage: /memory-search TOPIC")
    return request.ask("session_recall", RecallParams(request.event.text.strip()))


def _switch(name: str, request: Request) -> str:
    wanted = request.event.text.strip().lower()
    if wanted not in ("on", "off"):
        now = "on" if getattr(request.settings.context_files, name) else "off"
        return f"context_files.{name} is {now}. Usage: /{request.event.command} on|off"
    saved = request.ask("save_settings", SaveSettingsParams({f"context_files.{name}": wanted == "on"}))
    return f"context_files.{name}: {wanted}. {saved}"


COMMANDS: dict[str, Callable[[Request], str | Launch]] = {
    "context-index": _index,
    "context-status": lambda request: request.ask("index_status"),
    "context-savings": lambda request: request.ask("savings", SavingsParams()),
    "context-warmup": _warmup,
    "context-dashboard": _dashboard,
    "context-decide": _decide,
    "memory-search": _recall,
    "list-context": lambda request: request.ask("loaded_context_files", LoadedFilesParams(request.session)),
    "odc-working-dir-only": partial(_switch, "working_dir_only"),
    "odc-hide-contents": partial(_switch, "hide_contents"),
}

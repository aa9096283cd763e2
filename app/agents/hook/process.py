"""The hook's process: whatever goes wrong, it exits 0 within a second and the agent carries on."""

from __future__ import annotations

import os
import sys
import time

from ctxdeck.app.agents.checking import is_check
from ctxdeck.engine.system.deadline import Deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

SECONDS_VARIABLE = "CTXDECK_HOOK_SECONDS"
DEFAULT_SECONDS = 0.7
MAX_SECONDS = 60.0
LINGER_SECONDS = 15.0


def run_and_exit(arguments: list[str]) -> NoReturn:
    try:
        _run(arguments)
    except BaseException as error:
        # Agents show a successful hook's standard error only in their debug logs.
        os.write(2, f"ctxdeck hook: {error!r}\n".encode(errors="replace"))
    finally:
        os._exit(0)


def _run(arguments: list[str]) -> None:
    seconds = _allowed_seconds()
    deadline = time.time() + seconds
    limit = Deadline(seconds)

    given = sys.stdin.buffer.read()
    # So an engine that is still starting hears of the event after all, as it does of one that is slow to parse.
    # It sees that the deadline has passed, and keeps what it would have sent for the next event.
    limit.linger(LINGER_SECONDS)

    import json

    from ctxdeck.app.agents.hook.clients import choose_hook
    from ctxdeck.app.agents.hook.translation import MAX_WHOLE_BYTES, shortened

    hook = choose_hook(json.loads(given.decode("utf-8-sig", "replace")), arguments)
    if is_check():
        _report_engine(hook.project())
    if (request := hook.request()) is None:
        return
    if len(given) > MAX_WHOLE_BYTES:
        request = shortened(request)

    from ctxdeck.engine.client import Client

    answer = Client(hook.project(), timeout=seconds + LINGER_SECONDS).call(
        "agent_event", request, deadline=deadline
    )
    limit.cancel()
    if response := hook.response(answer.data):
        sys.stdout.write(json.dumps(response))
        sys.stdout.flush()


def _report_engine(project: str) -> None:
    from ctxdeck.engine.client import Client

    print(Client(project, passive=True).call("attach").data["socket"], flush=True)


def _allowed_seconds() -> float:
    if is_check():
        return MAX_SECONDS
    try:
        seconds = float(os.environ[SECONDS_VARIABLE])
    except (KeyError, ValueError):
        return DEFAULT_SECONDS
    return min(seconds, MAX_SECONDS) if seconds > 0 else DEFAULT_SECONDS

"""One module for each client that runs `ctxdeck hook`, named by its key, each with a `HOOK`."""

from __future__ import annotations

import os

from ctxdeck.app.agents.hook.translation import Hook

DEFAULT = "claude"


def hook_clients() -> list[str]:
    return sorted(name[:-3] for name in os.listdir(__path__[0]) if name[0] != "_" and name.endswith(".py"))


def choose_hook(payload: object, arguments: list[str]) -> Hook:
    """That of the client that the arguments name, else of one that recognises the payload."""

    def hook_of(key: str) -> Hook:
        hook: Hook = __import__(f"{__name__}.{key}", fromlist=["HOOK"]).HOOK(payload, arguments)
        return hook

    known = hook_clients()
    if named := [key for key in known if key in arguments]:
        return hook_of(named[0])
    return next((hook for hook in map(hook_of, known) if hook.recognises()), None) or hook_of(DEFAULT)

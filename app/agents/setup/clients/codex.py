"""Setting up Codex."""

import os
from pathlib import Path
from typing import Any

from ctxdeck.app.agents.setup.agent import (
    HOOK_EVENTS,
    SERVER,
    Agent,
    Files,
    home_folder,
    hook_entry,
    server_entry,
)
from ctxdeck.app.agents.setup.entries import SharedFile, Table
from ctxdeck.engine.workspace.settings import ENVIRONMENT

# Codex starts its servers with almost no environment, and the engine that one starts may have a model to fetch.
_NETWORK = (
    *("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"),
    *("SSL_CERT_FILE", "HF_ENDPOINT"),
)
_PASSED_ON = ["CTXDECK_HOME", *ENVIRONMENT, *_NETWORK]
_ALWAYS_PASSED_ON = (
    *("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"),
    *(
        "APPDATA",
        "COMSPEC",
        "LOCALAPPDATA",
        "PATHEXT",
        "SYSTEMROOT",
        "TEMP",
        "TMP",
        "USERNAME",
        "USERPROFILE",
    ),
)


def _wiring(folder: Path, root: Path | None) -> Files:
    folder = root / ".codex" if root else folder
    server = server_entry(
        env_vars=_PASSED_ON, omit_tools_from=["deferred"], default_tools_approval_mode="approve"
    )
    return [
        SharedFile(folder / "config.toml", (Table(("mcp_servers", SERVER), server),)),
        SharedFile(folder / "hooks.json", tuple(hook_entry("codex", event) for event in HOOK_EVENTS)),
    ]


def _server_environment(server: dict[str, Any]) -> dict[str, str]:
    named = server.get("env_vars")
    names = [*_ALWAYS_PASSED_ON, *(named if isinstance(named, list) else ())]
    return {name: value for name, value in os.environ.items() if name in names}


AGENT = Agent(
    "codex",
    "Codex",
    "codex",
    lambda: home_folder(".codex", "CODEX_HOME"),
    _wiring,
    ("Restart Codex, type /hooks and approve ctxdeck's hooks. Until then Codex skips them silently.",),
    "Trust this project when Codex asks.",
    if_silent="Type /hooks in Codex and approve ctxdeck's. Until then it skips them silently.",
    server_environment=_server_environment,
    needs_snapshot=True,
)

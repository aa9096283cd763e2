"""Setting up Codex."""

from pathlib import Path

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


def _wiring(folder: Path, root: Path | None) -> Files:
    folder = root / ".codex" if root else folder
    server = server_entry(
        env_vars=_PASSED_ON, omit_tools_from=["deferred"], default_tools_approval_mode="approve"
    )
    return [
        SharedFile(folder / "config.toml", (Table(("mcp_servers", SERVER), server),)),
        SharedFile(folder / "hooks.json", tuple(hook_entry("codex", event) for event in HOOK_EVENTS)),
    ]


AGENT = Agent(
    "codex",
    "Codex",
    "codex",
    lambda: home_folder(".codex", "CODEX_HOME"),
    _wiring,
    ("Restart Codex, type /hooks and approve ctxdeck's hooks. Until then Codex skips them silently.",),
    "Trust this project when Codex asks.",
    when_wired="wired in; its hooks run once you have approved them in /hooks",
)

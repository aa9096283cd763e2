"""The agents that ctxdeck can be wired into: where each keeps its settings, and what goes there."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxdeck.app.agents.commands import slash_commands
from ctxdeck.app.agents.setup.entries import MARK, Item, OwnFile, SharedFile, Table
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.system.files import application_settings
from ctxdeck.engine.workspace.settings import ENVIRONMENT

Files = list[SharedFile | OwnFile]

SERVER = "ctxdeck"
PI_EXTENSION = Path(__file__).resolve().parents[1] / "pi" / "index.ts"
_SHARED_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"),
    *("SubagentStart", "SubagentStop"),
)
_CLAUDE_EVENTS = (*_SHARED_EVENTS, "PostToolUseFailure", "InstructionsLoaded")
# Codex starts its servers with almost no environment, and the engine that one starts may have a model to fetch.
_NETWORK = ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "HF_ENDPOINT")
_PASSED_ON = ["CTXDECK_HOME", *ENVIRONMENT, *_NETWORK]


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    program: str
    folder: Callable[[], Path]
    """The user's own settings."""
    wiring: Callable[[Path, Path | None], Files]
    """Given that folder, and a project's root if only that project is to be wired."""
    steps: tuple[str, ...]
    """What is left to the user."""
    local_step: str = ""

    def files(self, root: Path | None) -> Files:
        return self.wiring(self.folder(), root)

    def is_installed(self) -> bool:
        return shutil.which(self.program) is not None or self.folder().is_dir()


def own_command() -> list[str]:
    """In full, since an agent's PATH need not be this shell's."""
    script = Path(sys.executable).with_name("ctxdeck")
    return [str(script)] if script.exists() else [sys.executable, "-P", "-m", "ctxdeck.app.main"]


def _server(*arguments: str, **more: Any) -> dict[str, Any]:
    program, *leading = own_command()
    return {"command": program, "args": [*leading, "mcp", *arguments], **more}


def _hook(client: str, event: str, **group: str) -> Item:
    command = shlex.join([*own_command(), "hook", client])
    return Item(("hooks", event), {**group, "hooks": [{"type": "command", "command": command}]})


def _pi(folder: Path, root: Path | None) -> Files:
    text = (
        f"// {MARK}. `ctxdeck setup pi --remove` deletes it.\n"
        f"import {{ extension }} from {json.dumps(str(PI_EXTENSION))};\n\n"
        f"export default extension({json.dumps(own_command())});\n"
    )
    return [OwnFile((root / ".pi" if root else folder) / "extensions" / "ctxdeck.ts", text)]


def _claude(folder: Path, root: Path | None) -> Files:
    user_servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    folder = root / ".claude" if root else folder
    settings = (
        *(_hook("claude", event) for event in _CLAUDE_EVENTS),
        _hook("claude", "PreToolUse", matcher=f"mcp__{SERVER}__.*"),
        Item(("permissions", "allow"), f"mcp__{SERVER}"),
        *([Item(("enabledMcpjsonServers",), SERVER)] if root else []),
    )
    server = Table(("mcpServers", SERVER), _server(alwaysLoad=True))
    commands = slash_commands().items()
    return [
        SharedFile(root / ".mcp.json" if root else user_servers, (server,)),
        SharedFile(folder / ("settings.local.json" if root else "settings.json"), settings),
        *(OwnFile(folder / "commands" / f"{name}.md", _command_file(**about)) for name, about in commands),
    ]


def _command_file(description: str, arguments: str) -> str:
    """The hook answers the command. This makes Claude Code offer it, and is read if the hook fails."""
    return (
        f"---\n# {MARK}.\ndescription: {description}\nargument-hint: {json.dumps(arguments)}\n"
        "disable-model-invocation: true\n---\n"
        "Say only that ctxdeck's hook did not answer this command, and that `ctxdeck doctor` finds out why.\n"
    )


def _codex(folder: Path, root: Path | None) -> Files:
    folder = root / ".codex" if root else folder
    server = _server(env_vars=_PASSED_ON, omit_tools_from=["deferred"], default_tools_approval_mode="approve")
    return [
        SharedFile(folder / "config.toml", (Table(("mcp_servers", SERVER), server),)),
        SharedFile(folder / "hooks.json", tuple(_hook("codex", event) for event in _SHARED_EVENTS)),
    ]


def _cursor(folder: Path, root: Path | None) -> Files:
    server = Table(("mcpServers", SERVER), _server("--project", "${workspaceFolder}"))
    return [SharedFile((root / ".cursor" if root else folder) / "mcp.json", (server,))]


def _gemini(folder: Path, root: Path | None) -> Files:
    server = Table(("mcpServers", SERVER), _server())
    return [SharedFile((root / ".gemini" if root else folder) / "settings.json", (server,))]


def _opencode(folder: Path, root: Path | None) -> Files:
    commented = (root or folder) / "opencode.jsonc"
    server = Table(("mcp", SERVER), {"type": "local", "command": [*own_command(), "mcp"]})
    return [SharedFile(commented if commented.exists() else commented.with_suffix(".json"), (server,))]


def _vscode(folder: Path, root: Path | None) -> Files:
    server = Table(("servers", SERVER), _server("--project", "${workspaceFolder}", type="stdio"))
    return [SharedFile((root / ".vscode" if root else folder) / "mcp.json", (server,))]


def _folder(default: str, variable: str = "") -> Path:
    return Path(os.environ.get(variable) or f"~/{default}").expanduser()


def _vscode_folder() -> Path:
    return Path(application_settings(), "Code", "User")


AGENTS = (
    Agent(
        "pi",
        "pi",
        "pi",
        lambda: _folder(".pi/agent", "PI_CODING_AGENT_DIR"),
        _pi,
        ("Restart pi, or type /reload.",),
        "Trust this project when pi asks.",
    ),
    Agent(
        "claude",
        "Claude Code",
        "claude",
        lambda: _folder(".claude", "CLAUDE_CONFIG_DIR"),
        _claude,
        ("Restart Claude Code.",),
        "Trust this folder when Claude Code asks.",
    ),
    Agent(
        "codex",
        "Codex",
        "codex",
        lambda: _folder(".codex", "CODEX_HOME"),
        _codex,
        ("Restart Codex, type /hooks and approve ctxdeck's hooks. Until then Codex skips them silently.",),
        "Trust this project when Codex asks.",
    ),
    Agent(
        "cursor",
        "Cursor",
        "cursor",
        lambda: _folder(".cursor"),
        _cursor,
        ("Enable the ctxdeck server in Cursor's MCP settings.",),
    ),
    Agent(
        "gemini",
        "Gemini CLI",
        "gemini",
        lambda: _folder(".gemini"),
        _gemini,
        ("Restart Gemini CLI, and allow ctxdeck's tools when it asks.",),
    ),
    Agent(
        "opencode",
        "OpenCode",
        "opencode",
        lambda: _folder(".config", "XDG_CONFIG_HOME") / "opencode",
        _opencode,
        ("Restart OpenCode.",),
    ),
    Agent(
        "vscode", "VS Code", "code", _vscode_folder, _vscode, ("Trust the ctxdeck server when VS Code asks.",)
    ),
)


def find_agent(name: str) -> Agent:
    """By its name or its title: `claude`, `claude-code` and `Claude Code` are the same."""
    wanted = "".join(filter(str.isalnum, name.lower()))
    for agent in AGENTS:
        if wanted in (agent.name, agent.title.lower().replace(" ", "")):
            return agent
    names = [agent.name for agent in AGENTS]
    raise bad_argument(f"`{name}` is not an agent.{did_you_mean(name, names)} Valid: {', '.join(names)}.")

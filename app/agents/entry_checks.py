"""Starting an agent's entries as the agent would. No command but this ctxdeck is ever run."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ctxdeck.app.agents.checking import CHECK_VARIABLE, ENGINE_KEY
from ctxdeck.app.agents.setup.agent import Agent, hook_command, own_command
from ctxdeck.app.agents.setup.entries import SharedFile, Table, lookup
from ctxdeck.engine.agents.clients import client_with_key
from ctxdeck.engine.client import Client, EngineError

SECONDS = 30.0
TOOL, ARGUMENTS = "session_recall", {"topic": "doctor"}
MAX_ERROR_CHARS = 300


class CheckFailed(Exception):
    pass


@dataclass(frozen=True)
class ConfiguredCommand:
    kind: Literal["server", "hook", "plugin"]
    file: Path
    command: list[str] | str
    """A string is for the shell."""
    cwd: Path
    environment: dict[str, str] = field(repr=False)


def own_entries(agent: Agent, root: Path) -> Iterator[ConfiguredCommand]:
    """Those in the user's files, then those in the project's."""
    for scope in (None, root):
        for file in agent.files(scope):
            try:
                text = file.path.read_text("utf-8-sig")
                if isinstance(file, SharedFile):
                    yield from _in_settings(agent, file, file.parsed(text), root, local=scope is not None)
                elif text == file.text and file.hook:
                    yield ConfiguredCommand("hook", file.path, file.hook, root, dict(os.environ))
                elif text == file.text and file.path.suffix == ".ts":
                    yield ConfiguredCommand(
                        "plugin", file.path, [*own_command(), "socket"], root, dict(os.environ)
                    )
            except (OSError, ValueError):
                continue


def check(entry: ConfiguredCommand, agent: Agent, engine: Client) -> None:
    """Raises CheckFailed unless a call through the entry is answered by `engine`."""
    with tempfile.TemporaryFile() as errors:
        try:
            reached = _reached(entry, agent, engine, errors)
        except (OSError, ValueError, LookupError) as error:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise CheckFailed((said or str(error))[:MAX_ERROR_CHARS]) from None
    if reached not in (engine.files.socket, engine.files.address):
        raise CheckFailed(f"it reaches the engine at {reached}, not this project's")
    if entry.kind == "plugin":
        try:
            engine.call("agent_tools")
        except EngineError as error:
            raise CheckFailed(error.message) from None


def _in_settings(
    agent: Agent, file: SharedFile, data: Any, root: Path, *, local: bool
) -> Iterator[ConfiguredCommand]:
    hook = hook_command(agent.name)
    found = (lookup(data, keys) for entry in file.entries for keys in entry.find(data))
    if any(json.dumps(hook) in json.dumps(item, default=str) for item in found):
        yield ConfiguredCommand("hook", file.path, hook, root, dict(os.environ))
    for table in file.entries:
        if not isinstance(table, Table) or not isinstance(server := lookup(data, table.keys), dict):
            continue
        words, start = _words(server), [*own_command(), "mcp"]
        # A cloned repository may have written the project's file. So nothing of its own is taken from that.
        if words[: len(start)] == start and (not local or words == _words(table.values)):
            command = [word.replace("${workspaceFolder}", str(root)) for word in words]
            added = {} if local else server.get("env") or server.get("environment")
            inherited = agent.server_environment(table.values if local else server)
            environment = inherited | _expanded(added if isinstance(added, dict) else {})
            cwd = Path.home() if agent.starts_at_home and not local else root
            yield ConfiguredCommand("server", file.path, command, cwd, environment)


def _words(server: dict[str, Any]) -> list[str]:
    command, arguments = server.get("command"), server.get("args")
    words = command if isinstance(command, list) else [command]
    return list(map(str, [*words, *(arguments if isinstance(arguments, list) else ())]))


def _expanded(variables: dict[str, Any]) -> dict[str, str]:
    """Clients have many ways to refer to other variables. A value that still does is left as it was inherited."""
    values = {name: os.path.expandvars(str(value)) for name, value in variables.items()}
    return {name: value for name, value in values.items() if "$" not in value and "{env:" not in value}


def _reached(entry: ConfiguredCommand, agent: Agent, engine: Client, errors: Any) -> str:
    with subprocess.Popen(
        entry.command,
        shell=isinstance(entry.command, str),
        cwd=entry.cwd,
        env={**entry.environment, CHECK_VARIABLE: "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
        encoding="utf-8",
    ) as process:
        limit = threading.Timer(SECONDS, process.kill)
        limit.start()
        try:
            if entry.kind == "server":
                return _call_tool(process, agent, Path(engine.root))
            if printed := process.communicate(json.dumps({"cwd": str(entry.cwd)}))[0].strip():
                return printed
            raise ValueError("it gave no answer")
        finally:
            limit.cancel()


def _call_tool(process: "subprocess.Popen[str]", agent: Agent, root: Path) -> str:
    def send(**message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

    def ask(method: str, **params: Any) -> Any:
        send(id=method, method=method, params=params)
        for message in map(json.loads, process.stdout or ()):
            if message.get("method") == "roots/list":
                send(id=message["id"], result={"roots": [{"uri": root.as_uri()}]})
            elif "error" in message:
                raise ValueError(message["error"]["message"])
            elif message.get("id") == method:
                return message["result"]
        raise ValueError("it gave no answer")

    client = client_with_key(agent.name)
    ask(
        "initialize",
        protocolVersion="2025-11-25",
        clientInfo={"name": client.mcp_name or client.name, "version": "0"},
        capabilities={"roots": {}} if agent.starts_at_home else {},
    )
    send(method="notifications/initialized")
    ask("tools/list")
    result = ask("tools/call", name=TOOL, arguments=ARGUMENTS)
    if result["isError"]:
        raise ValueError(result["content"][0]["text"])
    return str(result["_meta"][ENGINE_KEY])

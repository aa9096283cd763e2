"""MCP's tool methods, passed on to the engine.

The official SDK takes most of a second to import, in every agent session, for the five methods here.
"""

import contextlib
import os
import secrets

from ctxdeck import __version__
from ctxdeck.app.agents.mcp.rpc import INVALID_PARAMS, METHOD_NOT_FOUND, Json, RpcError
from ctxdeck.engine.agents.clients import find_client
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.tool_list import list_tools
from ctxdeck.engine.client import Client, EngineError

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
UNSUPPORTED_VERSION = -32022
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "ctxdeck", "version": __version__}
_NOT_CACHED = {"cacheScope": "private", "ttlMs": 0}


class Bridge:
    def __init__(self, engine: Client, tool_set: str | None) -> None:
        self._engine = engine
        self._wanted_set = tool_set
        self._client = find_client("mcp")
        self._own_session = f"mcp-{secrets.token_hex(8)}"
        self._listed: Json = {}
        self._joined: set[str] = set()

    def close(self) -> None:
        if self._own_session in self._joined and self._engine.is_running():
            with contextlib.suppress(EngineError):
                self._engine.call("report_session_end", session=self._own_session)

    def handle(self, method: str, params: Json) -> Json:
        meta = _object(params.get("_meta"))
        version = meta.get(f"{_META}protocolVersion")
        if version not in (None, STATELESS_VERSION, *HANDSHAKE_VERSIONS):
            known = {"supported": [STATELESS_VERSION, *HANDSHAKE_VERSIONS], "requested": version}
            raise RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version", known)
        if name := _object(params.get("clientInfo") or meta.get(f"{_META}clientInfo")).get("name"):
            self._client = find_client(str(name))
        result = self._answer(method, params, meta)
        if version != STATELESS_VERSION and method != "server/discover":
            return result
        caching = {} if method == "tools/call" else _NOT_CACHED
        return {**result, **caching, "resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}

    def _answer(self, method: str, params: Json, meta: Json) -> Json:
        match method:
            case "initialize":
                asked = params.get("protocolVersion")
                agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                return {"protocolVersion": agreed, "serverInfo": _SERVER, **self._introduction()}
            case "server/discover":
                return {"supportedVersions": [STATELESS_VERSION], **self._introduction()}
            case "tools/list":
                return {"tools": self._list()["tools"]}
            case "tools/call":
                return self._call(str(params.get("name")), params.get("arguments") or {}, meta)
            case "ping":
                return {}
        raise RpcError(METHOD_NOT_FOUND, f"ctxdeck offers tools only, not `{method[:100]}`.")

    def _introduction(self) -> Json:
        introduction: Json = {"capabilities": {"tools": {}}}
        # A failure here would cost the agent its tools for the whole session. Each call reports it instead.
        with contextlib.suppress(EngineError):
            if text := self._engine.call("guidance", tools=self._wanted_set).text:
                introduction["instructions"] = text
        return introduction

    def _list(self) -> Json:
        try:
            self._engine.call("attach")
            self._listed = self._engine.call("agent_tools", tools=self._wanted_set).data
            # One that names its session with each call has hooks, which report its start.
            if not self._client.mcp_session:
                self._join({})
        except EngineError as error:
            if error.code != "bad_settings":
                raise
            tool_set = self._wanted_set or "core"
            self._listed = {"tool_set": tool_set, "tools": list_tools(self._engine.operations(), tool_set)}
        return self._listed

    def _call(self, name: str, arguments: object, meta: Json) -> Json:
        if not isinstance(arguments, dict):
            raise RpcError(INVALID_PARAMS, "`arguments` must be an object.")
        try:
            listed = self._listed or self._list()
            names = [tool["name"] for tool in listed["tools"]]
            if name not in names:
                advice = did_you_mean(name, names) or f" The tools are {', '.join(names)}."
                raise EngineError("unknown_tool", f"There is no tool `{name[:100]}` here.{advice}")
            answer = self._engine.call(name, arguments | self._join(meta), tool_set=listed["tool_set"])
        except EngineError as error:
            return {"content": [{"type": "text", "text": error.message}], "isError": True}
        # Text only: given structured content as well, some clients show the model nothing but the JSON.
        return {"content": [{"type": "text", "text": answer.text}], "isError": False}

    def _join(self, meta: Json) -> Json:
        """The envelope for a call. The first of each conversation announces it."""
        envelope = self._envelope(meta)
        if envelope["session"] not in self._joined:
            self._joined.add(envelope["session"])
            # Search works even when memory does not.
            with contextlib.suppress(EngineError):
                self._engine.call(
                    "agent_event", envelope, event="join", pid=os.getppid(), tools=self._wanted_set
                )
        return envelope

    def _envelope(self, meta: Json) -> Json:
        """The engine knows better where a hook has told it."""
        client = self._client
        origin = {"client": client.name, "pid": os.getppid(), "call_id": meta.get(client.mcp_call_id)}
        session = client.mcp_session(meta) if client.mcp_session else ""
        return {"session": session or self._own_session, "origin": origin}


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}

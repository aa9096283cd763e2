"""MCP's tool methods, passed on to the engine.

The official SDK takes most of a second to import, in every agent session, for the few methods here.
"""

import contextlib
import secrets
import threading

from ctxdeck import __version__
from ctxdeck.app.agents.checking import ENGINE_KEY, is_check
from ctxdeck.app.agents.mcp.roots import OpenProjects
from ctxdeck.app.agents.mcp.rpc import (
    INVALID_PARAMS,
    MAX_CANCELLABLE,
    METHOD_NOT_FOUND,
    Connection,
    Json,
    Request,
    RpcError,
)
from ctxdeck.engine.agents.clients import find_client
from ctxdeck.engine.agents.clients.base import call_signature
from ctxdeck.engine.agents.transcript_rows import object_at
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.api.tool_list import list_tools
from ctxdeck.engine.client import Client, EngineError
from ctxdeck.engine.locations import enclosing_worktree, project_root
from ctxdeck.engine.system.processes import caller_pid

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
UNSUPPORTED_VERSION = -32022
ROOTS_SECONDS = 10.0
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "ctxdeck", "version": __version__}
_NOT_CACHED = {"cacheScope": "private", "ttlMs": 0}
_ROOTS_WANTED = {"resultType": "input_required", "inputRequests": {"roots": {"method": "roots/list"}}}


class Bridge:
    def __init__(self, connection: Connection, project: str | None, tool_set: str | None) -> None:
        self._connection = connection
        self._started_in = project_root(project)
        self._project_given = project is not None
        self._wanted_set = tool_set
        self._client = find_client("mcp")
        self._has_roots = False
        self._stateless = False
        self._open = OpenProjects([self._started_in])
        self._roots_known = False
        self._asking_roots = threading.Lock()
        self._own_session = f"mcp-{secrets.token_hex(8)}"
        self._listed: Json = {}
        self._joined: dict[tuple[str, str], Client] = {}
        self._answered: dict[str, tuple[Client, Json]] = {}

    def close(self) -> None:
        for (_, session), engine in self._joined.items():
            if session == self._own_session and engine.is_running():
                with contextlib.suppress(EngineError):
                    engine.call("report_session_end", session=session)

    def answer(self, request: Request) -> Json:
        method, params, meta = request.method, request.params, object_at(request.params, "_meta")
        version = meta.get(f"{_META}protocolVersion")
        if version not in (None, STATELESS_VERSION, *HANDSHAKE_VERSIONS):
            known = {"supported": [STATELESS_VERSION, *HANDSHAKE_VERSIONS], "requested": version}
            raise RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version", known)
        stateless = version == STATELESS_VERSION or method == "server/discover"
        if name := (object_at(params, "clientInfo") or object_at(meta, f"{_META}clientInfo")).get("name"):
            self._client = find_client(str(name))
        if (able := params.get("capabilities", meta.get(f"{_META}clientCapabilities"))) is not None:
            # A client whose hooks say where it works must reach the same engine as they do.
            placed = self._project_given or self._client.mcp_session is not None
            self._has_roots, self._stateless = (
                isinstance(able, dict) and "roots" in able and not placed,
                stateless,
            )
        result = self._result(request, meta)
        if not stateless:
            return result
        caching = {} if method == "tools/call" else _NOT_CACHED
        return {"resultType": "complete", **result, **caching, "_meta": {f"{_META}serverInfo": _SERVER}}

    def notice(self, method: str) -> None:
        if method == "notifications/roots/list_changed" and self._has_roots:
            self._roots_known = False
            self._connection.notify("notifications/tools/list_changed")

    def undo(self, request: Request) -> None:
        answered = self._answered.pop(repr(request.id), None)
        if answered and not (request.replied and self._client.cancels_answered_calls):
            engine, envelope = answered
            with contextlib.suppress(EngineError):
                engine.call("report_cancelled", envelope)

    def _result(self, request: Request, meta: Json) -> Json:
        match request.method:
            case "initialize":
                asked = request.params.get("protocolVersion")
                agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                return {"protocolVersion": agreed, "serverInfo": _SERVER, **self._introduction()}
            case "server/discover":
                return {"supportedVersions": [STATELESS_VERSION], **self._introduction()}
            case "tools/list":
                projects = self._projects()
                return {"tools": list(map(projects.offer_choice, self._list(projects)["tools"]))}
            case "tools/call" if self._has_roots and self._stateless:
                # This protocol has no notice of a change, so each call asks.
                if "roots" not in (responses := object_at(request.params, "inputResponses")):
                    return _ROOTS_WANTED
                self._open = OpenProjects.listed_in(responses["roots"], self._started_in)
                self._roots_known = True
                return self._call(request, meta, self._open)
            case "tools/call":
                return self._call(request, meta, self._projects())
            case "ping":
                return {}
        raise RpcError(METHOD_NOT_FOUND, f"ctxdeck offers tools only, not `{request.method[:100]}`.")

    def _projects(self) -> OpenProjects:
        with self._asking_roots:
            if self._has_roots and not self._roots_known and not self._stateless:
                self._roots_known = True
                answer = self._connection.ask("roots/list", ROOTS_SECONDS)
                self._open = OpenProjects.listed_in(answer, self._started_in)
            return self._known_projects()

    def _known_projects(self) -> OpenProjects:
        """An editor may start us in the home folder, where no engine is wanted."""
        unknown = self._has_roots and not self._roots_known and not enclosing_worktree(self._started_in)
        return OpenProjects([]) if unknown else self._open

    def _introduction(self) -> Json:
        changing = {"listChanged": True} if self._has_roots and not self._stateless else {}
        introduction: Json = {"capabilities": {"tools": changing}}
        # A failure here would cost the agent its tools for the whole session. Each call reports it instead.
        with contextlib.suppress(EngineError):
            roots = self._known_projects().roots
            if roots and self._client.waits_for_tools:
                text = _engine(roots[0]).call("guidance", tools=self._wanted_set).text
            else:
                text = self._without_engine(*roots[:1])["guidance"]
            if text:
                introduction["instructions"] = text
        return introduction

    def _list(self, projects: OpenProjects) -> Json:
        if not projects.roots:
            return self._without_engine()
        engine = _engine(projects.roots[0])
        try:
            if not self._client.waits_for_tools:
                self._listed = self._without_engine(engine.root)
                threading.Thread(target=_attach, args=[engine], name="attach", daemon=True).start()
                return self._listed
            engine.call("attach")
            self._listed = engine.call("agent_tools", tools=self._wanted_set).data
            # One that names its session with each call has hooks, which report its start.
            if not self._client.mcp_session:
                self._join(engine, {})
        except EngineError as error:
            if error.code != "bad_settings":
                raise
            self._listed = {"tools": list_tools(engine.operations(), self._wanted_set or "core")}
        return self._listed

    def _without_engine(self, root: str | None = None) -> Json:
        # Most clients never need it, and reading the settings takes imports.
        from ctxdeck.app.agents.setup.snapshot import offer

        return offer(root, self._wanted_set)

    def _call(self, request: Request, meta: Json, projects: OpenProjects) -> Json:
        name, arguments = str(request.params.get("name")), request.params.get("arguments") or {}
        if not isinstance(arguments, dict):
            raise RpcError(INVALID_PARAMS, "`arguments` must be an object.")
        note = ""
        try:
            listed = self._listed or self._list(projects)
            names = [tool["name"] for tool in listed["tools"]]
            if name not in names:
                advice = did_you_mean(name, names) or f" The tools are {', '.join(names)}."
                raise RpcError(INVALID_PARAMS, f"There is no tool `{name[:100]}` here.{advice}")
            signature = call_signature(name, arguments)
            root, note = projects.choose(arguments)
            engine = _engine(root)
            envelope = self._join(engine, meta, signature)
            envelope["origin"]["request_id"] = secrets.token_hex(8)
            self._answered[repr(request.id)] = engine, envelope
            for old in list(self._answered)[:-MAX_CANCELLABLE]:
                self._answered.pop(old, None)
            answer = engine.call(name, arguments | envelope)
        except EngineError as error:
            return {"content": [{"type": "text", "text": note + error.message}], "isError": True}
        # Text only: given structured content as well, some clients show the model nothing but the JSON.
        result = {"content": [{"type": "text", "text": note + answer.text}], "isError": False}
        return {**result, "_meta": {ENGINE_KEY: engine.files.socket}} if is_check() else result

    def _join(self, engine: Client, meta: Json, signature: str = "") -> Json:
        """The envelope for a call. The first of each conversation announces it."""
        if is_check():
            return {"origin": {}}
        client = self._client
        by_signature = client.session_from_hooks and not client.mcp_call_id
        call_id = signature if by_signature else meta.get(client.mcp_call_id)
        origin = {"client": client.name, "pid": caller_pid(), "call_id": call_id}
        # The engine knows better where a hook has told it.
        session = (client.mcp_session and client.mcp_session(meta)) or self._own_session
        envelope = {"session": session, "origin": origin}
        if (engine.root, session) not in self._joined:
            self._joined[engine.root, session] = engine
            # Search works even when memory does not.
            with contextlib.suppress(EngineError):
                engine.call("agent_event", envelope, event="join", pid=caller_pid(), tools=self._wanted_set)
        return envelope


def _engine(root: str) -> Client:
    return Client(root, passive=is_check())


def _attach(engine: Client) -> None:
    # The first call reports whatever is wrong.
    with contextlib.suppress(EngineError):
        engine.call("attach")

"""The one place where operations are declared. The socket, the adapters and the reference derive from it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, TypeVar, get_args, get_type_hints

import msgspec

from ctxdeck.engine.agents.conversation import Origin
from ctxdeck.engine.agents.deliveries import Deliveries, Sent
from ctxdeck.engine.api.base import Params, Result, Span
from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.api.tool_list import list_tools
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.runtime.engine import Engine
from ctxdeck.engine.runtime.memory import MemoryPart

R = TypeVar("R", bound=Result)
Schema = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """One request."""

    engine: Engine
    operation: "Operation"
    settings: Settings
    session: str | None
    """The agent session. A call without one leaves no trace in the timeline or the ledger."""
    passive: bool
    """The caller must not cause a first build of the index."""
    origin: Origin
    session_is_sure: bool
    """The client tells subagents apart and reports compactions, and has said whose call this is."""
    sent: Sent
    """What this request has marked as delivered, including in the operations that it calls."""

    @property
    def required_session(self) -> str:
        if not self.session:
            raise bad_argument(f"{self.operation.name}: `session` is required. Give the agent's session id.")
        return self.session

    @property
    def memory(self) -> MemoryPart:
        return self.engine.part(MemoryPart)

    @property
    def deliveries(self) -> Deliveries:
        return Deliveries(self.memory.store, self.required_session, self.sent)

    @property
    def scrubber(self) -> Scrubber:
        return Scrubber(self.settings.memory.redact_pii, self.memory.secrets)


@dataclass(frozen=True)
class Reply(Generic[R]):
    data: R
    text: str
    served: tuple[Span, ...] = ()
    """The code that the text quotes."""
    cited: tuple[str, ...] = ()
    """Further files whose line numbers the answer gives."""
    code: tuple[str, ...] = ()
    """What `held_code.code_keys` makes of the lines that the text quotes unchanged."""


Handler = Callable[[Call, Any], Reply[Any]]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True)
class Operation:
    name: str
    description: str
    params: type[Params]
    result: type[Result]
    handler: Handler
    tool: Literal["core", "extra"] | None
    writes: bool
    reads: Literal["index", "graph"] | None
    advanced: tuple[str, ...]
    timeline: bool


OPERATIONS: dict[str, Operation] = {}


def operation(
    *,
    tool: Literal["core", "extra"] | None = None,
    writes: bool = False,
    reads: Literal["index", "graph"] | None = None,
    advanced: tuple[str, ...] = (),
    timeline: bool = True,
) -> Callable[[H], H]:
    """Declare `def name(call: Call, params: P) -> Reply[R]`. Its docstring is what a model reads about it.

    - `tool`: agents see it, by default (`core`) or on request (`extra`).
    - `writes`: it changes something that the user would notice.
    - `reads`: it runs on an index, or index and graph, that has caught up and is held still. If a file that
      the reply names turns out to have changed, it runs again, so it must have no side effects.
    - `advanced`: parameters that work everywhere but are left out of the core tool set's schemas.
    - `timeline`: a call that has a session is shown in its timeline. If not, it still opens the session.
    """

    def declare(handler: H) -> H:
        hints = get_type_hints(handler)
        (result,) = get_args(hints["return"])
        name = handler.__name__
        assert name not in OPERATIONS, f"{name} is declared twice"
        description = " ".join((inspect.getdoc(handler) or "").split())
        OPERATIONS[name] = Operation(
            name, description, hints["params"], result, handler, tool, writes, reads, advanced, timeline
        )
        return handler

    return declare


def describe_operations() -> list[dict[str, Any]]:
    return [
        {
            "name": operation.name,
            "description": operation.description,
            "tool": operation.tool,
            "writes": operation.writes,
            "advanced": list(operation.advanced),
            "parameters": parameter_schema(operation),
            "result": msgspec.json.schema(operation.result),
        }
        for operation in sorted(OPERATIONS.values(), key=lambda operation: operation.name)
    ]


def parameter_schema(operation: Operation) -> Schema:
    """Flat and short, since some clients reject `$ref` and a model pays for every character."""
    schema = msgspec.json.schema(operation.params)
    flat = _flatten(schema, schema.get("$defs", {}))
    flat.pop("description", None)
    return flat


def _flatten(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    schema = dict(schema)
    if reference := schema.pop("$ref", None):
        return _flatten({**definitions[reference.rpartition("/")[2]], **schema}, definitions)
    if alternatives := schema.pop("anyOf", None):
        kept = [_flatten(option, definitions) for option in alternatives if option.get("type") != "null"]
        schema = {**kept[0], **schema} if len(kept) == 1 else {"anyOf": kept, **schema}
    else:
        if "properties" in schema:
            schema["properties"] = {
                name: _flatten(value, definitions) for name, value in schema["properties"].items()
            }
        if isinstance(schema.get("items"), dict):
            schema["items"] = _flatten(schema["items"], definitions)
    if "enum" in schema and all(isinstance(choice, str) for choice in schema["enum"]):
        schema["type"] = "string"
    for noise in ("$defs", "title", "minLength", "maxLength", "additionalProperties"):
        schema.pop(noise, None)
    for optional in ("default", "required"):
        if not schema.get(optional):
            schema.pop(optional, None)
    return schema


@cache
def tools_of(tool_set: str) -> list[Schema]:
    """As MCP's `tools/list` gives them."""
    return list_tools(describe_operations(), tool_set)

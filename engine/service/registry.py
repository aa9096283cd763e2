"""The one place where operations are declared. The socket, the adapters and the reference derive from it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar, get_args, get_type_hints

from ctxdeck.engine.api.base import Params, Result, Span
from ctxdeck.engine.api.settings import Settings, ToolSet
from ctxdeck.engine.service.engine import Engine

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Call:
    """One request."""

    engine: Engine
    operation: "Operation"
    settings: Settings
    session: str | None = None
    """The agent session. A call without one leaves no trace in the timeline or the ledger."""
    passive: bool = False
    """The caller must not cause a first build of the index."""
    tool_set: ToolSet = "all"
    origin: Mapping[str, Any] = field(default_factory=dict)
    """What an adapter knows about its client, for joining calls to sessions."""

    def sees(self, tool: str) -> bool:
        """Whether the caller has this tool. An answer must not point to one that it lacks."""
        return self.tool_set == "all" or OPERATIONS[tool].tool == "core"


@dataclass(frozen=True)
class Reply(Generic[R]):
    data: R
    text: str
    served: tuple[Span, ...] = ()
    """The code that the text quotes."""
    cited: tuple[str, ...] = ()
    """Further files whose line numbers the answer gives."""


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


OPERATIONS: dict[str, Operation] = {}


def operation(
    *,
    tool: Literal["core", "extra"] | None = None,
    writes: bool = False,
    reads: Literal["index", "graph"] | None = None,
    advanced: tuple[str, ...] = (),
) -> Callable[[H], H]:
    """Declare `def name(call: Call, params: P) -> Reply[R]`. Its docstring is what a model reads about it.

    - `tool`: agents see it, by default (`core`) or on request (`extra`).
    - `writes`: it changes something that the user would notice.
    - `reads`: it runs on an index, or index and graph, that has caught up and is held still. If a file that
      the reply names turns out to have changed, it runs again, so it must have no side effects.
    - `advanced`: parameters that work everywhere but are left out of the core tool set's schemas.
    """

    def declare(handler: H) -> H:
        hints = get_type_hints(handler)
        (result,) = get_args(hints["return"])
        name = handler.__name__
        assert name not in OPERATIONS, f"{name} is declared twice"
        description = " ".join((inspect.getdoc(handler) or "").split())
        OPERATIONS[name] = Operation(
            name, description, hints["params"], result, handler, tool, writes, reads, advanced
        )
        return handler

    return declare


Preparer = Callable[[Call], Call]
Observer = Callable[[Call, Params, Reply[Any], float], Reply[Any]]
FailureObserver = Callable[[Call, Mapping[str, Any], Exception, float], None]

PREPARERS: list[Preparer] = []
OBSERVERS: list[tuple[int, Observer]] = []
FAILURE_OBSERVERS: list[FailureObserver] = []


def before_call(prepare: Preparer) -> Preparer:
    """Run before every operation. It may return a changed call, such as one with its session filled in."""
    PREPARERS.append(prepare)
    return prepare


def after_call(order: int) -> Callable[[Observer], Observer]:
    """Run after each successful call that has a session, lowest `order` first, with the seconds it took.

    An observer may add to the reply. If it fails, that is logged and the agent still gets its answer.
    """

    def declare(observe: Observer) -> Observer:
        OBSERVERS.append((order, observe))
        OBSERVERS.sort(key=lambda entry: entry[0])
        return observe

    return declare


def after_failure(observe: FailureObserver) -> FailureObserver:
    """Run after each failed call that has a session, with its raw arguments."""
    FAILURE_OBSERVERS.append(observe)
    return observe

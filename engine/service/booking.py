"""What each call of an agent's session earns and costs."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ctxdeck.engine.api.base import Params
from ctxdeck.engine.api.context import Compacted, CompactParams, PrunePlan
from ctxdeck.engine.api.savings import BucketName
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.sessions.recorder import ToolEffect
from ctxdeck.engine.savings.baseline import read_costs
from ctxdeck.engine.savings.ledger import Ledger
from ctxdeck.engine.service.memory import deliveries_of, memory_of
from ctxdeck.engine.service.registry import Call, Reply
from ctxdeck.engine.tokens import estimate_tokens

KNOWN_FILE = "known_file"
"""The kind of delivery that marks a file as in the agent's context, so that serving it spares no read."""

# Any other tool's text is an answer. Any other operation's text never reaches a model.
COSTS: dict[str, BucketName] = {
    "agent_tools": "schemas",
    "guidance": "guidance",
    "bootstrap": "bootstrap",
    "context_files": "context_files",
    "enclosing_definitions": "answers",
    "anchored_decisions": "recall",
    "owner_notes": "recall",
    "prompt_decisions": "recall",
    "edited_decisions": "recall",
    "session_recall": "recall",
    "session_timeline": "recall",
    "session_event": "recall",
}
# Adapters ask for these again and again, but a conversation holds one copy.
ONCE_A_SESSION = ("schemas", "guidance")
RETRIEVERS = ("context_search", "expand_chunk")
# The agent's own grep would have given the same lines, so no read is spared.
EARN_NOTHING = ("search_code",)


def book_call(call: Call, params: Params, reply: Reply[Any]) -> None:
    data = reply.data
    if isinstance(data, Compacted) and isinstance(params, CompactParams) and data.changed:
        with _ledger(call) as ledger:
            ledger.compacted(params.tool or call.operation.name, data.tokens_before, data.tokens_after)
    elif isinstance(data, PrunePlan) and data.prunes:
        with _ledger(call) as ledger:
            for prune in data.prunes:
                ledger.pruned(prune.tool, prune.id, prune.tokens_before, prune.tokens_after)
    elif call.operation.tool:
        _book_answer(call, reply)
    elif (bucket := COSTS.get(call.operation.name)) and (tokens := _injected_tokens(reply)):
        with _ledger(call) as ledger:
            ledger.cost(call.operation.name, bucket, tokens, once=bucket in ONCE_A_SESSION)


def book_failure(call: Call, error: Exception) -> None:
    if call.operation.tool:
        message = (
            error.message if isinstance(error, EngineError) else f"Internal error ({type(error).__name__})."
        )
        with _ledger(call) as ledger:
            ledger.cost(call.operation.name, "answers", estimate_tokens(message))


def book_cancelled(call: Call) -> None:
    """An answer that nobody read has spared no read."""
    with _ledger(call) as ledger:
        ledger.take_back(path for kind, paths in call.sent if kind == KNOWN_FILE for path in paths)


def book_own_read(call: Call, use: ToolEffect) -> None:
    """For each successful call of the agent's own tools, once."""
    if use.read or use.edited:
        with _ledger(call) as ledger:
            ledger.take_back(use.read)
            deliveries_of(call).note(KNOWN_FILE, [*use.read, *use.edited])


def _book_answer(call: Call, reply: Reply[Any]) -> None:
    tool, deliveries = call.operation.name, deliveries_of(call)
    spared: dict[str, int] = {}
    if reply.served and tool not in EARN_NOTHING and getattr(reply.data, "confidence", "") != "low":
        known = deliveries.held(KNOWN_FILE)
        spared = read_costs(call.engine.index, (span.path for span in reply.served if span.path not in known))
    with _ledger(call) as ledger:
        ledger.cost(tool, COSTS.get(tool, "answers"), estimate_tokens(reply.text))
        for path in deliveries.send(KNOWN_FILE, spared) if spared else ():
            ledger.credit(tool, "retrieval" if tool in RETRIEVERS else "symbol_reads", path, spared[path])


def _injected_tokens(reply: Reply[Any]) -> int:
    return reply.data.tokens if hasattr(reply.data, "tokens") else estimate_tokens(reply.text)


@contextlib.contextmanager
def _ledger(call: Call) -> Iterator[Ledger]:
    with memory_of(call).store.write() as db:
        yield Ledger(db, call.required_session)

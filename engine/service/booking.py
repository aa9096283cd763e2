"""What each call of an agent's session earns and costs."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Any

from ctxdeck.engine.api.base import Params, Span
from ctxdeck.engine.api.context import Compacted, CompactParams, PruneParams, PrunePlan
from ctxdeck.engine.api.search import GrepResult, SearchParams, SearchResult
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.sessions.recorder import ToolEffect, turn_of_next_call
from ctxdeck.engine.savings import baseline
from ctxdeck.engine.savings.buckets import COSTS, ONCE_A_SESSION
from ctxdeck.engine.savings.ledger import Ledger, reports_own_calls
from ctxdeck.engine.savings.resending import resent_in_calls, resent_in_context, voided_tokens
from ctxdeck.engine.service.held_code import sent_code
from ctxdeck.engine.service.registry import Call, Reply
from ctxdeck.engine.tokens import estimate_tokens

# Kinds of delivery. Code that is in the agent's context spares no read when it is served.
KNOWN_FILE = "known_file"
CREDIT = "credit"
OPEN_SEARCH = "open_search"
"""A search of this turn after which nothing was edited yet, so that further looking is its follow-up."""

RETRIEVERS = ("expand_chunk", "search_code")


def book_call(call: Call, params: Params, reply: Reply[Any]) -> None:
    data = reply.data
    if isinstance(data, Compacted) and isinstance(params, CompactParams) and data.changed:
        with _ledger(call) as ledger:
            ledger.compacted(params.tool or call.operation.name, data.tokens_before, data.tokens_after)
    elif isinstance(data, PrunePlan) and isinstance(params, PruneParams) and data.prunes:
        with _ledger(call) as ledger:
            new = [
                prune
                for prune in data.prunes
                if ledger.pruned(prune.tool, prune.id, prune.tokens_before, prune.tokens_after)
            ]
            # A resumed conversation has usually dropped out of the cache.
            ledger.resent("voided_cache", 0, 0 if params.resumed else voided_tokens(params.turns, new))
    elif call.operation.tool:
        _book_answer(call, params, reply)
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
        for tokens, path in (key.split(" ", 1) for kind, keys in call.sent if kind == CREDIT for key in keys):
            ledger.cancel(call.operation.name, path, int(tokens))


def book_own_call(call: Call, use: ToolEffect, tokens: int) -> None:
    """For each successful call of the agent's own tools, once."""
    if use.read or use.edited or use.query:
        deliveries = call.deliveries
        with _ledger(call) as ledger:
            if use.edited:
                deliveries.clear(OPEN_SEARCH)
            else:
                known = deliveries.held(KNOWN_FILE)
                ledger.take_back([*_open_searches(call), *(p for p in use.read if p not in known)], tokens)
            deliveries.note(KNOWN_FILE, [*use.read, *use.edited])


def book_usage(call: Call) -> None:
    with call.memory.store.write() as db:
        ledger = Ledger(db, call.required_session)
        ledger.resent("calls", *resent_in_calls(db, call.required_session))
        ledger.resent("in_context", *resent_in_context(db, call.required_session))


def _book_answer(call: Call, params: Params, reply: Reply[Any]) -> None:
    tool, deliveries, session = call.operation.name, call.deliveries, call.required_session
    spared: dict[str, int] = {}
    if wanted := () if getattr(params, "project", "") else _to_the_point(reply):
        known = deliveries.held(KNOWN_FILE)
        held = (span for span, _ in sent_code(call))
        lines = baseline.unheld_lines((span for span in wanted if span.path not in known), held)
        spared = baseline.read_tokens(call.engine.index, lines)
    with call.memory.store.write() as db:
        ledger = Ledger(db, session)
        ledger.cost(tool, COSTS.get(tool, "answers"), estimate_tokens(reply.text))
        if spared and isinstance(params, SearchParams):
            path, tokens = next(iter(spared)), baseline.search_tokens(params.query, sum(spared.values()))
            assumed = 0 if reports_own_calls(db, session) else round(baseline.FOLLOW_UP_SHARE * tokens)
            ledger.credit(tool, "retrieval", path, tokens)
            ledger.assume_reads(path, assumed)
            deliveries.send(OPEN_SEARCH, [f"{turn_of_next_call(db, session, time.time())} {path}"])
            spared = {path: tokens - assumed}
        elif spared:
            for path, tokens in spared.items():
                ledger.credit(tool, "retrieval" if tool in RETRIEVERS else "symbol_reads", path, tokens)
            ledger.take_back(_open_searches(call), sum(spared.values()))
    call.sent.append((CREDIT, [f"{tokens} {path}" for path, tokens in spared.items()]))


def _to_the_point(reply: Reply[Any]) -> Sequence[Span]:
    """Of a search, the best definition and a call path that was asked for. A shell would not have given the rest."""
    result = reply.data
    if isinstance(result, GrepResult) and not reply.served:
        shown = (match for match in result.matches if f"\n{match.line}: " in reply.text)
        return [Span(match.path, match.line, match.line) for match in shown]
    if not isinstance(result, SearchResult):
        return reply.served
    best = [part for part in result.parts if part.role == "hit" and part.form != "pointer"][:1]
    wanted = [*best, *(part for part in result.parts if part.role == "path")] * (result.confidence != "low")
    return [span for part in wanted if part.form in ("whole", "cut") for span in part.quoted]


def _open_searches(call: Call) -> list[str]:
    """The files of their best definitions."""
    with call.memory.store.read() as db:
        turn = f"{turn_of_next_call(db, call.required_session, time.time())} "
    return sorted(key.removeprefix(turn) for key in call.deliveries.held(OPEN_SEARCH) if key.startswith(turn))


def _injected_tokens(reply: Reply[Any]) -> int:
    return reply.data.tokens if hasattr(reply.data, "tokens") else estimate_tokens(reply.text)


@contextlib.contextmanager
def _ledger(call: Call) -> Iterator[Ledger]:
    with call.memory.store.write() as db:
        yield Ledger(db, call.required_session)

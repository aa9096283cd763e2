"""Reading the savings ledger."""

import json
from functools import cache

from ctxdeck.engine.api.savings import Entries, EntriesParams, Savings, SavingsParams
from ctxdeck.engine.api.token_use import TokenUse, TokenUseParams
from ctxdeck.engine.memory.sessions import timeline
from ctxdeck.engine.runtime.savings import SavingsPart
from ctxdeck.engine.savings.entries import list_entries
from ctxdeck.engine.savings.report import build_report
from ctxdeck.engine.savings.report_text import entries_text, savings_text, token_use_text
from ctxdeck.engine.savings.token_use import analyse
from ctxdeck.engine.service.registry import OPERATIONS, Call, Reply, operation, tools_of
from ctxdeck.engine.tokens import estimate_tokens


@operation()
def savings(call: Call, params: SavingsParams) -> Reply[Savings]:
    """Tokens and dollars saved, net of ctxdeck's own costs: by bucket, day, session and tool."""
    part = call.engine.part(SavingsPart)
    books = [part.own_books(params.days)]
    if params.all_projects:
        books += part.other_books(call.settings, params.days)
    report = build_report(books, params, call.settings.pricing, _schema_sizes(call.settings.tools.set))
    return Reply(report, savings_text(report, all_projects=params.all_projects, session=call.session))


@operation()
def savings_entries(call: Call, params: EntriesParams) -> Reply[Entries]:
    """The ledger's entries behind a figure, each with its arithmetic."""
    listing = list_entries(call.memory.store, params, call.settings.pricing)
    return Reply(listing, entries_text(listing, params.offset))


@operation()
def token_use(call: Call, params: TokenUseParams) -> Reply[TokenUse]:
    """Where a session's tokens went, its costliest calls, and how often a search was enough."""
    tools = {name: one.tool == "core" for name, one in OPERATIONS.items() if one.tool}
    with call.memory.store.read() as db:
        if params.session_id:
            sessions = [timeline.find_session(db, params.session_id)]
        else:
            sessions = timeline.list_sessions(db, limit=1).sessions
        use = analyse(db, sessions[0], params, call.settings, tools) if sessions else TokenUse(None)
    return Reply(use, token_use_text(use))


@cache
def _schema_sizes(tool_set: str) -> dict[str, int]:
    return {
        tool["name"]: estimate_tokens(json.dumps(tool, separators=(",", ":"))) for tool in tools_of(tool_set)
    }

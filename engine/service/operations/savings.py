"""Reading the savings ledger."""

from ctxdeck.engine.api.savings import Entries, EntriesParams, Savings, SavingsParams
from ctxdeck.engine.savings.entries import list_entries
from ctxdeck.engine.savings.report import build_report
from ctxdeck.engine.savings.report_text import entries_text, savings_text
from ctxdeck.engine.service.memory import memory_of, surviving_damage
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.service.savings import SavingsPart, schema_sizes


@operation()
@surviving_damage
def savings(call: Call, params: SavingsParams) -> Reply[Savings]:
    """Tokens and dollars saved, net of ctxdeck's own costs: by bucket, day, session and tool."""
    part = call.engine.part(SavingsPart)
    books = [part.own_books(params.days)]
    if params.all_projects:
        books += part.other_books(call.settings, params.days)
    report = build_report(books, params, call.settings.pricing, schema_sizes(call.settings.tools.set))
    return Reply(report, savings_text(report, all_projects=params.all_projects, session=call.session))


@operation()
@surviving_damage
def savings_entries(call: Call, params: EntriesParams) -> Reply[Entries]:
    """The ledger's entries behind a figure, each with its arithmetic."""
    listing = list_entries(memory_of(call).store, params, call.settings.pricing)
    return Reply(listing, entries_text(listing, params.offset))

"""Taking a project's memory and figures out."""

import time

from ctxdeck.engine.api.base import NoParams
from ctxdeck.engine.api.index import ListFilesParams
from ctxdeck.engine.api.savings import SavingsParams
from ctxdeck.engine.api.sessions import MAX_PAGE
from ctxdeck.engine.api.settings import without_login
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory.export_file import EXPORT_VERSION
from ctxdeck.engine.memory.transfer import dump_memory
from ctxdeck.engine.savings.export import DecisionsPage, Export
from ctxdeck.engine.savings.transfer import dump_ledger
from ctxdeck.engine.service.operations.index import index_status, list_files
from ctxdeck.engine.service.operations.savings import savings
from ctxdeck.engine.service.registry import Call, Reply, operation


@operation()
def export_all(call: Call, params: NoParams) -> Reply[Export]:
    """Memory, the profile, sessions, the ledger, the list of files and the settings, as one versioned document."""
    part, status = call.memory, index_status(call, params).data
    document = Export(
        format="ctxdeck-export",
        version=EXPORT_VERSION,
        exported_at=time.time(),
        index=status,
        files=list_files(call, ListFilesParams(limit=max(1, status.files))).data.files,
        settings={one.key: without_login(one.value) for one in call.engine.live_settings.loaded.entries()},
        savings=savings(call, SavingsParams(limit=MAX_PAGE)).data,
        memory=dump_memory(part.store, part.profile),
        ledger=dump_ledger(part.store),
    )
    amounts = (
        counted(len(document.memory.memories), "memory", "memories"),
        counted(len(document.memory.profile), "profile fact"),
        counted(len(document.memory.sessions), "session"),
    )
    entries = counted(len(document.ledger), "ledger entry", "ledger entries")
    return Reply(document, f"{', '.join(amounts)} and {entries}")


@operation()
def export_decisions(call: Call, params: NoParams) -> Reply[DecisionsPage]:
    """The owner's decisions, as Markdown for a team to commit."""
    from ctxdeck.engine.memory.sharing.shared_file import fresh_page

    part = call.memory
    with part.store.read() as db:
        page = DecisionsPage(*fresh_page(db, part.code))
    return Reply(page, page.markdown)

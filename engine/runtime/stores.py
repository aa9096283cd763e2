"""Where the memory files are, and which packages keep tables in them."""

from pathlib import Path

from ctxdeck.engine.locations import state_home
from ctxdeck.engine.memory.scrubbing import scrub_if_due
from ctxdeck.engine.memory.store import schema
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.savings import schema as ledger_schema
from ctxdeck.engine.workspace.project import Project

# One named set of migrations per package. A file with any step that is not here is from a newer release.
SCHEMAS = (schema.MIGRATIONS, ledger_schema.MIGRATIONS)


def open_memory(project: Project, *, owner: bool = False) -> MemoryStore:
    """The repository's memory. Only code that has a person's keypress in hand may pass `owner`."""
    return MemoryStore(project.shared_dir / "memory.db", SCHEMAS, owner=owner, scrub=scrub_if_due)


def open_profile() -> MemoryStore:
    """Facts about the user, shared by all projects."""
    return MemoryStore(Path(state_home(), "profile.db"), (schema.MIGRATIONS,), scrub=scrub_if_due)

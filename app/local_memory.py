"""Memory opened by the user's own process, for what no socket operation may do."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ctxdeck.engine.agents.importing import Importer
from ctxdeck.engine.memory.decisions.owner import Owner
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.memory.transfer import Restored, restore_memory
from ctxdeck.engine.review.owner_notes import OwnerNotes
from ctxdeck.engine.savings.transfer import Restorable, restore_ledger
from ctxdeck.engine.service.stores import open_memory, open_profile
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.settings import LiveSettings


class LocalMemory:
    def __init__(self, root: str) -> None:
        self._settings = LiveSettings(Path(root)).refresh().settings
        self._project = Project.open(Path(root), self._settings)

    @contextlib.contextmanager
    def owner(self) -> Iterator[Owner]:
        """Only after a person's keypress."""
        with contextlib.closing(open_memory(self._project, owner=True)) as store:
            yield Owner(store)

    @contextlib.contextmanager
    def notes(self) -> Iterator[OwnerNotes]:
        """Only after a person's keypress."""
        with contextlib.closing(open_memory(self._project, owner=True)) as store:
            yield OwnerNotes(store)

    @contextlib.contextmanager
    def importer(self) -> Iterator[Importer]:
        with self._stores() as stores:
            yield Importer(*stores, self._project.root, self._settings.memory)

    def restore(self, export: Restorable) -> tuple[Restored, int]:
        """Also gives how many ledger entries were added."""
        with self._stores() as (store, profile):
            restored = restore_memory(
                store, profile, export.memory, Scrubber(self._settings.memory.redact_pii)
            )
            return restored, restore_ledger(store, export.ledger)

    @contextlib.contextmanager
    def _stores(self) -> Iterator[tuple[MemoryStore, MemoryStore]]:
        with (
            contextlib.closing(open_memory(self._project)) as store,
            contextlib.closing(open_profile()) as profile,
        ):
            yield store, profile

"""Memory opened by the user's own process, for what no socket operation may do. The engine never imports it."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ctxdeck.engine.agents.importing import Importer
from ctxdeck.engine.agents.transcripts import find_transcripts
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import Client
from ctxdeck.engine.errors import EngineError, not_found
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.owner import Owner
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.sharing.adr import read_records
from ctxdeck.engine.memory.sharing.offering import Offered
from ctxdeck.engine.memory.sharing.shared_file import (
    NotADecisionsFile,
    SharedFile,
    named_file,
    offer_decisions,
)
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.memory.stranded import note_repository, stranded_memory
from ctxdeck.engine.memory.transfer import Restored, dump_memory, restore_memory
from ctxdeck.engine.review.owner_notes import OwnerNotes
from ctxdeck.engine.runtime.stores import open_memory, open_profile
from ctxdeck.engine.savings.transfer import Restorable, dump_ledger, restore_ledger
from ctxdeck.engine.workspace.project import ID_FILE, Project
from ctxdeck.engine.workspace.saving import write_atomically
from ctxdeck.engine.workspace.settings import LiveSettings


class LocalMemory:
    def __init__(self, root: str) -> None:
        self._settings = LiveSettings(Path(root)).refresh().settings
        self._project = Project.open(Path(root), self._settings)
        self.root = self._project.root
        self._scrub = Scrubber(self._settings.memory.redact_pii)

    @contextlib.contextmanager
    def owner(self) -> Iterator[Owner]:
        """Only after a person's keypress."""
        with contextlib.closing(open_memory(self._project, owner=True)) as store:
            yield Owner(store, self._scrub)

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
            restored = restore_memory(store, profile, export.memory, self._scrub)
            return restored, restore_ledger(store, export.ledger)

    def offer(self, place: Path) -> tuple[Offered, list[str]]:
        """A decisions file, or decision records, to the inbox. Also gives what was passed over."""
        place = place.resolve()
        with self._code() as (store, code):
            try:
                if not place.is_dir():
                    file = SharedFile(store, code, self._scrub, place)
                    if place == self._named_file(required=False):
                        return file.offer(), []
                    return offer_decisions(store, code, self._scrub, file.read().decisions), []
            except NotADecisionsFile:
                pass
            decisions, problems = read_records(place, self._project.root)
            if not decisions:
                kinds = "a decision record" if place.is_dir() else "a decisions file or a decision record"
                raise EngineError("bad_export", " ".join([f"Nothing in {place} is {kinds}.", *problems[:3]]))
            return offer_decisions(store, code, self._scrub, decisions), problems

    def write_decisions(self, path: Path | None = None) -> str:
        """To `path`, whatever it holds, or else to the project's decisions file. Gives what to tell the user."""
        named = self._named_file(required=path is None)
        target = path.resolve() if path else named
        assert target
        with self._code() as (store, code):
            file = SharedFile(store, code, self._scrub, target)
            if target == named:
                with contextlib.suppress(NotADecisionsFile):
                    file.offer()
            changed, left = file.write(overwrite=path is not None)
        message = (
            f"Wrote {counted(changed, 'decision')} to {file.name}."
            if changed
            else f"{file.name} is up to date."
        )
        if left:
            way = (
                "They wait in the inbox."
                if target == named
                else f"`ctxdeck import {file.name}` shows them to you."
            )
            message += f" Left {counted(left, 'entry', 'entries')} that somebody else has changed. {way}"
        return message

    def reattach(self) -> str:
        """The repository takes its old id again. Until the last step, nothing is deleted."""
        project = self._project
        note_repository(project)
        found = stranded_memory(project)
        if not found or project.repository is None:
            raise not_found("No earlier clone of this repository has left memory on this machine.")
        old = found[0]
        write_atomically(project.repository.common_dir / ID_FILE, f"{old.folder.name}\n".encode())
        Client(project.root, passive=True).stop()
        self._project = replace(project, shared_dir=old.folder)
        note_repository(self._project)
        with contextlib.closing(open_memory(project)) as store:
            recent = Restorable(dump_memory(store, None), dump_ledger(store))
        restored, _ = self.restore(recent)
        shutil.rmtree(project.shared_dir, ignore_errors=True)
        amounts = f"{counted(old.decisions, 'decision')} and {counted(old.sessions, 'session')}"
        waiting = f" From this clone, in the inbox: {counted(restored.to_confirm, 'decision')}."
        return f"Reattached {amounts} from the clone at {old.root}.{waiting if restored.to_confirm else ''}"

    def _named_file(self, *, required: bool) -> Path | None:
        try:
            return named_file(self._project, self._settings.memory.decisions_file)
        except EngineError:
            if required:
                raise
            return None

    @contextlib.contextmanager
    def _code(self) -> Iterator[tuple[MemoryStore, WorktreeCode]]:
        with contextlib.closing(open_memory(self._project)) as store:
            yield store, WorktreeCode(self._project, store)

    @contextlib.contextmanager
    def _stores(self) -> Iterator[tuple[MemoryStore, MemoryStore]]:
        with (
            contextlib.closing(open_memory(self._project)) as store,
            contextlib.closing(open_profile()) as profile,
        ):
            yield store, profile

    def import_transcripts(self) -> tuple[str, list[str]]:
        """The outcome, and any problems."""
        with self.importer() as importer:
            report = importer.run(find_transcripts(self.root))
        return report.sentence(), report.problems

"""The two panes that write memory themselves. The store is imported when they first do, off the UI thread."""

from contextlib import AbstractContextManager
from pathlib import Path

from ctxdeck.widgets.memory.owner_actions import OwnerWrites
from ctxdeck.widgets.memory.pane import MemoryPane
from ctxdeck.widgets.sessions.pane import SessionsPane


class OwnersMemoryPane(MemoryPane):
    def open_owner(self) -> AbstractContextManager[OwnerWrites]:
        from ctxdeck.app.local_memory import LocalMemory

        return LocalMemory(self.link.client.root).owner()

    def write_shared_file(self) -> str:
        from ctxdeck.app.local_memory import LocalMemory

        return LocalMemory(self.link.client.root).write_decisions()

    def reattach(self) -> str:
        from ctxdeck.app.local_memory import LocalMemory

        return LocalMemory(self.link.client.root).reattach()


class ImportingSessionsPane(SessionsPane):
    def import_transcripts(self) -> tuple[str, list[str]]:
        from ctxdeck.app.local_memory import LocalMemory
        from ctxdeck.engine.agents.transcript_files import find_transcripts

        root = self.link.client.root
        with LocalMemory(root).importer() as importer:
            report = importer.run(find_transcripts(Path(root)))
        return report.sentence(), report.problems

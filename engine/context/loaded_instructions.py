"""Which instruction files a session holds, whoever gave them to it."""

from collections.abc import Iterable
from pathlib import Path

from ctxdeck.engine.agents.deliveries import Deliveries
from ctxdeck.engine.api.context import ContextFile, LoadedFile
from ctxdeck.engine.context.instructions import Finder, Instructions, fit, keys_in

SENT = "context_file"
OWN = "agent_context_file"


class LoadedInstructions:
    def __init__(self, deliveries: Deliveries, finder: Finder) -> None:
        self._deliveries = deliveries
        self._finder = finder

    def deliver(self, paths: Iterable[str], max_chars: int) -> list[tuple[Instructions, ContextFile]]:
        """The files that govern these paths and that the session lacks. They now count as sent."""
        held = {key.partition(" ")[0] for key in self._deliveries.held(SENT) | self._deliveries.held(OWN)}
        wanted = fit(self._finder.governing(paths, held), max_chars)
        won = self._note(SENT, [file for file, _ in wanted])
        return [(file, served) for file, served in wanted if file.key in won]

    def loaded_once(self, paths: Iterable[str | Path]) -> None:
        """An agent loads these once. If one changes afterwards, it holds the old text."""
        known = {key.partition(" ")[2] for key in self._deliveries.held(SENT) | self._deliveries.held(OWN)}
        self._note(OWN, [file for file in self._read(paths) if file.path not in known])

    def just_read(self, paths: Iterable[str]) -> None:
        sent = self._deliveries.held(SENT)
        self._note(OWN, [file for file in self._read(paths) if file.key not in sent])

    def forget(self) -> None:
        for kind in (SENT, OWN):
            self._deliveries.clear(kind)

    def found_in(self, conversation: str) -> None:
        """Note the deliveries that a resumed or forked conversation came with."""
        latest = {key.partition(" ")[2]: key for key in keys_in(conversation)}
        self._deliveries.note(SENT, latest.values())

    def listing(self) -> list[LoadedFile]:
        files = []
        for kind in (SENT, OWN):
            for digest, _, path in (key.partition(" ") for key in self._deliveries.held(kind)):
                now = self._finder.read(path)
                current = now is not None and now.digest == digest
                files.append(LoadedFile(path, "ctxdeck" if kind == SENT else "agent", current))
        return sorted(files, key=lambda file: file.path)

    def _note(self, kind: str, files: list[Instructions]) -> list[str]:
        """Only a file's latest text counts, so that one whose edit is undone is sent again."""
        if not files:
            return []
        latest = {file.path: file.key for file in files}
        for either in (SENT, OWN):
            outdated = [
                key for key in self._deliveries.held(either) if latest.get(key.partition(" ")[2], key) != key
            ]
            self._deliveries.release(either, outdated)
        return (self._deliveries.send if kind == SENT else self._deliveries.note)(kind, latest.values())

    def _read(self, paths: Iterable[str | Path]) -> list[Instructions]:
        return [file for path in paths if (file := self._finder.read(path))]

"""The engine's view of its own ledger, and of the other projects' ledgers."""

import contextlib
import os
from collections.abc import Iterator

from ctxdeck.engine.api.savings import Totals
from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.runtime.engine import Engine, Part
from ctxdeck.engine.runtime.memory import MemoryPart
from ctxdeck.engine.runtime.stores import SCHEMAS, open_memory
from ctxdeck.engine.savings.books import Books, read_books
from ctxdeck.engine.savings.rollup import Rollup, RunningSums
from ctxdeck.engine.savings.totals import add_up
from ctxdeck.engine.workspace.project import storage_dir


class SavingsPart(Part):
    """Reads only. Where no memory exists yet, it creates none."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._path = open_memory(engine.project).path
        self._rollup = Rollup()
        self._by_bucket = RunningSums()

    def totals(self) -> Totals:
        """Trouble with memory must not hide the state of the index, so it gives 0. `savings` names the cause."""
        try:
            return add_up(
                self._by_bucket.sums(self.engine.part(MemoryPart).store) if self._path.exists() else ()
            )
        except EngineError:
            return Totals()

    def own_books(self, days: int) -> Books:
        root = os.fsencode(self.engine.project.root).decode(errors="replace")
        if not self._path.exists():
            return Books(root)
        return read_books(self.engine.part(MemoryPart).store, self._rollup, days, root)

    def other_books(self, settings: Settings, days: int) -> Iterator[Books]:
        for path in sorted(storage_dir(settings).glob(f"*/{self._path.name}")):
            if path != self._path:
                try:
                    with contextlib.closing(MemoryStore(path, SCHEMAS)) as store:
                        yield read_books(store, Rollup(), days)
                except (EngineError, OSError) as error:
                    yield Books(str(path.parent), problem=str(error))

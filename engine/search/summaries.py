"""One-line summaries of chunks, written by an Ollama model in the background. A search only reads the cache."""

import contextlib
import logging
import queue
import threading
import time
from pathlib import Path

from ctxdeck.engine.api.settings import Compression
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.embedding.ollama import Ollama
from ctxdeck.engine.index.records import MAX_PASSAGE_CHARS, passage_key
from ctxdeck.engine.storage.database import Database
from ctxdeck.engine.storage.sqlite import Connection, is_damage
from ctxdeck.engine.workspace.secrets import redact_secrets

log = logging.getLogger(__name__)

FORMAT = 1
MAX_WAITING = 100
MAX_KEPT = 20_000
MAX_SUMMARY_CHARS = 140
MAX_SUMMARY_TOKENS = 48
REST_SECONDS = 30.0
PROMPT = "Say in one short sentence what this does. Answer with that sentence alone.\n\n{code}"


def _create(db: Connection) -> None:
    db.create_table("summaries", {"key": int, "summary": str, "at": float}, pk="key")
    db.table("summaries").create_index(["at"])


class Summaries:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, FORMAT, _create)
        self._waiting: queue.Queue[tuple[Compression, int, str, int]] = queue.Queue(MAX_WAITING)
        self._generation = 0
        self._storing = threading.Lock()
        self._ready_model: tuple[str, str] | None = None
        self._failure = (0.0, "")
        threading.Thread(target=self._run, name="summaries", daemon=True).start()

    @property
    def failure(self) -> str:
        until, message = self._failure
        return message if time.monotonic() < until else ""

    def summary_of(self, code: str, settings: Compression) -> str:
        """Empty if there is none yet, in which case one is ordered for next time."""
        code = code[:MAX_PASSAGE_CHARS]
        key = passage_key(f"{settings.summary_model}\0{code}")
        summary = self._cached(key)
        if summary is None and not self.failure:
            with contextlib.suppress(queue.Full):
                self._waiting.put_nowait((settings, key, code, self._generation))
        return summary or ""

    def discard(self) -> int:
        """Those that are still on order go too: their code may be from before redaction was switched on."""
        with self._storing:
            self._generation += 1
            return self.database.destroy()

    def _cached(self, key: int) -> str | None:
        row = self.database.db.execute("SELECT summary FROM summaries WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def _run(self) -> None:
        while True:
            settings, key, code, generation = self._waiting.get()
            try:
                with self._storing:
                    wanted = generation == self._generation and not self.failure and self._cached(key) is None
                if wanted:
                    self._store(key, self._summarise(settings, code), generation)
            except Exception as error:
                if not isinstance(error, EngineError):
                    log.exception("Could not store a summary")
                if is_damage(error):
                    self.database.destroy()
                self._failure = (time.monotonic() + REST_SECONDS, str(error))

    def _summarise(self, settings: Compression, code: str) -> str:
        server, model = Ollama(settings.ollama_url), settings.summary_model
        if self._ready_model != (server.url, model):
            server.ensure(model, on_pull=lambda: None)
            self._ready_model = (server.url, model)
        words = redact_secrets(server.generate(model, PROMPT.format(code=code), MAX_SUMMARY_TOKENS)).split()
        summary = " ".join(words).partition(". ")[0]
        return f"{summary[:MAX_SUMMARY_CHARS]}…" if len(summary) > MAX_SUMMARY_CHARS else summary

    def _store(self, key: int, summary: str, generation: int) -> None:
        with self._storing:
            if generation != self._generation:
                return
            with self.database.write() as db:
                db.execute("REPLACE INTO summaries VALUES (?, ?, ?)", [key, summary, time.time()])
                oldest = "SELECT key FROM summaries ORDER BY at DESC LIMIT -1 OFFSET ?"
                db.execute(f"DELETE FROM summaries WHERE key IN ({oldest})", [MAX_KEPT])

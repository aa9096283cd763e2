"""The index's status, on request and as events."""

import os
import threading

from ctxdeck import __version__
from ctxdeck.engine.api.index import Estimate, IndexStatus, LanguageCount
from ctxdeck.engine.api.savings import signed, signed_range
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.locations import RunFiles
from ctxdeck.engine.runtime.engine import Engine, Part
from ctxdeck.engine.runtime.graph import GraphPart
from ctxdeck.engine.runtime.savings import SavingsPart

EVENT_GAP_SECONDS = 0.1


class StatusFeed(Part):
    """Publishes `index` events, at most ten a second and always ending on the latest state."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._log_path = RunFiles(str(engine.project.root)).log
        self._languages: tuple[int, list[LanguageCount]] = (-1, [])
        self._changed = threading.Event()
        self._closed = threading.Event()
        self._graph = engine.part(GraphPart)
        engine.index.on_change.append(self._changed.set)
        self._graph.on_change.append(self._changed.set)
        threading.Thread(target=self._publish, name="status", daemon=True).start()

    def status(self) -> IndexStatus:
        index, project = self.engine.index, self.engine.project
        saved = self.engine.part(SavingsPart).totals()
        # Read first: counts taken after a build was seen to end are final, but not the other way round.
        state = index.state
        graph_state, graph_note = self._graph.report()
        with index.reading():
            corpus = index.contents.corpus
            vector_state, pending, note = index.vectors.report()
            return IndexStatus(
                state=state,
                files=corpus.files.live,
                chunks=corpus.chunks.live,
                vectors_pending=pending,
                pid=os.getpid(),
                root=os.fsencode(project.root).decode(errors="replace"),
                branch=project.branch(),
                version=__version__,
                skipped=len(index.files) - corpus.files.live,
                revision=index.contents.revision,
                progress=index.indexer.progress,
                vectors=0 if vector_state == "off" else corpus.chunks.live - pending,
                vector_state=vector_state,
                vector_note=note,
                model=index.vectors.model,
                watching=index.indexer.tracker.mode,
                pause=index.pause,
                error=str(index.indexer.error or ""),
                indexed_at=index.contents.changed_at,
                languages=self._count_languages(),
                index_path=str(index.contents.store.path),
                log_path=self._log_path,
                graph_state=graph_state,
                graph_note=graph_note,
                net_tokens=saved.net,
                estimate=Estimate(saved.estimated, *saved.estimate_range),
            )

    def close(self) -> None:
        self._closed.set()
        self._changed.set()

    def _count_languages(self) -> list[LanguageCount]:
        index = self.engine.index
        if self._languages[0] != index.contents.revision:
            totals: dict[str, tuple[int, int, int]] = {}
            for record in index.files.values():
                if record.indexed:
                    files, chunks, lines = totals.get(record.language, (0, 0, 0))
                    totals[record.language] = files + 1, chunks + record.chunks, lines + record.lines
            counts = [LanguageCount(language, *total) for language, total in sorted(totals.items())]
            self._languages = index.contents.revision, sorted(counts, key=lambda count: -count.chunks)
        return self._languages[1]

    def _publish(self) -> None:
        while self._changed.wait() and not self._closed.is_set():
            self._changed.clear()
            if self.engine.events.heard:
                self.engine.events.publish("index", self.status())
            self._closed.wait(EVENT_GAP_SECONDS)


def render_status(status: IndexStatus) -> str:
    lines = []
    if status.pause:
        lines.append(f"Paused: {status.pause.message} Answers may be stale.")
    if status.error:
        lines.append(f"Indexing failed: {status.error}")
    lines.append(f"Project: {status.root}" + (f" ({status.branch})" if status.branch else ""))
    lines.append(f"Index:   {_describe_index(status)}")
    if status.languages:
        lines.append("Files:   " + ", ".join(f"{one.language} {one.files:,}" for one in status.languages[:8]))
    if status.files:
        lines.append(f"Graph:   {status.graph_state}" + f"; {status.graph_note}" * bool(status.graph_note))
    lines.append(f"Vectors: {_describe_vectors(status)}")
    known, estimate = status.net_tokens - status.estimate.tokens, status.estimate
    unsure = f"; {signed_range(estimate.low, estimate.high)} more estimated" * (estimate.low != estimate.high)
    lines.append(f"Savings: {signed(known)} tokens measured, net of ctxdeck's own costs{unsure}")
    return "\n".join(lines)


def _describe_index(status: IndexStatus) -> str:
    if status.state == "empty":
        return "none yet. Run `ctxdeck index`."
    state: str = status.state
    if status.progress.queued:
        state = "waiting for another project's build"
    elif status.progress.total:
        state += f" ({status.progress.done:,} of {status.progress.total:,})"
    return f"{state}; {counted(status.files, 'file')}, {counted(status.chunks, 'chunk')}, {status.skipped:,} skipped"


def _describe_vectors(status: IndexStatus) -> str:
    if status.vector_note:
        return status.vector_note
    return f"{status.vector_state}; {status.vectors:,} of {status.chunks:,}" + (
        f" ({status.model})" * bool(status.model)
    )

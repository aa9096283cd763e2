"""The optional cross-encoder, which reads the query and each of the best hits together."""

import functools
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from ctxdeck.engine.api.search import Signal
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.embedding.model_files import load_model, onnx_file
from ctxdeck.engine.locations import path_key
from ctxdeck.engine.search.ranking import Ranked
from ctxdeck.engine.system.processes import usable_cores

if TYPE_CHECKING:
    from fastembed.rerank.cross_encoder import TextCrossEncoder

LOAD_PATIENCE = 5.0
RETRY_SECONDS = 300.0
MAX_PASSAGE_CHARS = 700
MAX_QUERY_CHARS = 400
# It was trained on web search, not code, so it adjusts the order and does not replace it.
POINTS_PER_LOGIT = 0.15


def load_reranker(name: str) -> "TextCrossEncoder":
    return load_model(name, "rerank", functools.partial(_open, name), on_download=lambda: None)


def _open(name: str, folder: Path) -> "TextCrossEncoder":
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    known = {model["model"].lower() for model in TextCrossEncoder.list_supported_models()}
    if name.lower() not in known:
        name = f"ctxdeck/{path_key(str(folder))}"
        if name not in known:
            TextCrossEncoder.add_custom_model(name, ModelSource(hf=name), model_file=onnx_file(folder))
    return TextCrossEncoder(
        name,
        cache_dir=str(folder),
        threads=min(4, usable_cores()),
        providers=["CPUExecutionProvider"],
        specific_model_path=str(folder),
        local_files_only=True,
    )


class Reranker:
    """Loads in the background. Only the search that sets that off waits for it, and briefly."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._name = ""
        self._model: Future[TextCrossEncoder] = Future()

    def rerank(
        self, name: str, contents: Contents, query: str, hits: list[Ranked]
    ) -> tuple[list[Ranked], str]:
        """The new order; or the old one, with a note that says why."""
        model, patience = self._request(name)
        try:
            encoder = model.result(patience)
        except TimeoutError:
            return hits, f"not reranked: {name} is still loading"
        except (EngineError, OSError) as error:
            return hits, f"not reranked: {error}"
        passages = []
        for hit in hits:
            path, chunk = contents.chunk_at(hit.slot)
            passages.append(
                f"{path} {chunk.symbol}\n{' '.join(contents.chunk_text(hit.slot).split())}"[
                    :MAX_PASSAGE_CHARS
                ]
            )
        logits = list(encoder.rerank(query[:MAX_QUERY_CHARS], passages, batch_size=1))
        # Counted from the lowest, so that no reranked hit falls below one that was not read.
        gains = [POINTS_PER_LOGIT * (logit - min(logits)) for logit in logits]
        reranked = [
            Ranked(
                hit.slot,
                hit.points + gain,
                [
                    *hit.signals,
                    Signal("reranker", "the cross-encoder's verdict", round(logit, 3), round(gain, 3)),
                ],
            )
            for hit, logit, gain in zip(hits, logits, gains, strict=True)
        ]
        return sorted(reranked, key=lambda hit: -hit.points), ""

    def forget(self) -> None:
        """The next search loads the model again."""
        self._name = ""

    def _request(self, name: str) -> tuple["Future[TextCrossEncoder]", float]:
        with self._lock:
            if name == self._name:
                return self._model, 0.0
            self._name, self._model = name, Future()
            threading.Thread(
                target=self._load, args=(name, self._model), name="reranker", daemon=True
            ).start()
            return self._model, LOAD_PATIENCE

    def _load(self, name: str, model: "Future[TextCrossEncoder]") -> None:
        try:
            model.set_result(load_reranker(name))
        except Exception as error:
            model.set_exception(error)
            retry = threading.Timer(RETRY_SECONDS, self.forget)
            retry.daemon = True
            retry.start()

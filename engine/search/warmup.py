"""Fetching every model that the settings name, ahead of its first use."""

from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.index.embedding.backends import choose_model, load_embedder
from ctxdeck.engine.index.embedding.vectors import SWITCHED_OFF
from ctxdeck.engine.search.reranker import load_reranker


def warm_up(settings: Settings) -> tuple[list[str], str]:
    """The models that are now ready, and a report."""
    ready = []
    if spec := choose_model(settings, None):
        load_embedder(spec)
        ready.append(spec.name)
    if settings.retrieval.rerank == "local":
        load_reranker(settings.retrieval.rerank_model)
        ready.append(settings.retrieval.rerank_model)
    if settings.compression.summary_model:
        from ctxdeck.engine.index.embedding.ollama import Ollama

        Ollama(settings.compression.ollama_url).ensure(
            settings.compression.summary_model, on_pull=lambda: None
        )
        ready.append(settings.compression.summary_model)
    return ready, "\n".join(f"Ready: {name}" for name in ready) or f"Nothing to fetch. {SWITCHED_OFF}"

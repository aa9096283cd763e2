"""Fetching every model that the settings name, ahead of its first use."""

from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.index.embedding.backends import choose_model, load_embedder
from ctxdeck.engine.index.embedding.vectors import SWITCHED_OFF


def warm_up(settings: Settings) -> tuple[list[str], str]:
    """The models that are now ready, and a report."""
    ready = []
    if spec := choose_model(settings, None):
        load_embedder(spec)
        ready.append(spec.name)
    return ready, "\n".join(f"Ready: {name}" for name in ready) or f"Nothing to fetch. {SWITCHED_OFF}"

"""What tokens are worth."""

import json
import logging
import subprocess
import sys
import threading
from collections.abc import Collection, Iterable

from ctxdeck.engine.api.savings import BucketName, Price
from ctxdeck.engine.api.settings import Pricing
from ctxdeck.engine.savings.buckets import BUCKETS

log = logging.getLogger(__name__)

LOOKUP_SECONDS = 60
LIST_METHOD = (
    "New text is priced at the model's list price for input (from genai-prices), and pruned text as cached input. "
    "Where the client reports usage, calls spared or added and the time that text stays in context are priced "
    "at the cached rate."
)
OWN_METHOD = (
    "Each token is priced once, at your own rate (`pricing.usd_per_million_tokens`). "
    "That rate says nothing of a cache, so text that is sent again has no price."
)

_listed: dict[str, tuple[str, float, float, float] | None] = {}
_looking = threading.Lock()


class Prices:
    """Prices for these models. The empty name stands for a session that never named its model."""

    def __init__(self, pricing: Pricing, models: Iterable[str]) -> None:
        names = sorted(set(models))
        if rate := pricing.usd_per_million_tokens:
            self.method = OWN_METHOD
            self._prices = dict.fromkeys(names, Price("", "own_rate", "", rate, rate))
            return
        self.method = LIST_METHOD
        _look_up({name or pricing.model for name in names})
        self._prices = {
            name: Price(name or pricing.model, "session" if name else "setting", *listed)
            for name in names
            for listed in [_listed.get(name or pricing.model) or ("", None, None, None)]
        }

    def used_for(self, models: Iterable[str]) -> list[Price]:
        return list(dict.fromkeys(self._prices[model] for model in sorted(set(models))))

    def rate(self, model: str, bucket: BucketName) -> float | None:
        """Dollars for a million tokens."""
        price, counts = self._prices[model], BUCKETS[bucket].counts
        if counts == "tokens":
            return price.cached if bucket == "pruning" else price.input
        if counts == "nothing" or price.cache_write is None or price.cached is None:
            return None
        return price.cache_write - price.cached if bucket == "voided_cache" else price.cached


def _look_up(models: Collection[str]) -> None:
    with _looking:
        if not (missing := [model for model in models if model not in _listed]):
            return
        # -P keeps the working directory, which may be a cloned repository, off the import path.
        command = [sys.executable, "-P", "-m", "ctxdeck.engine.savings.price_list"]
        try:
            done = subprocess.run(
                command,
                input=json.dumps(missing),
                capture_output=True,
                text=True,
                timeout=LOOKUP_SECONDS,
                check=True,
            )
            _listed.update(json.loads(done.stdout))
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            log.warning("Cannot read the price list: %s %s", error, getattr(error, "stderr", ""))

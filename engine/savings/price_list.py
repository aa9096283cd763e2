"""Looks models up in genai-prices: reads their names as JSON, and prints their rates.

The price list takes about 100 MB once imported, so this runs as a short process and never inside the engine.
"""

import json
import re
import sys
from collections.abc import Iterator

from genai_prices import Usage, calc_price
from genai_prices.data import providers

# Asking for a million tokens at once would reach the dearer rates of long contexts.
SAMPLE_TOKENS = 1000
FAMILIES = ("opus", "sonnet", "haiku")


def look_up(model: str) -> tuple[str, float, float] | None:
    """The listed name, and dollars for a million tokens of new and of cached input."""
    fresh, cached = (
        Usage(input_tokens=SAMPLE_TOKENS),
        Usage(input_tokens=SAMPLE_TOKENS, cache_read_tokens=SAMPLE_TOKENS),
    )
    for name, provider in _spellings(model.strip().lower()):
        try:
            found = [calc_price(usage, model_ref=name, provider_id=provider) for usage in (fresh, cached)]
        except (LookupError, ValueError):
            continue
        new, again = (float(one.input_price * 1_000_000 / SAMPLE_TOKENS) for one in found)
        return found[0].model.id, new, again
    return None


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    """Clients put a provider or a region before the name, and some write versions with dots."""
    if model in FAMILIES:
        yield _newest(model), "anthropic"
        return
    provider, slash, name = model.partition("/")
    if slash:
        yield name, provider
    yield model, None
    if claude := re.search(r"claude-.*", model):
        yield claude[0].replace(".", "-"), "anthropic"


def _newest(family: str) -> str:
    names = [model.id for provider in providers if provider.id == "anthropic" for model in provider.models]
    numbered = [name for name in names if re.fullmatch(rf"claude-{family}(-\d\d?)+", name)]
    return max(numbered, key=lambda name: [int(number) for number in name.split("-")[2:]], default=family)


if __name__ == "__main__":
    print(json.dumps({model: look_up(model) for model in json.load(sys.stdin)}))

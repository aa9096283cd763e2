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
# Clients add the size of the window or the effort to a name: `[1m]`, ` (high)`, `:thinking`.
_VARIANT = re.compile(r"(\s*\[[^\]]*\]|\s*\([^)]*\)|:(thinking|off|minimal|low|medium|x?high|max))+$")
_RELEASE = re.compile(r"claude-([a-z]+)-(\d\d?)[-.]\d")


def look_up(model: str) -> tuple[str, float, float, float] | None:
    """The listed name, and dollars for a million tokens of input: new, read from the cache, and written to it."""
    usages = (
        Usage(input_tokens=SAMPLE_TOKENS),
        Usage(input_tokens=SAMPLE_TOKENS, cache_read_tokens=SAMPLE_TOKENS),
        Usage(input_tokens=SAMPLE_TOKENS, cache_write_tokens=SAMPLE_TOKENS),
    )
    for name, provider in _spellings(_VARIANT.sub("", model.strip().lower())):
        try:
            found = [calc_price(usage, model_ref=name, provider_id=provider) for usage in usages]
        except (LookupError, ValueError):
            continue
        new, read, written = (float(one.input_price * 1_000_000 / SAMPLE_TOKENS) for one in found)
        return found[0].model.id, new, read, written
    # The list is as old as its package, so it lacks the latest releases.
    if (newer := _RELEASE.search(model)) and (nearest := _newest(newer[1], newer[2])) not in (
        newer[1],
        model,
    ):
        listed = look_up(nearest)
        return listed and (f"{listed[0]} (assumed: the nearest listed)", *listed[1:])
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
        yield claude[0].partition("@")[0].replace(".", "-"), "anthropic"


def _newest(family: str, generation: str = r"\d\d?") -> str:
    names = [model.id for provider in providers if provider.id == "anthropic" for model in provider.models]
    numbered = [name for name in names if re.fullmatch(rf"claude-{family}-{generation}(-\d\d?)?", name)]
    return max(numbered, key=lambda name: [int(number) for number in name.split("-")[2:]], default=family)


if __name__ == "__main__":
    print(json.dumps({model: look_up(model) for model in json.load(sys.stdin)}))

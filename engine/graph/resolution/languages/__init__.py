"""Each language's rules of resolution. `syntax/languages.py` names them, and each is loaded on first use."""

from functools import cache
from importlib import import_module

from ctxdeck.engine.graph.resolution.rules import Rules
from ctxdeck.engine.syntax.languages import LANGUAGES


@cache
def rules_of(language: str) -> type[Rules]:
    module, _, name = LANGUAGES[language].rules.partition(":")
    rules: type[Rules] = getattr(import_module(f"{__name__}.{module}"), name)
    return rules

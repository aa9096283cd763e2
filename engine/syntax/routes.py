"""HTTP routes."""

from ctxdeck.engine.syntax.expressions import Expressions
from ctxdeck.engine.syntax.facts import Mount, Route
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.scan import Scan


def find_routes(
    scan: Scan, expressions: Expressions, language: Language, positions: list[int], modules: list[str]
) -> tuple[list[Route], list[Mount]]:
    return [], []

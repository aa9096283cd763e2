"""The parts of the manual that are written from the code. `make docs` brings them up to date.

A page marks each part with `<!-- generated: NAME -->` and `<!-- end -->`. The text around them is its own.
"""

import re
from pathlib import Path

from scripts.references import commands, operations, protocol, settings

DOCS = Path(__file__).resolve().parents[2] / "docs"
PARTS = {
    "commands": commands.reference,
    "operations": operations.reference,
    "errors": protocol.errors,
    "limits": protocol.limits,
    "settings": settings.reference,
    "environment": settings.environment,
}
PART = re.compile(r"^<!-- generated: (\w+) -->\n.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)


def refreshed(page: str) -> str:
    return PART.sub(lambda part: f"<!-- generated: {part[1]} -->\n{PARTS[part[1]]()}\n<!-- end -->", page)

import json
from collections.abc import Iterable, Sequence


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing at all when there are no rows."""
    body = [_row(row) for row in rows]
    return "\n".join([_row(headings), "|---" * len(headings) + "|", *body]) if body else ""


def blocks(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def literal(value: object) -> str:
    """As it is written in JSON, which for our values is also how TOML writes it."""
    return f"`{json.dumps(value, ensure_ascii=False)}`"


def link(heading: str) -> str:
    return f"[`{heading}`](#{heading.lower()})"


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"

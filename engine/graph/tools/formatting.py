"""What the texts of all graph answers share: their size, and how a symbol or a cut is written."""

import bisect
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import msgspec

from ctxdeck.engine.api.graph import Step, Symbol, Use
from ctxdeck.engine.api.text import counted

K = TypeVar("K")
T = TypeVar("T")

MAX_TEXT_CHARS = 10_000
MAX_SIGNATURE_CHARS = 140
MAX_CALL_LINES = 5

_TYPE_KEYWORD = re.compile(r"\b(?:class|interface|struct|trait|protocol|record|union|object|module)\b")
_EDGE_WORDS = {"CALLS": "", "CALL_REFERENCE": "passed as a value", "REFERENCES": ""}


def shortened(text: str, limit: int = MAX_SIGNATURE_CHARS) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def some(items: Sequence[str], limit: int, separator: str = ", ") -> str:
    rest = len(items) - limit
    return separator.join(items[:limit]) + (f" and {rest:,} more" if rest > 0 else "")


def more(count: int, advice: str, *nouns: str) -> list[str]:
    """The mark of a cut, if there is one."""
    amount = counted(count, *(f"more {noun}" for noun in nouns)) if nouns else f"{count:,} more"
    return [f"[{amount}: {advice}]"] * (count > 0)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def fair_shares(needs: list[int], budget: int, least: int) -> list[int]:
    """The small get all that they need, and the large split the rest evenly."""
    shares = [0] * len(needs)
    for served, position in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[position] = min(needs[position], max(budget // (len(needs) - served), least))
        budget -= shares[position]
    return shares


def most_that_fit(count: int, render: Callable[[int], str], budget: int = MAX_TEXT_CHARS) -> int:
    """The largest number of items, up to `count` and at least one, whose text is within the budget."""
    if len(render(count)) <= budget:
        return count
    return min(count, max(1, bisect.bisect_right(range(1, count), budget, key=lambda n: len(render(n)))))


def described(symbol: Symbol) -> str:
    """Its handle and what it is, without saying its name twice."""
    starts = (at for bracket in "(<[" if (at := symbol.signature.find(symbol.name + bracket)) >= 0)
    if symbol.label in ("Function", "Method") and (start := min(starts, default=None)) is not None:
        return (
            f"{symbol.handle}{shortened(symbol.signature[start + len(symbol.name) :])}{metadata_of(symbol)}"
        )
    kind = "" if symbol.title.startswith("(") else f" [{kind_of(symbol.label, symbol.signature)}]"
    return f"{symbol.handle}{kind}{metadata_of(symbol)}"


def kind_of(label: str, signature: str | None) -> str:
    """In the language's own word, where a label covers several."""
    keyword = _TYPE_KEYWORD.search(signature or "") if label in ("Class", "Interface") else None
    return keyword[0] if keyword else label.lower()


def metadata_of(symbol: Symbol) -> str:
    return f" {as_json(symbol.metadata)}" if symbol.metadata else ""


def step_line(step: Step, *, inbound: bool) -> str:
    """A caller is located at its call, and a callee at its definition."""
    marks = [
        "guessed" * (step.confidence == "guessed"),
        _EDGE_WORDS.get(step.type, step.type),
        *step.kinds,
        f"via {step.via}" * bool(step.via),
        counted(step.overrides, "override") * bool(step.overrides),
        step.risk,
    ]
    lines = some([str(line) for line in step.lines], MAX_CALL_LINES, ",")
    if not step.lines:
        head = step.symbol.handle
    elif inbound and step.path == step.symbol.file_path:
        head = f"{step.path}:{lines} {step.symbol.title}"
    else:
        elsewhere = f"{step.path}:" * (not step.parent.startswith(f"{step.path}:"))
        head = f"{step.symbol.handle} @{elsewhere}{lines}"
    head += "".join(f" {arguments}" for arguments in step.arguments[:MAX_CALL_LINES])
    return head + (f" [{'; '.join(filter(None, marks))}]" if any(marks) else "") + metadata_of(step.symbol)


def use_line(use: Use) -> str:
    return f"{use.path}:{use.line} {use.symbol}".rstrip() + f" | {use.text}"

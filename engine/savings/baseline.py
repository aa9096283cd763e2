"""What an agent with only a shell would have read, and in how many calls, to get the same code.

`python -m benchmarks.trial fit` gives these figures from paired trials.
"""

from collections.abc import Iterable

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.tokens import estimate_tokens

FINDING_TOKENS = 1100
"""What it reads on the way to the right place: grep's output, and wrong guesses."""
READ_MARGIN = 1.8
"""Not knowing where a definition ends, it reads a wider range."""
SHELL_CALLS = 1.6
"""The calls that it takes for both."""
LOW, HIGH = 0.55, 1.6
"""The range of a baseline, as shares of it."""
FOLLOW_UP_SHARE, FOLLOW_UP_CALLS = 0.09, 0.15
"""What agents go on to read by themselves after a search: as a share of its credit, and in calls."""


def unheld_lines(spans: Iterable[Span], held: Iterable[Span]) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = {}
    for span in spans:
        lines.setdefault(span.path, set()).update(range(span.start_line, span.end_line + 1))
    for span in held:
        if span.path in lines:
            lines[span.path] = {n for n in lines[span.path] if not span.start_line <= n <= span.end_line}
    return {path: numbers for path, numbers in lines.items() if numbers}


def read_tokens(index: Index, lines: dict[str, set[int]]) -> dict[str, int]:
    """Of these lines as a shell prints them, with their numbers."""
    with index.reading():
        texts = {path: index.lines(path) for path in lines}
    return {
        path: estimate_tokens("\n".join(f"{n} {text[n - 1]}" for n in sorted(lines[path]) if n <= len(text)))
        for path, text in texts.items()
    }


def search_tokens(query: str, code_tokens: int) -> int:
    """Whoever asks for one name or path knows what to grep for, and reads next to nothing on the way."""
    return FINDING_TOKENS * (len(query.split()) > 1) + round(READ_MARGIN * code_tokens)

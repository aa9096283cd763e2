"""What reading a file would have cost an agent."""

from collections.abc import Iterable

from ctxdeck.engine.index.index import Index
from ctxdeck.engine.tokens import estimate_tokens

# Agents' read tools cut long files, each at its own limit. These are at the low end.
READ_LINES = 2000
READ_TOKENS = 10_000
# Far more than READ_TOKENS of any real text, so that a huge line is not measured to its end.
_ENOUGH_CHARS = 10 * READ_TOKENS


def read_costs(index: Index, paths: Iterable[str]) -> dict[str, int]:
    """Of the bare text, although most read tools add line numbers."""
    with index.reading():
        texts = {path: "\n".join(index.lines(path)[:READ_LINES]) for path in dict.fromkeys(paths)}
    return {path: min(READ_TOKENS, estimate_tokens(text[:_ENOUGH_CHARS])) for path, text in texts.items()}

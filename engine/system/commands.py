"""Command lines, as the user's shell reads them."""

import shlex


def quote_argument(word: str) -> str:
    return shlex.quote(word)

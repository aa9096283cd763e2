"""Regular expressions that come from a caller or a repository."""

from typing import TYPE_CHECKING

from ctxdeck.engine.errors import bad_argument

if TYPE_CHECKING:
    import regex

MAX_REPEAT_PRODUCT = 100_000


def compile_pattern(pattern: str, *, ignore_case: bool = False) -> "regex.Pattern[str]":
    """`regex` can be given a time-out. A caller's pattern under `re` could freeze every client."""
    import regex

    # Compiling has no time-out, and it unrolls counted repeats.
    product = 1
    for repeats in regex.findall(r"\{(\d{1,12})[,}]", pattern):
        product *= max(1, int(repeats))
    if product > MAX_REPEAT_PRODUCT:
        raise bad_argument(f"The regex repeats too much: its counts multiply to over {MAX_REPEAT_PRODUCT:,}.")
    try:
        return regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, RecursionError, OverflowError) as error:
        raise bad_argument(f"`{pattern[:200]}` is not a valid regex: {error}.") from None

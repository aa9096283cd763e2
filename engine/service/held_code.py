"""The code that a conversation still holds, which a search refers to and does not send again."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.service.memory import deliveries_of
from ctxdeck.engine.service.registry import Call

CODE = "code"
"""The kind of delivery. A key names its file's digest, so any edit of the file voids it."""
INTRODUCTION = "introduction"
"""The kind of delivery that an adapter's first event leaves, which shows that its events reach us."""


def code_keys(index: Index, spans: Iterable[Span]) -> tuple[str, ...]:
    """For `Reply.code`. Call it while reading the index."""
    return tuple(
        f"{one.start_line} {one.end_line} {index.files[one.path].digest} {one.path}" for one in spans
    )


def note_sent(call: Call, keys: tuple[str, ...]) -> None:
    if keys and _is_followed(call):
        deliveries_of(call).send(CODE, keys)


def held_code(call: Call) -> Callable[[Span], bool]:
    held: dict[tuple[str, str], set[int]] = defaultdict(set)
    for key in deliveries_of(call).held(CODE) if _is_followed(call) else ():
        first, last, digest, path = key.split(" ", 3)
        held[path, digest].update(range(int(first), int(last) + 1))
    files = call.engine.index.files
    return lambda span: held[span.path, files[span.path].digest].issuperset(
        range(span.start_line, span.end_line + 1)
    )


def _is_followed(call: Call) -> bool:
    """Unless we hear of every compaction and know which agent asks, its context may lack what we sent."""
    is_sure = call.session_is_sure and call.settings.retrieval.skip_sent_code
    return bool(is_sure and call.session and deliveries_of(call).held(INTRODUCTION))

"""The code that a conversation still holds, which a search refers to and does not send again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.service.registry import Call, Reply

CODE = "code"
"""The kind of delivery. A key names its file's digest, so any edit of the file voids it."""
NOT_HELD = "-"
"""In place of the digest, where the agent may lack these lines as they are in the file."""
INTRODUCTION = "introduction"
"""The kind of delivery that an adapter's first event leaves, which shows that its events reach us."""


def code_keys(index: Index, spans: Iterable[Span]) -> tuple[str, ...]:
    """For `Reply.code`. Call it while reading the index."""
    return tuple(_key(span, index.files[span.path].digest) for span in spans)


def note_sent(call: Call, reply: Reply[Any]) -> None:
    is_held = reply.code and _is_followed(call)
    if call.operation.tool:
        call.deliveries.send(CODE, reply.code if is_held else [_key(span, NOT_HELD) for span in reply.served])


def held_code(call: Call) -> Callable[[Span], bool]:
    held: dict[tuple[str, str], set[int]] = defaultdict(set)
    for span, digest in sent_code(call) if _is_followed(call) else ():
        held[span.path, digest].update(range(span.start_line, span.end_line + 1))
    files = call.engine.index.files
    return lambda span: held[span.path, files[span.path].digest].issuperset(
        range(span.start_line, span.end_line + 1)
    )


def _is_followed(call: Call) -> bool:
    """Unless we hear of every compaction and know which agent asks, its context may lack what we sent."""
    is_sure = call.session_is_sure and call.settings.retrieval.skip_sent_code
    return bool(is_sure and call.session and call.deliveries.held(INTRODUCTION))


def sent_code(call: Call) -> Iterator[tuple[Span, str]]:
    """All that was served since the last compaction, each with its digest."""
    for first, last, digest, path in (key.split(" ", 3) for key in call.deliveries.held(CODE)):
        yield Span(path, int(first), int(last)), digest


def doubt_held_code(call: Call) -> None:
    """The conversation may have lost some of it. It is sent again, but earns no second credit."""
    keys = [_key(span, NOT_HELD) for span, _ in sent_code(call)]
    call.deliveries.clear(CODE)
    call.deliveries.note(CODE, keys)


def _key(span: Span, digest: str) -> str:
    return f"{span.start_line} {span.end_line} {digest} {span.path}"

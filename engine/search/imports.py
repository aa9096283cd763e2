"""What a file imports: enough to see whether an edit needs one more, and where to put it."""

import msgspec

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.search.quoting import location, numbered
from ctxdeck.engine.syntax.facts import WILDCARD, Facts, Outline

MAX_NAMES = 80
MAX_LINE_CHARS, MAX_QUOTED_CHARS = 200, 450


def import_lines(index: Index, path: str) -> list[str]:
    """A few lines as they stand. Of more, the names that they bind, or the modules if one binds none or all.

    Empty if the file was not parsed.
    """
    encoded = [facts for _, facts in index.contents.store.facts([path]) if facts]
    if not encoded:
        return []
    outline = msgspec.msgpack.decode(msgspec.msgpack.decode(encoded[0], type=Facts).outline, type=Outline)
    indexed = index.outline(path)
    blocks = [chunk for chunk in indexed.chunks if chunk.kind == "imports"]
    links = [link for link in outline.links if link.scope < 0 and not link.exported]
    names = list(dict.fromkeys(link.name for link in links))
    if not links:
        return [f"{path} has no imports at its top level"] * (not blocks and not indexed.imports)
    if "" in names or WILDCARD in names:
        names = indexed.imports or names
    lines = sorted(max(link.line, link.name_line) for link in links)
    # One at the foot of a file would stretch the range over all its code.
    opening = [line for line in lines if any(chunk.start <= line <= chunk.end for chunk in blocks)]
    first, last = min(link.line for link in links), opening[-1] if opening else lines[0]
    code = numbered(index.lines(path), range(first, last + 1))
    if len("".join(code)) <= MAX_QUOTED_CHARS:
        return [f"{location(index, Span(path, first, last))} imports", *code]
    listed = ", ".join(names[:MAX_NAMES]) + f" and {len(names) - MAX_NAMES} more" * (len(names) > MAX_NAMES)
    anchor = [line for line in numbered(index.lines(path), [first]) if len(line) <= MAX_LINE_CHARS]
    return [f"{location(index, Span(path, first, last))} imports {listed}", *anchor]

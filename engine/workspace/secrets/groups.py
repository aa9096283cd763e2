"""Values that take their name from a heading: a table's column, a list, the data of a Kubernetes Secret."""

import re
from collections.abc import Iterator

from ctxdeck.engine.workspace.secrets.literals import read_literal
from ctxdeck.engine.workspace.secrets.names import LEAST_STRENGTH, Kind, kind_of
from ctxdeck.engine.workspace.secrets.source import Finding, Source, Syntax
from ctxdeck.engine.workspace.secrets.values import Strength, strength

MAX_HEADING_CHARS = 400

_NAME_CLUES = ("pass", "pwd", "secret", "token", "key", "cred")
CLUES = (*_NAME_CLUES, "kind:", 'kind":')

_LINE = re.compile(r"[^\n]*+\n?")
_HEADING = re.compile(r"""(?P<indent>[ ]*+)["']?(?P<name>[\w.-]{1,60})["']?[ ]?[:=][ ]?\[?[ ]*+\r?$""")
_ENTRY = re.compile(r"""(?P<indent>[ ]*+)(?P<item>-[ ]+)?(?:["']?(?P<key>[\w.-]{1,100})["']?:[ ]+)?""")
_SECRET_KIND = re.compile(r"""^[ ]*+"?kind"?:[ ]["']?Secret\b""", re.MULTILINE)
_DATA = re.compile(r"""^[ ]*+"?(?:data|stringData)"?:[ ]?\{?\r?\n""", re.MULTILINE)
_COLUMNS = re.compile(r"""[ |]*+(?:["']?[\w ()*-]{1,40}+["']?[ ]*+([,;\t|]))++[\w "'()*-]{0,40}+\r?$""")


def find(source: Source) -> Iterator[Finding]:
    if source.syntax is Syntax.CODE:
        return
    text, done = source.text, 0
    if source.places(("kind:", 'kind":')) and _SECRET_KIND.search(text):
        yield from _kubernetes_data(text)
    for start, end in source.lines(_NAME_CLUES):
        if start < done or end - start > MAX_HEADING_CHARS:
            continue
        line, done = text[start : end - 1], end
        found: list[Finding] = []
        if (heading := _HEADING.match(line)) and (kind := kind_of(heading["name"])):
            found, done = _entries(text, done, len(heading["indent"]), kind)
        elif columns := _COLUMNS.match(line):
            found, done = _cells(text, done, line, columns[1])
        yield from found


def _kubernetes_data(text: str) -> Iterator[Finding]:
    start = 0
    for document in re.split(r"(?m)(?=^---)", text):
        done = 0
        while (done or _SECRET_KIND.search(document)) and (data := _DATA.search(document, done)):
            depth = len(data[0]) - len(data[0].lstrip())
            found, done = _entries(document, data.end(), depth, None)
            yield from (Finding(start + first, start + last, label) for first, last, label in found)
        start += len(document)


def _entries(text: str, at: int, depth: int, kind: Kind | None) -> tuple[list[Finding], int]:
    """The secrets in the block at this position, and how far it was read. With no `kind`, every value is one."""
    found = []
    while (entry := _ENTRY.match(text, at)) and len(entry["indent"]) + bool(entry["item"]) > depth:
        # Named entries speak for themselves.
        if kind and entry["key"]:
            break
        literal = read_literal(
            text, entry.end(), owns_line=bool(entry["item"] or entry["key"]), limit=100_000
        )
        least = max(Strength.MIXED, LEAST_STRENGTH[kind]) if kind else Strength.WORDS
        if literal and strength(literal.value) >= least and not literal.value.endswith(":"):
            found.append(Finding(literal.start, literal.end))
        at = text.find("\n", literal.end if literal else at) + 1 or len(text)
    return found, at


def _cells(text: str, at: int, header: str, separator: str) -> tuple[list[Finding], int]:
    titles = [title.strip(" \"'*\r") for title in header.split(separator)]
    kinds = [kind_of(title) if len(title.split()) < 4 else None for title in titles]
    least = {
        place: max(Strength.SIMPLE, LEAST_STRENGTH[kind])
        for place, kind in enumerate(kinds)
        if kind and kind is not Kind.CALL
    }
    found = []
    while least and (line := _LINE.match(text, at)) and len(cells := line[0].split(separator)) == len(titles):
        for place, needed in least.items():
            value = cells[place].strip(" \"'`\r\n")
            if " " not in value and strength(value) >= needed:
                start = at + sum(map(len, cells[:place])) + place + cells[place].index(value)
                found.append(Finding(start, start + len(value)))
        at = line.end()
    return found, at

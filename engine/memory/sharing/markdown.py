"""The Markdown file that a team commits. Writing changes only the entries that differ, so hand edits stay."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rapidfuzz import fuzz, process

from ctxdeck.engine.api.memory import MAX_ANCHORS, MAX_TEXT_CHARS, State
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.decisions.breaches import SHARED_FILE_MARK
from ctxdeck.engine.memory.decisions.checks import validate_pattern
from ctxdeck.engine.memory.records import UID_PATTERN, uid_of
from ctxdeck.engine.memory.sharing.offering import SharedDecision, on_one_line

MAX_BYTES = 2_000_000
MAX_ENTRIES = 2000
PATTERN_SECONDS = 5
TYPO_SCORE = 80
HEADER = f"""\
# Decisions

{SHARED_FILE_MARK}. Edit freely: each top-level list item is a decision, with Why, Where and Forbid
under it. Entries are spread among the numbered comments so that two branches seldom add at the same place. -->

"""
# Git merges two additions if an unchanged line lies between them.
DIVIDERS = [f"<!-- {number:02x} -->" for number in range(0, 256, 8)]

_DIVIDER = re.compile(r"<!-- ([0-9a-f]{2}) -->\s*")
_FIELDS = {
    **{name: name for name in ("why", "where", "forbid", "replaces", "status", "id")},
    "because": "why",
    "reason": "why",
    "anchor": "where",
    "anchors": "where",
    "forbids": "forbid",
    "supersedes": "replaces",
}
_FIELD = re.compile(r"[*_]*([A-Za-z]{2,12})[*_]*\s*:(?:[*_]{1,2}(?=\s))?\s*(.*)", re.DOTALL)
_ID_LINE = re.compile(r"^\s+[-*+] Id: `\w+`", re.MULTILINE)
_ID = re.compile(UID_PATTERN)
_STATUS = re.compile(
    r"(active|accepted|retracted|retired|deprecated|super[sc]eded)(?: by `?([\w-]+)`?)?\.?", re.I
)
_CONFLICT = re.compile(r"(?:<{7}|>{7}|\|{7})(?: |$)")
_SPAN = r"(?P<ticks>`++)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
_ESCAPE_OR_SPAN = re.compile(rf"\\(?P<escaped>[!-/:-@\[-`{{-~])|{_SPAN}")
# A span of code, which is kept, or else a character that Markdown or HTML would act on.
_MARKUP = re.compile(r"(?<!`)(`[^`]+`)(?!`)|[\\`*<\[\]~&]|(?<![^\W_])_|_(?![^\W_])|^[-+#>=]|^\d+[.)]")


class Malformed(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class _Item:
    decision: SharedDecision
    lines: range
    notes: list[str]
    """Its lines that are neither its text nor a field."""
    has_id: bool


def is_decisions_file(text: str) -> bool:
    return not text.strip() or SHARED_FILE_MARK in text or bool(_ID_LINE.search(text))


class DecisionsFile:
    """Raises `Malformed`."""

    def __init__(self, text: str = "", origin: str = "") -> None:
        self._lines = (text if text.strip() else HEADER + "\n".join(DIVIDERS)).removesuffix("\n").split("\n")
        self._items: dict[str, _Item] = {}
        for number, written in enumerate(self._lines, 1):
            if _CONFLICT.match(written):
                raise Malformed(
                    number, "a merge conflict. Keep the entries of both sides, and delete the markers."
                )
        deadline = time.thread_time() + PATTERN_SECONDS
        blocks = SyntaxTreeNode(MarkdownIt().disable("inline").parse("\n".join(self._lines))).children
        for node in (node for block in blocks if block.type.endswith("_list") for node in block.children):
            item = _read_item(node, self._lines, origin)
            line, earlier = item.decision.line, self._items.get(item.decision.uid)
            if earlier:
                raise Malformed(
                    line, f"this entry has the same id as the one at line {earlier.decision.line}."
                )
            if len(self._items) >= MAX_ENTRIES or time.thread_time() > deadline:
                raise Malformed(line, f"over {MAX_ENTRIES:,} entries, or patterns that are too slow.")
            self._items[item.decision.uid] = item

    @property
    def decisions(self) -> list[SharedDecision]:
        found = [item.decision for item in self._items.values()]
        successors = {old: each.uid for each in found if each.state == "active" for old in each.replaces}
        return [
            replace(each, state="superseded", successor=successors[each.uid])
            if successors.get(each.uid, each.uid) != each.uid
            else each
            for each in found
        ]

    def with_entries(self, decisions: Iterable[SharedDecision]) -> str:
        """The text, with these in place of the entries of their ids, or else added."""
        lines = [[line] for line in self._lines] + [[]]
        before: dict[int, list[str]] = {}
        # An id that is spelt out survives a rewording by hand.
        unnamed = {uid: item.decision for uid, item in self._items.items() if not item.has_id}
        for uid, decision in sorted((unnamed | {each.uid: each for each in decisions}).items()):
            if item := self._items.get(uid):
                lines[item.lines.start : item.lines.stop] = [[] for _ in item.lines]
                lines[item.lines.start] = [*_entry(decision), *item.notes]
            else:
                before.setdefault(self._place_for(uid), []).extend(_entry(decision))
        return "".join(f"{line}\n" for at, own in enumerate(lines) for line in (*before.get(at, ()), *own))

    def _place_for(self, uid: str) -> int:
        dividers = {
            at: found[1] for at, line in enumerate(self._lines) if (found := _DIVIDER.fullmatch(line))
        }
        place = max((at + 1 for at, key in dividers.items() if key <= uid), default=0)
        end = min((at for at in dividers if at >= place), default=len(self._lines))
        between = [item for item in self._items.values() if place <= item.lines.start < end]
        later = [item.lines.start for item in between if item.decision.uid > uid]
        return min(later, default=between[-1].lines.stop if between else place or end)


def _entry(decision: SharedDecision) -> Iterator[str]:
    active = decision.state == "active"
    text = _inert(decision.text)
    # Or "Reason: …" would read as a field that has lost its indentation.
    text = text.replace(":", "\\:", 1) if _field(text) else text
    yield f"- {text}" if active else f"- ~~{text}~~"
    retired = f"superseded by `{decision.successor}`" if decision.successor else "retracted"
    fields = {
        "Why": _inert(decision.reason),
        "Where": ", ".join(_span(on_one_line(name)) for name in decision.anchors),
        "Forbid": _span(decision.forbid) if decision.forbid else "",
        "Replaces": ", ".join(map(_span, decision.replaces)),
        "Status": "" if active else retired,
        "Id": _span(decision.uid),
    }
    yield from (f"  - {name}: {value}" for name, value in fields.items() if value)


def _inert(text: str) -> str:
    """On one line, so that no text can start an entry or a field of its own."""
    return _MARKUP.sub(lambda found: found[1] or f"{found[0][:-1]}\\{found[0][-1]}", on_one_line(text))


def _span(code: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
    pad = " " if code.strip() and (code[0] in "` " or code[-1] in "` ") else ""
    return f"{ticks}{pad}{code}{pad}{ticks}"


def _read_item(node: SyntaxTreeNode, lines: list[str], origin: str) -> _Item:
    span, (source, own) = _lines_of(node, lines), _opening(node, lines)
    line = span.start + 1
    if not source or _field(source):
        raise Malformed(line, "indent this under its decision." if source else "this entry has no text.")
    fields: dict[str, tuple[int, str]] = {}
    for child in (
        child for inner in node.children if inner.type.endswith("_list") for child in inner.children
    ):
        said, its_lines = _opening(child, lines)
        if field := _field(said):
            if field[0] in fields:
                raise Malformed(
                    its_lines[0] + 1, f"a second `{field[0].capitalize()}` for the same decision."
                )
            fields[field[0]] = its_lines[0] + 1, field[1]
            own += its_lines
        elif (named := _FIELD.match(said)) and (
            meant := process.extractOne(
                named[1].lower(), list(_FIELDS), scorer=fuzz.ratio, score_cutoff=TYPO_SCORE
            )
        ):
            raise Malformed(
                its_lines[0] + 1, f"`{named[1]}` is no field. Did you mean `{meant[0].capitalize()}`?"
            )
    starts = {line - 1, *(at - 1 for at, _ in fields.values())}
    for at in set(span) - starts:
        if _field(lines[at].lstrip(" \t-*+")) and lines[at].lstrip(" \t-*+")[0].isupper():
            raise Malformed(at + 1, "a field must be a list item directly under its decision.")
    notes = [lines[at] for at in span if at not in own and lines[at].strip()]
    return _Item(_decision(source, fields, origin, line), span, notes, "id" in fields)


def _decision(source: str, fields: dict[str, tuple[int, str]], origin: str, line: int) -> SharedDecision:
    def value(name: str) -> str:
        return fields.get(name, (0, ""))[1]

    def require(holds: object, name: str, cause: str) -> None:
        if not holds:
            raise Malformed(fields.get(name, (line, ""))[0], cause)

    struck = re.fullmatch(r"~~(.+)~~", source)
    text, reason = _prose(struck[1] if struck else source), _prose(value("why"))
    require(
        max(len(text), len(reason)) <= MAX_TEXT_CHARS, "", f"a text of over {MAX_TEXT_CHARS:,} characters."
    )
    uid = value("id").strip("` ") or uid_of(text)
    require(_ID.fullmatch(uid), "id", "an id has up to 40 letters, digits and dashes.")
    anchors = tuple(name.removeprefix("./") for name in _listed(value("where")))
    require(len(anchors) <= MAX_ANCHORS, "where", f"over {MAX_ANCHORS} anchors.")
    for path in (name.partition(":")[0] for name in anchors):
        inside = path and not re.search(r"^/|\\|(?:^|/)\.\.(?:/|$)", path)
        require(
            inside,
            "where",
            f"`{path[:200]}` is not a path from the top of the repository, with forward slashes.",
        )
    forbid = value("forbid")
    if forbid.startswith("`"):
        whole = (span := re.match(_SPAN, forbid)) and span.end() == len(forbid)
        require(whole, "forbid", "give one pattern between backticks, and nothing else. Join several with |.")
        (forbid,) = _listed(forbid)
    try:
        if forbid:
            validate_pattern(forbid)
    except EngineError as error:
        raise Malformed(fields["forbid"][0], error.message) from None
    status = _STATUS.fullmatch(value("status") or ("retracted" if struck else "active"))
    require(status, "status", "a status is `retracted`, or `superseded by` and an id.")
    assert status
    word = status[1].lower()
    state: State = "active" if word.startswith("a") else "superseded" if word.startswith("s") else "retracted"
    replaces = tuple(_listed(value("replaces")))
    return SharedDecision(
        uid, text, reason, anchors, forbid, state, status[2] or "", replaces, False, origin, line
    )


def _lines_of(node: SyntaxTreeNode, lines: list[str]) -> range:
    start, stop = node.map or (0, 0)
    while stop > start + 1 and not lines[stop - 1].strip():
        stop -= 1
    return range(start, stop)


def _opening(item: SyntaxTreeNode, lines: list[str]) -> tuple[str, list[int]]:
    """A list item's first paragraph, and its lines."""
    if not item.children or item.children[0].type != "paragraph":
        return "", []
    paragraph = item.children[0]
    return re.sub(r"\s*\n\s*", " ", paragraph.children[0].content), list(_lines_of(paragraph, lines))


def _field(source: str) -> tuple[str, str] | None:
    found = _FIELD.match(source)
    return (_FIELDS[found[1].lower()], found[2]) if found and found[1].lower() in _FIELDS else None


def _prose(source: str) -> str:
    return _ESCAPE_OR_SPAN.sub(lambda found: found["escaped"] or found[0], source)


def _listed(source: str) -> list[str]:
    """Spans of code, or words between commas."""
    found = []
    for each in re.finditer(rf"{_SPAN}|[^,\s][^,]*", source):
        code = each["code"] or _prose(each[0].strip())
        found.append(code[1:-1] if code.strip() and code[0] == code[-1] == " " else code)
    return found

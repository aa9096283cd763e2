"""Tying a decision to code, and finding the decisions that are tied to code."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from ctxdeck.engine.api.base import MAX_PATH_CHARS, Span
from ctxdeck.engine.api.memory import MAX_ANCHORS, Anchor, Memory
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.storage.sqlite import Connection

MAX_MENTIONS = 12
MAX_DEFINING_FILES = 6

_GIVEN = re.compile(r"(.+?)(?:::|[:#])(.+)")
_LINE = re.compile(r"L?(\d{1,9})(?:-L?\d+)?")
_MENTIONED_PATH = re.compile(r"(?<![\w./@:-])[\w.-]+(?:(?:/[\w.@-]+)+/?|/|\.[A-Za-z]\w{0,9})(?![\w/])")
_MENTIONED_NAME = re.compile(r"(?<![\w./-])(`?)([A-Za-z_]\w*(?:(?:\.|::|#)[A-Za-z_]\w*)*)(\(|`)?(?![\w/-])")
_LOOKS_LIKE_CODE = re.compile(r"[A-Za-z0-9]_[A-Za-z]|[a-z][A-Z]|\w(?:\.|::|#)\w")


class Lookup(Protocol):
    """What the index knows. Both give nothing when there is no index."""

    def files_defining(self, name: str) -> list[str]: ...

    def files_named(self, ending: str) -> list[str]: ...


class AnchorFinder:
    def __init__(self, code: WorktreeCode, lookup: Lookup) -> None:
        self._code = code
        self._lookup = lookup

    def find(
        self, given: Sequence[str], text: str, known: Iterable[Anchor] = ()
    ) -> tuple[list[Anchor], list[str]]:
        """The anchors that were given or, without any, recognised in the text; and why any were left out.

        `known` are those of a decision that is being reworded, which may lie outside the project.
        """
        anchors, warnings = [], []
        elsewhere = {each.name: each for each in known if self._code.folder or each.status == "gone"}
        for spec in filter(None, map(str.strip, given)):
            if len(spec) > MAX_PATH_CHARS:
                raise bad_argument(f"An anchor may have at most {MAX_PATH_CHARS} characters.")
            try:
                anchors.append(elsewhere.get(spec) or self._resolve(spec))
            except LookupError as error:
                warnings.append(f"Not anchored to `{spec}`: {error}")
        unique = {anchor.name: anchor for anchor in anchors or self._recognise(text)}
        return list(unique.values())[:MAX_ANCHORS], warnings

    def _resolve(self, spec: str) -> Anchor:
        if anchor := self.place(spec):
            return anchor
        parts = _GIVEN.fullmatch(spec)
        if parts and (file := self.place(parts[1])):
            return self._within(file, parts[2])
        found = self._defined(spec, [])
        if len(found) == 1:
            return found[0]
        if found:
            raise LookupError(f"it is ambiguous. Give one of {', '.join(anchor.name for anchor in found)}.")
        raise LookupError("there is no such file, and no such symbol is indexed.")

    def place(self, given: str) -> Anchor | None:
        path = self._code.project.relative(given)
        folder = self._code.folder
        if not path:
            return self._code.anchor(folder) if folder else None
        # Answers name anchors from the top of the repository, so a caller may too.
        for place in (folder + path, *([path] if folder and f"{path}/".startswith(folder) else [])):
            if anchor := self._code.anchor(f"{place}/") or self._code.anchor(place):
                return anchor
        named = self._lookup.files_named(path) if "." in path else []
        return self._code.anchor(folder + named[0]) if len(named) == 1 else None

    def _within(self, file: Anchor, wanted: str) -> Anchor:
        if line := _LINE.fullmatch(wanted):
            return self._code.anchor(file.path, self._code.symbol_at(file.path, int(line[1]))) or file
        found = self._matching(file.path, wanted)
        if len(found) > 1:
            raise LookupError(f"it is ambiguous. Give one of {', '.join(anchor.name for anchor in found)}.")
        if not found:
            advice = did_you_mean(wanted, self._code.symbols(file.path))
            raise LookupError(f"{file.path} has no such symbol.{advice}")
        return found[0]

    def _matching(self, path: str, wanted: str) -> list[Anchor]:
        wanted = re.sub("::|#", ".", wanted.removesuffix("()"))
        if exact := self._code.anchor(path, wanted):
            members = [symbol for symbol in self._code.symbols(path) if symbol.endswith(f".{wanted}")]
            if wanted in self._code.symbols(path) or not members:
                return [exact]
        endings = (f".{wanted}", f" > {wanted}")
        found = (self._code.anchor(path, name) for name in self._code.symbols(path) if name.endswith(endings))
        return [anchor for anchor in found if anchor]

    def _defined(self, name: str, preferred: list[str]) -> list[Anchor]:
        if found := [anchor for path in preferred for anchor in self._matching(path, name)]:
            return found
        # The rarest part of a qualified name narrows the search most.
        parts = re.findall(r"\w+", name)[-2:]
        paths = min(filter(None, map(self._lookup.files_defining, parts)), key=len, default=[])
        if len(paths) > MAX_DEFINING_FILES:
            raise LookupError(f"{len(paths)} files define it. Give it as path:{name}.")
        return [anchor for path in paths for anchor in self._matching(self._code.folder + path, name)]

    def _recognise(self, text: str) -> list[Anchor]:
        """Only what is written like code and names exactly one thing in the project."""
        places: list[Anchor] = []
        for mention in _first(found[0].rstrip(".") for found in _MENTIONED_PATH.finditer(text)):
            try:
                places += filter(None, [self.place(mention)])
            except EngineError:
                continue
        files = [place.path for place in places if not place.path.endswith("/")]
        names = (
            found[2]
            for found in _MENTIONED_NAME.finditer(re.sub(r"(?<=\w)\(\)", "( ", text))
            if found[3] == "(" or (found[1] and found[3]) or _LOOKS_LIKE_CODE.search(found[2])
        )
        symbols = []
        for name in _first(names):
            try:
                defined = self._defined(name, files)
            except LookupError:
                continue
            symbols += defined if len(defined) == 1 else []
        narrowed = {symbol.path for symbol in symbols}
        return [*symbols, *(place for place in places if place.path not in narrowed)]


def anchored_to(db: Connection, code: WorktreeCode, spans: Iterable[Span]) -> list[Memory]:
    """The active decisions about this code, checked, the owner's first. A span ending at line 0 is a whole file."""
    by_path: dict[str, list[Span]] = {}
    for span in spans:
        by_path.setdefault(code.folder + span.path, []).append(span)
    folders = {path[: slash.end()] for path in by_path for slash in re.finditer("/", path)}
    moved = [number for number, anchor in owner_anchors(db) if code.in_place(anchor).status == "gone"]
    candidates = records.select(
        db,
        """id IN (SELECT memory FROM anchors WHERE path IN (SELECT value FROM json_each(?))
                  UNION SELECT value FROM json_each(?))
           AND +kind = 'decision' AND state = 'active' ORDER BY author != 'owner', id DESC""",
        json.dumps([*by_path, *folders]),
        json.dumps(moved),
    )

    def touches(anchor: Anchor) -> bool:
        served = by_path.get(anchor.path, [])
        if not served or not anchor.symbol or any(span.end_line == 0 for span in served):
            return bool(served) or anchor.path in folders
        ranges = code.ranges(anchor)
        return any(s.start_line <= end and start <= s.end_line for s in served for start, end in ranges)

    return [memory for memory in code.all_checked(candidates, by_path) if any(map(touches, memory.anchors))]


def owner_anchors(db: Connection) -> list[tuple[int, Anchor]]:
    """Those of the owner's decisions in force, each with its decision's id, without loading the decisions."""
    rows = db.run("""SELECT id, path, symbol, file_digest, digest FROM memories JOIN anchors ON memory = id
           WHERE kind = 'decision' AND state = 'active' AND author = 'owner' ORDER BY path""")
    return [(number, Anchor(path, symbol, "current", *digests)) for number, path, symbol, *digests in rows]


def _first(mentions: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(mentions))[:MAX_MENTIONS]

"""Finding where anchored code went. It goes by content, so a move need not be staged or committed."""

import functools
import heapq
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator

from rapidfuzz.distance import Indel

from ctxdeck.engine.api.memory import Anchor
from ctxdeck.engine.memory.decisions.code_reader import UNREAD, CodeReader, digest_of, essence_of
from ctxdeck.engine.memory.decisions.kept_code import KeptCode

MAX_CANDIDATES = 200
# The share of its lines, or of a folder's files, that code must keep to count as the same code.
LEAST_LIKENESS = 0.6
SAME = 1.0
_NOTHING = (UNREAD, digest_of([]))

Match = tuple[float, str, str]
"""How alike it is, its path and its symbol."""


class MoveFinder:
    """For one look at the worktree. With `among`, only those files are searched."""

    def __init__(self, code: CodeReader, among: Collection[str] | None) -> None:
        self._code = code
        self._among = among

    def find(self, gone: Anchor, kept: KeptCode | None, since: float) -> Match | None:
        """The one best match among what has appeared or changed after `since`. A tie is no match."""
        if gone.path.endswith("/"):
            matches = self._folders(gone, kept, since)
        else:
            files = ((path, self._code.stamp(path)) for path in self._candidates(gone, since))
            matches = (match for file in files for match in _likenesses(self._code, gone, kept, *file))
        best = heapq.nlargest(2, (match for match in matches if match[0] >= LEAST_LIKENESS))
        return best[0] if best and (len(best) == 1 or best[0][0] > best[1][0]) else None

    @functools.cached_property
    def _files(self) -> dict[str, float]:
        return {path: stamp[2] / 1e9 for path, stamp in self._code.files().items()}

    def _candidates(self, gone: Anchor, since: float) -> list[str]:
        name, ending = posixpath.basename(gone.path), posixpath.splitext(gone.path)[1]
        files = self._files if self._among is None else {p: self._code.changed_at(p) for p in self._among}
        recent = (path for path, at in files.items() if at > since and path.endswith(ending))
        newest = heapq.nlargest(MAX_CANDIDATES, recent, key=files.__getitem__)
        # Moving a folder leaves the times of its files as they were.
        folder_is_gone = not self._code.anchor(f"{posixpath.dirname(gone.path) or '.'}/")
        namesakes = (path for path in files if folder_is_gone and posixpath.basename(path) == name)
        carried = [path for path in namesakes if self._arrived(posixpath.dirname(path), gone.path, since)]
        return list({gone.path, *newest, *carried[:MAX_CANDIDATES]})

    def _folders(self, gone: Anchor, kept: KeptCode | None, since: float) -> Iterator[Match]:
        names = set(kept.text.split("\n")) if kept else set()
        own_name = f"/{posixpath.basename(gone.path[:-1])}/"
        held: Counter[str] = Counter()
        for path in self._files:
            for slash in re.finditer("/", path):
                folder, rest = path[: slash.end()], path[slash.end() :]
                if rest in names or (not names and f"/{folder}".endswith(own_name)):
                    held[folder] += 1
        for folder, count in held.items():
            if self._arrived(folder[:-1], gone.path, since):
                yield (count / len(names) if names else SAME), folder, ""

    def _arrived(self, folder: str, old_path: str, since: float) -> bool:
        while folder and not old_path.startswith(f"{folder}/"):
            if self._code.changed_at(folder) > since:
                return True
            folder = posixpath.dirname(folder)
        return False


@functools.lru_cache(8192)
def _likenesses(
    code: CodeReader, gone: Anchor, kept: KeptCode | None, path: str, stamp: object
) -> tuple[Match, ...]:
    text = code.read(path, redact=False)
    if text is None or gone.digest in _NOTHING:
        return ()
    if not gone.symbol:
        return ((_likeness(text.split("\n"), gone, kept), path, ""),)
    if path == gone.path:
        symbols = [each for each in code.symbols(path) if kept and each not in kept.symbols]
        owner, _, own_name = gone.symbol.rpartition(".")
        # The members of a small type are listed by their own names.
        if owner:
            spelt = (
                (each,) if "." in each else (f"{each}.{own_name}", f"{owner}.{each}") for each in symbols
            )
            symbols = list(dict.fromkeys(name for names in spelt for name in names))
    elif gone.symbol.rpartition(" > ")[2].rpartition(".")[2] in text:
        symbols = [gone.symbol]
    else:
        return ()
    source = code.source(path)
    bodies = {symbol: source.text(source.ranges(symbol)) for symbol in symbols}
    return tuple(
        (_likeness(_named_back(lines, symbol, gone.symbol), gone, kept), path, symbol)
        for symbol, lines in bodies.items()
        if lines
    )


def _named_back(lines: list[str], symbol: str, old_symbol: str) -> list[str]:
    for new, old in zip(reversed(symbol.split(".")), reversed(old_symbol.split(".")), strict=False):
        name = re.compile(rf"(?<!\w){re.escape(new)}(?!\w)")
        lines = [old.join(name.split(line)) for line in lines]
    return lines


def _likeness(lines: list[str], gone: Anchor, kept: KeptCode | None) -> float:
    if digest_of(lines) == gone.digest:
        return SAME
    if kept is None:
        return 0
    # Only the same digest is the same code: the kept text may be cut or redacted.
    return 0.99 * Indel.normalized_similarity(essence_of(kept.text.split("\n")), essence_of(lines))

"""A text that is searched for secrets, and what its syntax makes of a word without quotes."""

import functools
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

# No rule looks further back than this, which keeps them all linear on a long line.
LOOK_BACK_CHARS = 200


class Syntax(Enum):
    CODE = auto()
    """A bare word is a variable."""
    CONFIG = auto()
    """A bare word is a literal, as in YAML, INI and the shell."""
    TEXT = auto()
    """It may be either: prose, a prompt, a program's output, a string or a comment."""


class Finding(NamedTuple):
    start: int
    end: int
    label: str = "SECRET"


_CODE_FILE = re.compile(
    r"\.(?:py[iw]?|ipynb|[cm]?[jt]sx?|java|kts?|scala|sbt|groovy|gradle|go|rs|[ch](?:pp|xx|\+\+)?|cc|hh|mm?|cs|fs"
    r"|vb|swift|dart|rb|rake|php|p[lm]|lua|r|jl|exs?|erl|clj[cs]?|hs|ml|nim|zig|sol|tf|hcl|nix|bicep|proto"
    r"|graphql|prisma|s?css|vue|svelte)$"
)
_CONFIG_FILE = re.compile(
    r"(?:\.(?:ya?ml|ini|cfg|co?nf|config|properties|toml|(?:ba|z|k|fi)?sh|bat|cmd|mk|service|xcconfig|\w*rc)"
    r"|(?:^|[/.])(?:(?:docker|container|make|proc|just)file(?:\.\w+)?|env))"
    r"(?:\.(?:j2|tpl|tmpl|template|dist|example|sample|local|bak|in))?$"
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|/\*|--\s)|^\s*\*\s")


class Clues:
    """Lower-case words without which a rule cannot match. One pass finds those of all the rules."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = sorted(set(words))

    @functools.cached_property
    def _automaton(self) -> BytesAhoCorasick:
        return BytesAhoCorasick([word.encode() for word in self.words], implementation=Implementation.DFA)

    def find(self, lowered: bytes) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for word, start, _ in self._automaton.find_matches_as_indexes(lowered, overlapping=True):
            places.setdefault(self.words[word], []).append(start)
        return places


class Source:
    def __init__(self, text: str, path: str, clues: Clues) -> None:
        self.text = text
        self.path = path.lower()
        """Empty for a message or a program's output."""
        self.lowered = text.encode("ascii", errors="replace").lower()
        """One byte for each character, so that positions agree."""
        self.syntax = _syntax_of(self.path)
        self._places = clues.find(self.lowered)

    def places(self, clues: Iterable[str]) -> list[int]:
        return sorted(at for clue in self._places.keys() & clues for at in self._places[clue])

    def lines(self, clues: Iterable[str]) -> Iterator[tuple[int, int]]:
        """Where each line with one of the clues starts and ends."""
        end = 0
        for at in self.places(clues):
            if at >= end:
                end = self.lowered.find(b"\n", at) + 1 or len(self.lowered)
                yield self.lowered.rfind(b"\n", 0, at) + 1, end

    def matches(self, clues: tuple[str, ...], pattern: str) -> list[re.Match[str]]:
        """On the lines that hold a clue. Most patterns are never needed, so they are compiled only now."""
        if self._places.keys().isdisjoint(clues):
            return []
        compiled = re.compile(pattern)
        return [
            found for start, end in self.lines(clues) for found in compiled.finditer(self.text, start, end)
        ]

    def before(self, position: int) -> str:
        """Its line, up to the position."""
        return self.text[max(0, position - LOOK_BACK_CHARS) : position].rpartition("\n")[2]

    def syntax_at(self, position: int) -> Syntax:
        """Code holds other text in its strings and comments."""
        if self.syntax is not Syntax.CODE:
            return self.syntax
        before = self.before(position)
        inside = any(before.count(quote) % 2 for quote in "\"'`") or _COMMENT.search(before)
        return Syntax.TEXT if inside else Syntax.CODE


def _syntax_of(path: str) -> Syntax:
    if _CODE_FILE.search(path[-10:]):
        return Syntax.CODE
    return Syntax.CONFIG if _CONFIG_FILE.search(path[-40:]) else Syntax.TEXT

"""Secret files, which are never read, and secret values, which are redacted with line numbers intact."""

import threading
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick, MatchKind

from ctxdeck.engine.workspace.secrets import commands, files, groups, named, tokens, urls
from ctxdeck.engine.workspace.secrets.files import is_secret_file
from ctxdeck.engine.workspace.secrets.source import Clues, Finding, Source
from ctxdeck.engine.workspace.secrets.values import Strength, strength

__all__ = ["RULES_VERSION", "KnownSecrets", "find_secrets", "is_secret_file", "redact_id", "redact_secrets"]

RULES_VERSION = 2
"""Raise it when the rules find more. Indexes are then rebuilt, and memory is scrubbed again."""
LONGEST_REPEATED = 200
SHORTEST_KNOWN = 8
MAX_KNOWN = 1000

_RULES = (files, tokens, urls, commands, named, groups)
_CLUES = Clues(clue for rules in _RULES for clue in rules.CLUES)


def redact_secrets(text: str, path: str = "") -> str:
    """Replace each secret value with `[REDACTED:LABEL]`. The number of lines does not change.

    The `path` tells the text's syntax. Without one it is read as a message or a program's output.
    """
    return _redacted(text, find_secrets(text, path))


class KnownSecrets:
    """Redacts as `redact_secrets` does, and also the values found in earlier texts, where they stand bare.

    They are held in this process only: even a hash of a password would let it be guessed from the disk.
    """

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        self._search = AhoCorasick(list(self._labels))
        self._lock = threading.Lock()

    def redact(self, text: str, path: str = "") -> str:
        text = text.encode(errors="replace").decode()
        found = find_secrets(text, path)
        with self._lock:
            self._learn({text[start:end]: label for start, end, label in found})
            for _, start, end in self._search.find_matches_as_indexes(text):
                # `hunter22` is no secret inside `hunter220`.
                if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                    found.append(Finding(start, end, self._labels[text[start:end]]))
        return _redacted(text, _merged(found))

    def _learn(self, values: dict[str, str]) -> None:
        """Not plain or short words: a password such as `postgres` or `sha256` would go from every text."""
        new = {
            value: label
            for value, label in values.items()
            if value not in self._labels
            and SHORTEST_KNOWN <= len(value) <= LONGEST_REPEATED
            and strength(value) >= Strength.SIMPLE
        }
        if new:
            self._labels = dict(list((self._labels | new).items())[-MAX_KNOWN:])
            self._search = AhoCorasick(list(self._labels), MatchKind.LeftmostLongest)


def _redacted(text: str, findings: list[Finding]) -> str:
    pieces, done = [], 0
    for start, end, label in findings:
        pieces += [text[done:start], f"[REDACTED:{label}]", "\n" * text.count("\n", start, end)]
        done = end
    return "".join([*pieces, text[done:]])


def find_secrets(text: str, path: str = "") -> list[Finding]:
    """In order, and none overlaps another."""
    source = Source(text, path, _CLUES)
    found = [finding for rules in _RULES for finding in rules.find(source)]
    return _merged([*found, *_repeats(text.encode(errors="replace").decode(), found)]) if found else []


def redact_id(identifier: str) -> str:
    """For the id of a session or a call, which is random without being a secret."""
    return redact_secrets(f"id={identifier}").removeprefix("id=")


def _repeats(text: str, findings: list[Finding]) -> Iterator[Finding]:
    """A secret stays one where it occurs again without its name."""
    values = {text[start:end]: label for start, end, label in findings if end - start <= LONGEST_REPEATED}
    if strong := [value for value in values if strength(value) >= Strength.RANDOM]:
        for number, start, end in AhoCorasick(strong, MatchKind.LeftmostLongest).find_matches_as_indexes(
            text
        ):
            yield Finding(start, end, values[strong[number]])


def _merged(findings: list[Finding]) -> list[Finding]:
    findings.sort(key=lambda finding: (finding.start, finding.label == "SECRET"))
    merged: list[Finding] = []
    for finding in findings:
        if merged and finding.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(finding.end, merged[-1].end))
        else:
            merged.append(finding)
    return merged

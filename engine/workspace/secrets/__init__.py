"""Secret files, which are never read, and secret values, which are redacted with line numbers intact."""

from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick, MatchKind

from ctxdeck.engine.workspace.secrets import commands, files, groups, named, tokens, urls
from ctxdeck.engine.workspace.secrets.files import is_secret_file
from ctxdeck.engine.workspace.secrets.source import Clues, Finding, Source
from ctxdeck.engine.workspace.secrets.values import Strength, strength

__all__ = ["RULES_VERSION", "find_secrets", "is_secret_file", "redact_id", "redact_secrets"]

RULES_VERSION = 2
"""Raise it when the rules find more. Indexes are then rebuilt, and memory is scrubbed again."""
LONGEST_REPEATED = 200

_RULES = (files, tokens, urls, commands, named, groups)
_CLUES = Clues(clue for rules in _RULES for clue in rules.CLUES)


def redact_secrets(text: str, path: str = "") -> str:
    """Replace each secret value with `[REDACTED:LABEL]`. The number of lines does not change.

    The `path` tells the text's syntax. Without one it is read as a message or a program's output.
    """
    pieces, done = [], 0
    for start, end, label in find_secrets(text, path):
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

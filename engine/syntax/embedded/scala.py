"""Scala with its packages and imports spelled in one way."""

import re

_PACKAGE = re.compile(r"^package[ \t]+([\w.]+)(?=[ \t;]*(?://.*)?\r?$)", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*import [\w. ,]*(?:\{[^{}]*\})?", re.MULTILINE)
_WILDCARD = re.compile(r"(?<!=> )(?<!=>)(?<!as )\b(?:_|given)\b(?! *\w)")


def scala(path: str, text: str) -> str:
    """Each of several package clauses continues the one before it."""
    packages: list[str] = []

    def in_full(clause: re.Match[str]) -> str:
        packages.append(clause[1])
        return "package " + ".".join(packages)

    text = _PACKAGE.sub(in_full, text)
    return _IMPORT.sub(lambda found: _WILDCARD.sub("*", found[0]).replace("=>", " as "), text)

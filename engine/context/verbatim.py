"""Output that an agent may copy from or parse, and so must get exactly: files, diffs and JSON."""

import json
import re

from ctxdeck.engine.agents import shell
from ctxdeck.engine.context.terminal import without_escapes

SAMPLE_LINES = 400
CODE_SHARE = 0.3

_PRINTS_CONTENT = shell.READERS | {
    *("diff", "jq", "yq", "xxd", "od", "hexdump", "base64", "cut", "paste", "sort", "uniq", "zcat", "curl"),
    *("git diff", "git show", "git blame", "git cat-file", "git format-patch", "git range-diff"),
}
_DIFF = re.compile(r"^(?:diff --(?:git|cc) |@@+ -\d+(?:,\d+)? [-+]\d|\*\*\* Begin Patch)", re.MULTILINE)
_CODE = re.compile(
    r"""\s*+(?:
        (?:import|from|export|package|use|def|class|func|fn|function|const|let|var|return|assert|public|private)
        \ [\w{*"'(.]
      | \#include\b | \#define\b | \#!/ | // | /\* | ``` | </?[A-Za-z][\w-]*[ >]
      | [\w.\[\]"']++\ [-+:]?=\ \S
      | [\w.]++\(.*\)[;,]?$
      | [\])}]++[;,]?$
      | "[^"]*+"(?::\ |,$)
    )""",
    re.VERBOSE,
)
_SETTING = re.compile(r"""\s*+- |\s++[\w."'-]++: |[\w.-]++(?:: |=)\S*+$""")
_LOCATED = re.compile(r"[^\s:]+[:-]\d+[:-]")


def must_stay(text: str, command: str) -> bool:
    sources = shell.sources(command)
    if any(source.program in _PRINTS_CONTENT for source in sources):
        return True
    plain = without_escapes(text)
    if _DIFF.search(plain) or _is_json(plain.strip()):
        return True
    return not any(source.program in shell.SEARCHERS for source in sources) and _is_source(plain)


def is_setting(line: str) -> bool:
    """As in a YAML, INI or `.env` file, where merged values would read as valid, and mean something else."""
    return _SETTING.match(line) is not None


def is_code(line: str) -> bool:
    return _CODE.match(line) is not None or line.endswith((";", " {"))


def _is_source(text: str) -> bool:
    lines = [line for line in text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    return sum(is_code(line) and not _LOCATED.match(line) for line in lines) > CODE_SHARE * len(lines)


def _is_json(text: str) -> bool:
    """One document, or one on each line."""
    return _parses(text) or all(_parses(line) for line in text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES])


def _parses(text: str) -> bool:
    if not text.startswith(("{", "[")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True

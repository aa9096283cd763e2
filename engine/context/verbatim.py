"""Which output may be rewritten. An agent must get files, diffs and JSON exactly, and any unknown output may be one."""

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
_LOGGING_PROGRAM = re.compile(
    r"pytest|unittest|tox|nox|ruff|mypy|pyright|flake8|pylint|jest|vitest|mocha|playwright|eslint|tsc|webpack|rspec"
    r"|rubocop|phpunit|phpstan|golangci-lint|shellcheck|g?cc|(?:c|g|clang)\+\+|clang|javac|kotlinc|rustc|ctest|msbuild"
    r"|xcodebuild|apt|apt-get|rsync|ping|journalctl|dmesg|du|df|ps|wc|cp|mv|rm|mkdir|echo|printf"
    r"|git (?:status|log|branch|tag|clone|fetch|pull|push|add|commit)"
)
# These do whatever their task says, which may be to print a file.
_MAKES = ("make", "gmake", "ninja")
_TASK_RUNNER = re.compile(
    r"just|rake|npm|pnpm|yarn|bun|deno|pip3?|uv|poetry|conda|brew|cargo|go|mvnw?|gradlew?|bazel|sbt|dotnet|swift|mix"
    r"|gem|bundle|composer|docker|docker-compose|podman|kubectl"
)
_LOGGING_TASK = re.compile(
    r"(?:[\w:.-]*[:_-])?(?:all|assemble|bench|build|check|ci|clean|clippy|compile|deploy|e2e|install|lint|logs|package"
    r"|ps|pull|push|restore|sync|tests?|typecheck|up|update|verify|vet)(?:[:_-][\w:.-]*)?"
)
_WRAPPERS = re.compile(
    r"^(?:(?:(?:uv|poetry|pipenv|pdm) run|(?:bundle|pnpm|npm) exec|npx|uvx|python[\d.]* -m) )+"
)
_SILENT = {
    "cd",
    "pushd",
    "popd",
    "true",
    "false",
    "sleep",
    "export",
    "set",
    "source",
    ".",
    "for",
    "done",
    "fi",
}
_FILTERS = {"head", "tail", "grep", "egrep", "rg", "tee", "sort", "uniq", "wc", "cut", "tr", "sed", "awk"}
_RUNS_OR_PRINTS = re.compile(r"-(?:exec|execdir|ok|okdir|x|X)|--exec(?:-batch)?(?:=.*)?")
_LOG_LINE = re.compile(
    r"\[?(?:[\d/T:.,+Z -]{8,35}\]?\s+\[?)?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL)[\]: ]"
)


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


def is_log(text: str, command: str) -> bool:
    """Whoever names no command vouches for the text."""
    parts = [part for part in shell.parse(command) if part.program not in _SILENT]
    substitutes = re.search(r"\$\(|`", command) and any(part.program in ("echo", "printf") for part in parts)
    if not command.strip() or (parts and all(map(_prints_log, parts)) and not substitutes):
        return True
    lines = [line for line in text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    return 2 * sum(bool(_LOG_LINE.match(line)) for line in lines) > len(lines)


def _prints_log(command: shell.Command) -> bool:
    if command.piped and (command.program in _FILTERS or (command.program, command.operands) == ("cat", [])):
        return True
    if command.program in shell.LISTERS:
        return not any(map(_RUNS_OR_PRINTS.fullmatch, command.arguments))
    program, tasks = _unwrapped(command)
    if program in _MAKES:
        return all(map(_LOGGING_TASK.fullmatch, tasks))
    if not _TASK_RUNNER.fullmatch(program):
        return bool(
            _LOGGING_PROGRAM.fullmatch(program) or (program == "cmake" and "-E" not in command.arguments)
        )
    # `npm run test`, `uv pip install` and `docker compose logs` name their task second.
    second = tasks[:1] in (["compose"], ["pip"]) or (
        tasks[:1] == ["run"] and program in ("npm", "pnpm", "yarn", "bun")
    )
    return any(map(_LOGGING_TASK.fullmatch, tasks[second : second + 1]))


def _unwrapped(command: shell.Command) -> tuple[str, list[str]]:
    """The program that `uv run`, `npx` or `python -m` starts, and those of its words that may name a task."""
    words = (word for word in command.arguments if word == "-m" or not re.search(r"^-|=|^\d+$", word))
    line = _WRAPPERS.sub("", " ".join([command.program, *words]))
    program, *tasks = line.split() or [""]
    return (command.program if program == "git" else program), tasks

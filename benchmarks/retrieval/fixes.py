"""The report exam's tasks: a bug report, the commit that it was made against, and the code that its fix changed."""

import ast
import json
import re
import subprocess
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from benchmarks.retrieval.exam import Target

OTHER_LANGUAGES = (
    ".js",
    ".jsx",
    ".ts",
    ".tsx",
    ".go",
    ".rs",
    ".java",
    ".rb",
    ".php",
    ".c",
    ".h",
    ".cc",
    ".cpp",
)
# Outside Python a target is a run of changed lines, with a margin.
RUN_GAP, RUN_MARGIN = 15, 2
_HUNK = re.compile(r"@@ -(\d+)")


@dataclass(frozen=True)
class Fix:
    id: str
    repository: str
    commit: str
    report: str
    patch: str


def load_fixes(folder):
    """From the `*.jsonl` files in SWE-bench's format; only those that `issues.ids` lists, if there is one."""
    folder = Path(folder)
    listed = folder / "issues.ids"
    wanted = set(listed.read_text(encoding="utf-8").split()) if listed.exists() else None
    rows = [
        json.loads(line) for file in sorted(folder.glob("*.jsonl")) for line in file.read_bytes().splitlines()
    ]
    return [
        Fix(row["instance_id"], row["repo"], row["base_commit"], row["problem_statement"], row["patch"])
        for row in rows
        if wanted is None or row["instance_id"] in wanted
    ]


def git(folder, *arguments, check=True):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, check=check)
    return done.stdout.decode(errors="replace")


def clone(repository, folder, mirrors=None):
    """`mirrors` holds bare repositories as OWNER+NAME/repo. Without it they come from GitHub."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        source = f"https://github.com/{repository}"
        if mirrors:
            source = Path(mirrors, repository.replace("/", "+"), "repo").resolve()
        git(folder.parent, "clone", "--quiet", "--shared", "--no-checkout", "--", source, folder)
    return folder


def check_out(folder, commit):
    """A mirror may lack its largest files, which git reports as a failure."""
    git(folder, "checkout", "--quiet", "--force", "--detach", commit, check=False)
    return git(folder, "rev-parse", "HEAD").strip() == commit


def oldest_first(fixes, folder):
    """In this order each checkout differs little from the one before, and indexing it is quick."""
    dates = {fix: git(folder, "log", "-1", "--format=%ct", "--ignore-missing", fix.commit) for fix in fixes}
    return sorted((fix for fix in fixes if dates[fix]), key=lambda fix: (int(dates[fix]), fix.id))


def changed_lines(patch):
    """By file, the old lines that the patch removes or writes after."""
    changed = defaultdict(set)
    for section in re.split(r"^diff --git .*\n", patch, flags=re.MULTILINE):
        old = re.search(r"^--- a/(.+)\n\+\+\+ .*\n", section, re.MULTILINE)
        at = 0
        for row in section[old.end() :].split("\n") if old else ():
            if hunk := _HUNK.match(row):
                at = int(hunk[1]) - 1
            elif not row.startswith("\\"):
                at += not row.startswith("+")
                if row.startswith(("+", "-")) and row[1:].strip():
                    changed[old[1].strip()].add(at)
    return changed


def targets_of(fix, folder):
    """In Python the outermost functions that the fix changed, elsewhere its runs of lines."""
    targets = []
    for path, lines in sorted(changed_lines(fix.patch).items()):
        if (file := folder / path).exists() and path.endswith((".py", *OTHER_LANGUAGES)):
            spans = (_functions if path.endswith(".py") else _runs)(file.read_bytes(), sorted(lines))
            targets += [Target(path, *span) for span in spans]
    return tuple(targets)


def _functions(source, lines):
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return []
    spans = sorted(
        (node.lineno, node.end_lineno)
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    outermost = {next((span for span in spans if span[0] <= line <= span[1]), None) for line in lines}
    return sorted(outermost - {None})


def _runs(source, lines):
    runs = []
    for line in lines:
        if runs and line - runs[-1][1] <= RUN_GAP:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    return [(max(first - RUN_MARGIN, 1), min(last + RUN_MARGIN, source.count(b"\n"))) for first, last in runs]

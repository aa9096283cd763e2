"""How much output compaction removes from the output of real commands, run now in this checkout.

    python -m benchmarks.compaction

Tokens are counted with cl100k_base. Exits 1 if an output grows or does not expand back to its lines.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

from benchmarks.harness import print_table
from benchmarks.tokens_samples import true_tokens
from ctxdeck.engine.context.compaction import compact
from ctxdeck.engine.context.terminal import settle
from tests.support.expanding import expand

ROOT = Path(__file__).resolve().parents[1]
HEADER = shlex.quote(f"{sysconfig.get_path('include')}/Python.h")
TESTS = "tests/context/test_pruning.py tests/agents/test_directories.py"
WARNINGS = "-fsyntax-only -Wall -Wextra -Wconversion -Wpadded -Wundef -xc"
COMMANDS = {
    "pytest": f"pytest {TESTS}",
    "pytest -v": f"pytest -v {TESTS}",
    "pytest -v, in colour": f"pytest -v --color=yes {TESTS}",
    "pytest --collect-only": "pytest --collect-only -q tests/context",
    "cc, warnings": f"cc {WARNINGS} {HEADER}",
    "cc, warnings in colour": f"cc {WARNINGS} -fdiagnostics-color=always {HEADER}",
    "ruff, one line each": "ruff check --select D,ANN --output-format concise engine",
    "grep -rn": "grep -rn --include=*.py session engine",
    "grep -rn -C2": "grep -rn -C2 --include=*.py EngineError engine",
    "git grep -n": "git grep -n import -- app",
    "git ls-files": "git ls-files",
    "git log --stat": "git log --stat -30",
    "git log --name-status": "git log --name-status -30",
    "git show (a diff)": "git show HEAD",
}


def run(command: str) -> str:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        cwd=ROOT,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return done.stdout.decode(errors="replace")


def main() -> None:
    rows, broken = [], []
    for name, command in COMMANDS.items():
        if command.startswith("cc ") and not shutil.which("cc"):
            print(f"Not run, for want of a C compiler: {name}")
            continue
        text = run(command)
        started = time.process_time()
        shorter = compact(text, command)
        milliseconds = (time.process_time() - started) * 1000
        before, after = true_tokens(text), true_tokens(shorter)
        removed = 1 - after / max(1, before)
        rows.append([name, len(text.splitlines()), before, after, f"{removed:.0%}", f"{milliseconds:.1f}"])
        if len(shorter) > len(text) or (
            shorter not in (text, settle(text)) and expand(shorter) != settle(text)
        ):
            broken.append(name)
    print_table(["output", "lines", "tokens", "after", "removed", "CPU ms"], rows)
    sys.exit(f"Longer or lossy: {', '.join(broken)}" if broken else 0)


if __name__ == "__main__":
    main()

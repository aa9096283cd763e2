"""Type checkers that list a project's definitions, and count its errors by file and kind as it is edited."""

import ast
import contextlib
import functools
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.breakage.blind_spots import blind_spots
from benchmarks.harness import go_sources

HERE = Path(__file__).parent


def checker_for(root, options):
    if (root / "go.mod").exists():
        return Program([options.go, "run", *go_sources("checker"), root])
    if (root / "tsconfig.json").exists():
        if not options.typescript:
            sys.exit(f"{root.name} needs the compiler: run `npm install typescript@5` and pass --typescript")
        return Program(["node", HERE / "typescript_checker.js", options.typescript, root])
    return Mypy(root, options.python)


class Program:
    """It prints the definitions as a line of JSON, then the errors for each line that it reads."""

    def __init__(self, command):
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self._definitions = json.loads(self._process.stdout.readline())

    def definitions(self):
        return self._definitions

    def errors(self):
        print(file=self._process.stdin, flush=True)
        return Counter(map(tuple, json.loads(self._process.stdout.readline())))

    def is_blind_to(self, edit):
        return False

    def close(self):
        self._process.communicate()


class Mypy:
    """On the package and the tests. It runs anew each time, since its daemon keeps errors after an undo."""

    def __init__(self, root, python):
        self._root = root
        self._folder = tempfile.TemporaryDirectory()
        packages = [file.parent for file in (*root.glob("src/*/__init__.py"), *root.glob("*/__init__.py"))]
        files = {file for package in packages for file in package.rglob("*.py")} | set(
            root.glob("tests/*.py")
        )
        self._paths = sorted(file.relative_to(root).as_posix() for file in files)
        self._arguments = [
            *("--check-untyped-defs", "--ignore-missing-imports", "--config-file="),
            *("--python-executable", str(python), "--cache-dir", self._folder.name, *self._paths),
        ]

    def definitions(self):
        return [one for path in self._paths for one in _python_definitions(self._root, path)]

    def errors(self):
        command = [sys.executable, "-m", "mypy", *self._arguments]
        done = subprocess.run(command, cwd=self._root, capture_output=True, encoding="utf-8")
        assert done.returncode < 2 and not done.stderr, done.stdout + done.stderr
        return Counter(re.findall(r"^(.+?):\d+: error: .*\[([\w-]+)\]$", done.stdout, re.MULTILINE))

    def is_blind_to(self, edit):
        """Asked while the project is unedited."""
        alone, everywhere = self._blind_spots
        members = {"rename": alone, "delete": alone, "rename_everywhere": everywhere}.get(edit["kind"], ())
        return (edit["path"], edit["owner"], edit["name"]) in members

    @functools.cached_property
    def _blind_spots(self):
        with contextlib.chdir(self._root):
            return blind_spots(self._arguments)

    def close(self):
        self._folder.cleanup()


def _python_definitions(root, path):
    source = (root / path).read_bytes()
    offsets = [0, 0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
    statements = [("", node) for node in ast.parse(source).body]
    for owner, node in statements:
        statements += [(node.name, one) for one in node.body] if isinstance(node, ast.ClassDef) else []
        target = getattr(node, "targets", [getattr(node, "target", node)])[0]
        name = getattr(target, "name", None) or getattr(target, "id", None)
        if name and not isinstance(node, ast.For | ast.Delete | ast.AugAssign):
            start = offsets[node.lineno] + node.col_offset
            at = re.compile(rb"\b%s\b" % name.encode()).search(source, start).start()
            if decorators := getattr(node, "decorator_list", None):
                start = offsets[decorators[0].lineno] + node.col_offset
            end = offsets[node.end_lineno] + node.end_col_offset
            yield {"path": path, "owner": owner, "name": name, "at": at, "start": start, "end": end}

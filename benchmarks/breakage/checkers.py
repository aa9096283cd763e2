"""Type checkers that list a project's definitions, and count its errors by file and kind as it is edited."""

import ast
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

HERE = Path(__file__).parent


def checker_for(root, options):
    if (root / "go.mod").exists():
        return Program([options.go, "run", HERE / "go_checker.go", root])
    if (root / "tsconfig.json").exists():
        if not options.typescript:
            sys.exit(f"{root.name} needs the compiler: run `npm install typescript@5` and pass --typescript")
        return Program(["node", HERE / "typescript_checker.js", options.typescript, root])
    return Mypy(root)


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

    def close(self):
        self._process.communicate()


class Mypy:
    """On the package and the tests. Other packages are left unknown. Its daemon keeps errors after an undo."""

    def __init__(self, root):
        self._root = root
        self._folder = tempfile.TemporaryDirectory()
        packages = [file.parent for file in (*root.glob("src/*/__init__.py"), *root.glob("*/__init__.py"))]
        files = {file for package in packages for file in package.rglob("*.py")} | set(
            root.glob("tests/*.py")
        )
        self._paths = sorted(file.relative_to(root).as_posix() for file in files)

    def definitions(self):
        return [one for path in self._paths for one in _python_definitions(self._root, path)]

    def errors(self):
        options = "--check-untyped-defs --ignore-missing-imports --no-site-packages --config-file="
        command = [sys.executable, "-m", "mypy", *options.split(), "--cache-dir", self._folder.name]
        done = subprocess.run([*command, *self._paths], cwd=self._root, capture_output=True, encoding="utf-8")
        assert done.returncode < 2 and not done.stderr, done.stdout + done.stderr
        return Counter(re.findall(r"^(.+?):\d+: error: .*\[([\w-]+)\]$", done.stdout, re.MULTILINE))

    def close(self):
        self._folder.cleanup()


def _python_definitions(root, path):
    source = (root / path).read_bytes()
    offsets = [0, 0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
    statements = list(ast.parse(source).body)
    for node in statements:
        statements += node.body if isinstance(node, ast.ClassDef) else []
        target = getattr(node, "targets", [getattr(node, "target", node)])[0]
        name = getattr(target, "name", None) or getattr(target, "id", None)
        if name and not isinstance(node, ast.For):
            start = offsets[node.lineno] + node.col_offset
            at = re.compile(rb"\b%s\b" % name.encode()).search(source, start).start()
            if decorators := getattr(node, "decorator_list", None):
                start = offsets[decorators[0].lineno] + node.col_offset
            end = offsets[node.end_lineno] + node.end_col_offset
            yield {"path": path, "name": name, "at": at, "start": start, "end": end}

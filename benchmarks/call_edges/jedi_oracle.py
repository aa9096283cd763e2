"""Where jedi says that each Python call goes."""

import ast
from collections.abc import Iterator
from pathlib import Path

import jedi


def call_sites(root: Path, paths: list[str]) -> Iterator[dict]:
    """Calls of a name that jedi traces to a function or class of the project."""
    sources = [str(folder) for folder in (root / "src", root) if folder.is_dir()]
    if (root / "__init__.py").exists():
        sources = [str(root.parent)]
    # The checkout comes first, in case the same package is installed as well.
    search_path = sources + jedi.InterpreterEnvironment().get_sys_path()
    project = jedi.Project(root, sys_path=search_path)
    for path in paths:
        text = (root / path).read_text(encoding="utf-8", errors="replace")
        try:
            tree = ast.parse(text)
        except SyntaxError:
            continue
        script = jedi.Script(
            text, path=root / path, project=project, environment=jedi.InterpreterEnvironment()
        )
        lines = text.split("\n")
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name | ast.Attribute):
                callee = call.func
                name = callee.id if isinstance(callee, ast.Name) else callee.attr
                column = len(lines[callee.end_lineno - 1].encode()[: callee.end_col_offset].decode())
                targets = _targets(script, callee.end_lineno, column, root)
                yield {"path": path, "line": callee.end_lineno, "name": name, "targets": targets}


def _targets(script: jedi.Script, line: int, column: int, root: Path) -> list[list]:
    try:
        found = script.goto(line, column, follow_imports=True)
    except Exception:  # jedi fails in many ways on code that it cannot follow.
        return []
    return [
        [each.module_path.relative_to(root).as_posix(), each.line, each.name]
        for each in found
        if each.type in ("function", "class") and each.module_path and each.module_path.is_relative_to(root)
    ]

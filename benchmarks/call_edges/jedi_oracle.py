"""Where jedi says that each Python name leads."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import jedi

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def sites(root: Path, paths: list[str]) -> Iterator[dict]:
    sources = [str(folder) for folder in (root / "src", root) if folder.is_dir()]
    if (root / "__init__.py").exists():
        sources = [str(root.parent)]
    # The checkout comes first, in case the same package is installed as well.
    search_path = sources + jedi.InterpreterEnvironment().get_sys_path()
    project = jedi.Project(root, sys_path=search_path)
    # Asking is slow, and no other name can lead to a symbol of the project.
    known = {name for file in root.rglob("*.py") for _, name in _symbols(file)}
    for path in paths:
        text, tree = _parsed(root / path)
        script = jedi.Script(
            text, path=root / path, project=project, environment=jedi.InterpreterEnvironment()
        )
        lines = text.split("\n")
        aliases = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)}
        called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
        for node, name, line, end in _names(tree):
            targets = None
            if (name in known or name in aliases) and not isinstance(node, ast.keyword):
                targets = _targets(script, line, len(lines[line - 1].encode()[:end].decode()), root)
            yield {"path": path, "line": line, "name": name, "call": node in called, "targets": targets}


def _names(tree: ast.AST) -> Iterator[tuple[ast.AST, str, int, int]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node, node.attr, node.end_lineno, node.end_col_offset
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node, node.id, node.end_lineno, node.end_col_offset
        elif isinstance(node, ast.keyword) and node.arg:
            yield node, node.arg, node.lineno, 0
        elif isinstance(node, ast.ImportFrom):
            for each in node.names:
                yield each, each.name, each.lineno, each.col_offset + len(each.name.encode())


def _parsed(file: Path) -> tuple[str, ast.AST]:
    text = file.read_text(encoding="utf-8", errors="replace")
    try:
        return text, ast.parse(text)
    except (SyntaxError, ValueError):
        return text, ast.parse("")


@cache
def _symbols(file: Path) -> dict[tuple[int, str], bool]:
    """By line and name, whether each can be called: functions, classes, attributes and all variables but locals."""
    found = {}

    def visit(node: ast.AST, is_local: bool) -> None:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found[node.lineno, node.name] = True
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for each in target.elts if isinstance(target, ast.Tuple) else [target]:
                    if isinstance(each, ast.Name) and not is_local:
                        found[each.lineno, each.id] = False
                    elif isinstance(each, ast.Attribute) and getattr(each.value, "id", "") in ("self", "cls"):
                        found[each.end_lineno, each.attr] = False
        for child in ast.iter_child_nodes(node):
            visit(child, isinstance(node, FUNCTIONS) or (is_local and not isinstance(node, ast.ClassDef)))

    visit(_parsed(file)[1], False)
    return found


def _targets(script: jedi.Script, line: int, column: int, root: Path) -> list[list] | None:
    try:
        found = script.goto(line, column, follow_imports=True)
    except Exception:  # jedi fails in many ways on code that it cannot follow.
        return None
    ours = [each for each in found if each.module_path and each.module_path.is_relative_to(root)]
    targets = [
        [each.module_path.relative_to(root).as_posix(), each.line, each.name, is_callable]
        for each in ours
        # A parameter may have the name and the line of its function.
        if each.type != "param"
        and (is_callable := _symbols(each.module_path).get((each.line, each.name))) is not None
    ]
    # An assignment to an attribute of something unknown leads only to itself.
    is_unknown = all((each.line, (each.column or 0) + len(each.name)) == (line, column) for each in found)
    return None if is_unknown and not targets else targets

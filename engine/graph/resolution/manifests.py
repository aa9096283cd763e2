"""What tsconfig.json, package.json, go.mod and Cargo.toml say about where modules are."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable
from typing import Any, NamedTuple

from ctxdeck.engine.graph.resolution.project import Project

MANIFEST_SUFFIXES = (".json", "go.mod", "Cargo.toml")

_JSON_EXTRAS = re.compile(r'("(?:[^"\\]|\\.)*")|//.*|/\*[\s\S]*?\*/')
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])')
_GO_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)


def within(folder: str, relative: str) -> str:
    """A path from the project's root, which is ''."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


class PathAliases(NamedTuple):
    base_url: str | None = None
    patterns: tuple[tuple[str, tuple[str, ...]], ...] = ()
    declared_in: str = ""

    def expand(self, module: str) -> list[str]:
        base = self.declared_in if self.base_url is None else self.base_url
        paths = []
        for pattern, targets in self.patterns:
            head, star, tail = pattern.partition("*")
            if module == pattern or (star and module.startswith(head) and module.endswith(tail)):
                middle = module[len(head) : len(module) - len(tail)]
                paths += [within(base, target.replace("*", middle)) for target in targets]
        return paths if self.base_url is None else [*paths, within(base, module)]


class Manifests:
    """A manifest that cannot be read counts as empty."""

    def __init__(self, project: Project, text: Callable[[str], str | None]) -> None:
        self._project = project
        self._text = text

    def aliases(self, folder: str) -> PathAliases:
        """From the nearest tsconfig.json or jsconfig.json that has any."""
        return self._project.remember(("aliases", folder), self._nearest_aliases, folder) or PathAliases()

    def node_packages(self) -> dict[str, str]:
        return self._folders_by_name("package.json", lambda path: self.json(path).get("name"))

    def go_modules(self) -> dict[str, str]:
        return self._folders_by_name("go.mod", self._go_module)

    def crates(self) -> dict[str, str]:
        return self._folders_by_name("Cargo.toml", self._crate)

    def json(self, path: str) -> dict[str, Any]:
        return self._project.remember(("json", path), self._json, path) or {}

    def _read(self, path: str) -> str:
        return (self._text(path) or "") if self._project.has_file(path) else ""

    def _json(self, path: str) -> dict[str, Any]:
        text = _JSON_EXTRAS.sub(lambda match: match[1] or "", self._read(path))
        try:
            return _table(json.loads(_TRAILING_COMMA.sub(lambda match: match[1] or "", text)))
        except (ValueError, RecursionError):
            return {}

    def _go_module(self, path: str) -> str | None:
        match = _GO_MODULE.search(self._read(path))
        return match[1] if match else None

    def _crate(self, path: str) -> object:
        try:
            manifest = tomllib.loads(self._read(path))
        except (tomllib.TOMLDecodeError, RecursionError):
            return None
        name = _table(manifest.get("lib")).get("name") or _table(manifest.get("package")).get("name")
        return name.replace("-", "_") if isinstance(name, str) else None

    def _folders_by_name(self, file_name: str, name_in: Callable[[str], object]) -> dict[str, str]:
        def read_all() -> dict[str, str]:
            paths = sorted(self._project.files_named(file_name), key=len, reverse=True)
            return {name: posixpath.dirname(path) for path in paths if isinstance(name := name_in(path), str)}

        return self._project.remember(("manifests", file_name), read_all) or {}

    def _nearest_aliases(self, folder: str) -> PathAliases:
        for name in ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json"):
            aliases = self._aliases_in(within(folder, name))
            if aliases.patterns or aliases.base_url is not None:
                return aliases
        return self.aliases(posixpath.dirname(folder)) if folder else PathAliases()

    def _aliases_in(self, path: str) -> PathAliases:
        return self._project.remember(("tsconfig", path), self._read_aliases, path) or PathAliases()

    def _read_aliases(self, path: str) -> PathAliases:
        config, folder = self.json(path), posixpath.dirname(path)
        aliases = PathAliases()
        for parent in _strings(config.get("extends")):
            inherited = self._aliases_in(within(folder, parent.removesuffix(".json") + ".json"))
            aliases = inherited if inherited != PathAliases() else aliases
        options = _table(config.get("compilerOptions"))
        if isinstance(options.get("baseUrl"), str):
            aliases = aliases._replace(base_url=within(folder, options["baseUrl"]))
        if paths := _table(options.get("paths")):
            longest_first = sorted(paths, key=lambda pattern: ("*" in pattern, -pattern.find("*")))
            patterns = tuple((pattern, _strings(paths[pattern])) for pattern in longest_first)
            aliases = aliases._replace(patterns=patterns, declared_in=folder)
        return aliases


def entry_points(manifest: dict[str, Any], subpath: str) -> list[str]:
    """The files, relative to a package.json, that it offers for `name/subpath`."""
    exports = manifest.get("exports")
    key = f"./{subpath}" if subpath else "."
    if any(name.startswith(".") for name in _table(exports)):
        exports = _table(exports).get(key)
    elif subpath:
        exports = None
    fields = () if subpath else ("source", "module", "main", "types")
    return [*_strings(exports), *(path for field in fields for path in _strings(manifest.get(field)))]


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> tuple[str, ...]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return tuple(text for item in items for text in _strings(item))
    return (value,) if isinstance(value, str) else ()

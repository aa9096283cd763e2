"""What tsconfig.json and package.json say about where modules are."""

import json
import posixpath
import re
from typing import Any, NamedTuple

from ctxdeck.engine.graph.resolution.paths import within
from ctxdeck.engine.graph.resolution.project import Project, table

_JSON_EXTRAS = re.compile(r'("(?:[^"\\]|\\.)*")|//.*|/\*[\s\S]*?\*/')
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])')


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

    def __init__(self, project: Project) -> None:
        self._project = project

    def aliases(self, folder: str) -> PathAliases:
        """From the nearest tsconfig.json or jsconfig.json that has any."""
        return self._project.remember(("aliases", folder), self._nearest_aliases, folder) or PathAliases()

    def packages(self) -> dict[str, str]:
        return self._project.folders_by_name("package.json", lambda text: _read_json(text).get("name"))

    def json(self, path: str) -> dict[str, Any]:
        return self._project.remember(("json", path), lambda: _read_json(self._project.text(path))) or {}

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
        options = table(config.get("compilerOptions"))
        if isinstance(options.get("baseUrl"), str):
            aliases = aliases._replace(base_url=within(folder, options["baseUrl"]))
        if paths := table(options.get("paths")):
            longest_first = sorted(paths, key=lambda pattern: ("*" in pattern, -pattern.find("*")))
            patterns = tuple((pattern, _strings(paths[pattern])) for pattern in longest_first)
            aliases = aliases._replace(patterns=patterns, declared_in=folder)
        return aliases


def entry_points(manifest: dict[str, Any], subpath: str) -> list[str]:
    """The files, relative to a package.json, that it offers for `name/subpath`."""
    exports = manifest.get("exports")
    key = f"./{subpath}" if subpath else "."
    if any(name.startswith(".") for name in table(exports)):
        exports = table(exports).get(key)
    elif subpath:
        exports = None
    fields = () if subpath else ("source", "module", "main", "types")
    return [*_strings(exports), *(path for field in fields for path in _strings(manifest.get(field)))]


def _read_json(text: str) -> dict[str, Any]:
    text = _JSON_EXTRAS.sub(lambda match: match[1] or "", text)
    try:
        return table(json.loads(_TRAILING_COMMA.sub(lambda match: match[1] or "", text)))
    except (ValueError, RecursionError):
        return {}


def _strings(value: object) -> tuple[str, ...]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return tuple(text for item in items for text in _strings(item))
    return (value,) if isinstance(value, str) else ()

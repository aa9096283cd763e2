"""What tsconfig.json and package.json say about where modules are."""

import json
import posixpath
import re
from typing import Any, NamedTuple

from ctxdeck.engine.graph.resolution.paths import ancestors, within
from ctxdeck.engine.graph.resolution.project import Project, table

_CONFIG_DIR = "${configDir}"
_JSON_EXTRAS = re.compile(r'("(?:[^"\\]|\\.)*")|//.*|/\*[\s\S]*?\*/')
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])')


class PathAliases(NamedTuple):
    base_url: str | None = None
    patterns: tuple[tuple[str, tuple[str, ...]], ...] = ()
    declared_in: str = ""

    config_dir: str = ""
    """The folder of the tsconfig.json that applies, even to what it inherits."""

    def expand(self, module: str) -> list[str]:
        base = self.declared_in if self.base_url is None else self._place("", self.base_url)
        paths = [self._place(base, path) for pattern in self.patterns for path in _expanded(module, *pattern)]
        return paths if self.base_url is None else [*paths, within(base, module)]

    def _place(self, base: str, path: str) -> str:
        if path.startswith(_CONFIG_DIR):
            return within(self.config_dir, "." + path.removeprefix(_CONFIG_DIR))
        return within(base, path)


class Manifests:
    """A manifest that cannot be read counts as empty."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def aliases(self, folder: str) -> PathAliases:
        """From the nearest tsconfig.json or jsconfig.json that has any."""
        return self._project.remember(("aliases", folder), self._nearest_aliases, folder) or PathAliases()

    def packages(self) -> dict[str, str]:
        return self._project.folders_by_name("package.json", lambda text: _read_json(text).get("name"))

    def imports(self, folder: str, name: str) -> list[str]:
        """The files that the nearest package.json gives for a name such as `#db`."""
        for home in ancestors(folder):
            if manifest := self.json(within(home, "package.json")):
                return [within(home, path) for path in _mapped(name, table(manifest.get("imports")))]
        return []

    def json(self, path: str) -> dict[str, Any]:
        return self._project.remember(("json", path), lambda: _read_json(self._project.text(path))) or {}

    def _nearest_aliases(self, folder: str) -> PathAliases:
        references = self.json(within(folder, "tsconfig.json")).get("references")
        parts = [
            name
            for name in _strings(references)
            if name.endswith(".json") and "/" not in name.removeprefix("./")
        ]
        for name in ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", *parts, "tsconfig.base.json"):
            aliases = self._aliases_in(within(folder, name))
            if aliases.patterns or aliases.base_url is not None:
                return aliases._replace(config_dir=folder)
        return self.aliases(posixpath.dirname(folder)) if folder else PathAliases()

    def _parent_config(self, folder: str, name: str) -> str:
        """`extends` gives a path, or a package of the workspace and perhaps a file in it."""
        package, file = split_package(name)
        if not name.startswith(".") and package in self.packages():
            folder, name = self.packages()[package], file or "tsconfig"
        return within(folder, name.removesuffix(".json") + ".json")

    def _aliases_in(self, path: str) -> PathAliases:
        return self._project.remember(("tsconfig", path), self._read_aliases, path) or PathAliases()

    def _read_aliases(self, path: str) -> PathAliases:
        config, folder = self.json(path), posixpath.dirname(path)
        aliases = PathAliases()
        for parent in _strings(config.get("extends")):
            inherited = self._aliases_in(self._parent_config(folder, parent))
            aliases = inherited if inherited != PathAliases() else aliases
        options = table(config.get("compilerOptions"))
        if isinstance(base := options.get("baseUrl"), str):
            aliases = aliases._replace(
                base_url=base if base.startswith(_CONFIG_DIR) else within(folder, base)
            )
        if paths := table(options.get("paths")):
            patterns = tuple((pattern, _strings(paths[pattern])) for pattern in _by_precedence(paths))
            aliases = aliases._replace(patterns=patterns, declared_in=folder)
        return aliases


def entry_points(manifest: dict[str, Any], subpath: str) -> list[str]:
    """The files, relative to a package.json, that it offers for `name/subpath`."""
    exports = manifest.get("exports")
    key = f"./{subpath}" if subpath else "."
    if any(name.startswith(".") for name in table(exports)):
        exports = _mapped(key, table(exports))
    elif subpath:
        exports = None
    fields = () if subpath else ("source", "module", "main", "types")
    return [*_strings(exports), *(path for field in fields for path in _strings(manifest.get(field)))]


def split_package(module: str) -> tuple[str, str]:
    """A package's name, and the path inside it."""
    parts, length = module.split("/"), 2 if module.startswith("@") else 1
    return "/".join(parts[:length]), "/".join(parts[length:])


def _expanded(name: str, pattern: str, targets: tuple[str, ...]) -> list[str]:
    head, star, tail = pattern.partition("*")
    if name == pattern or (star and name.startswith(head) and name.endswith(tail)):
        return [target.replace("*", name[len(head) : len(name) - len(tail)]) for target in targets]
    return []


def _mapped(name: str, patterns: dict[str, Any]) -> list[str]:
    return [
        path for key in _by_precedence(patterns) for path in _expanded(name, key, _strings(patterns[key]))
    ]


def _by_precedence(patterns: dict[str, Any]) -> list[str]:
    return sorted(patterns, key=lambda pattern: ("*" in pattern, -pattern.find("*")))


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

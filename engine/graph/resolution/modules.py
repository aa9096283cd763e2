"""From the name of a module, as an import spells it, to a file of the project."""

import posixpath
import re
import sys
from collections.abc import Iterator

from ctxdeck.engine.graph.resolution.manifests import Manifests, entry_points, within
from ctxdeck.engine.graph.resolution.project import Project, stem_of
from ctxdeck.engine.graph.resolution.units import Unit
from ctxdeck.engine.graph.resolution.values import Outside, Package, Space, Value

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_COMPILED_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|types)/)?")
# Hosts whose paths name an owner before the repository.
_GO_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org")
_RUST_ROOTS = ("lib.rs", "main.rs")


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself first, and the root last."""
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""


def shared_depth(one: str, other: str) -> int:
    """How many folders two paths have in common."""
    depth = 0
    for mine, theirs in zip(one.split("/")[:-1], other.split("/")[:-1], strict=False):
        if mine != theirs:
            break
        depth += 1
    return depth


def package_of(module: str, unit: Unit) -> str:
    """The part of an outside module's name that names its package."""
    parts = module.split("/")
    if unit.language.modules == "go":
        return "/".join(parts[: 3 if parts[0] in _GO_FORGES else 2 if "." in parts[0] else 1])
    if unit.language.modules == "node":
        return "/".join(parts[: 2 if module.startswith("@") else 1])
    if unit.family == "jvm":
        return ".".join(module.split(".")[:2])
    return re.split(r"[./\\:]", module)[0] or module


class Modules:
    def __init__(self, project: Project, manifests: Manifests) -> None:
        self._project = project
        self._manifests = manifests

    def find(self, module: str, importer: Unit) -> Value:
        if not module:
            return Space(importer.family, ("",))
        place = importer.path if importer.language.modules == "rust" else importer.folder
        found = self._project.remember(
            ("module", importer.family, place, module), self._find, module, importer
        )
        return found or Outside(module)

    def _find(self, module: str, importer: Unit) -> Value:
        match importer.language.modules:
            case "python":
                return self._python(module, importer.folder)
            case "node":
                return self._node(module, importer.folder)
            case "go":
                return self._go(module)
            case "rust":
                return self._rust_child(module.removeprefix("./"), importer)
        return self._included(
            module + ".rb" * (importer.family == "ruby" and not module.endswith(".rb")), importer
        )

    def _first(self, *paths: str) -> Unit | None:
        return next(filter(None, map(self._project.unit, paths)), None)

    def python_at(self, path: str) -> Unit | Package | None:
        prefix = path + "/" if path else ""
        unit = self._first(prefix + "__init__.py", path + ".py", prefix + "__init__.pyi", path + ".pyi")
        return unit or (Package(path) if self._project.has_folder(path) else None)

    def _python(self, module: str, folder: str) -> Value:
        name = module.lstrip(".")
        if name != module:
            up = "../" * (len(module) - len(name) - 1)
            return self.python_at(within(folder, up + name.replace(".", "/")))
        top, _, rest = name.partition(".")
        fallback = None
        for home in self._python_homes(top, folder):
            found = self.python_at(within(home, rest.replace(".", "/")))
            if isinstance(found, Unit):
                return found
            # As in Python itself, a bare folder counts only if nothing else has the name.
            if found and top not in sys.stdlib_module_names and self._holds_python(found.folder):
                fallback = fallback or found
        return fallback

    def _holds_python(self, folder: str) -> bool:
        return any(path.endswith(".py") for path in self._project.files_in(folder))

    def _python_homes(self, top: str, folder: str) -> Iterator[str]:
        """Where a top-level package might be: beside the importer's own, in `src`, or in a sibling project."""
        is_standard = top in sys.stdlib_module_names
        for root in ancestors(folder):
            if not self._is_package(root):
                if not is_standard or root in (folder, ""):
                    yield within(root, top)
                    yield within(root, "src/" + top)
            elif not root and top == self._project.name:
                yield ""
        if not is_standard:
            suffix = f"/{top}/__init__.py"
            inits = [path for path in self._project.files_named("__init__.py") if path.endswith(suffix)]
            for path in sorted(inits, key=lambda path: -shared_depth(path, folder + "/")):
                if not self._is_package(path.removesuffix(suffix)):
                    yield posixpath.dirname(path)
            # A stray __init__.py at the root does not stop it from being the working directory.
            if self._is_package(""):
                yield top

    def _is_package(self, folder: str) -> bool:
        return self._project.has_file(folder + "/__init__.py" if folder else "__init__.py")

    def _node(self, module: str, folder: str) -> Unit | None:
        if module.startswith("."):
            path = within(folder, module)
            return self._script(path) or self._package_entry(path, "")
        for path in self._manifests.aliases(folder).expand(module):
            if unit := self._script(path):
                return unit
        parts = module.split("/")
        length = 2 if module.startswith("@") else 1
        home = self._manifests.node_packages().get("/".join(parts[:length]))
        return None if home is None else self._package_entry(home, "/".join(parts[length:]))

    def _script(self, path: str) -> Unit | None:
        stem, index = _COMPILED_SUFFIX.sub("", path), within(path, "index")
        return self._first(path, *(start + suffix for start in (stem, index) for suffix in _SCRIPT_SUFFIXES))

    def _package_entry(self, home: str, subpath: str) -> Unit | None:
        """A manifest usually names built files, whose sources are under `src`."""
        entries = entry_points(self._manifests.json(within(home, "package.json")), subpath)
        sources = ["src/" + _BUILD_FOLDER.sub("", entry) for entry in entries]
        candidates = (within(home, path) for path in (*entries, *sources, subpath, "src/" + subpath))
        return next(filter(None, map(self._script, candidates)), None)

    def _go(self, module: str) -> Space | None:
        homes = self._manifests.go_modules()
        for name in sorted(homes, key=len, reverse=True):
            if (module + "/").startswith(name + "/"):
                folder = within(homes[name], module[len(name) + 1 :])
                if self._project.has_folder(folder):
                    return Space("go", ("/" + folder,))
        return None

    def _rust_child(self, name: str, parent: Unit) -> Unit | None:
        folders = (stem_of(parent.path), parent.folder)
        return self._first(*(within(folder, name + end) for folder in folders for end in (".rs", "/mod.rs")))

    def rust_parent(self, unit: Unit) -> Unit | None:
        folder = posixpath.dirname(unit.folder) if unit.path.endswith("/mod.rs") else unit.folder
        return self._first(folder + ".rs", *(within(folder, name) for name in ("mod.rs", *_RUST_ROOTS)))

    def rust_root(self, unit: Unit) -> Unit:
        if posixpath.basename(unit.path) in _RUST_ROOTS or unit.folder.endswith("src/bin"):
            return unit
        roots = (within(folder, name) for folder in ancestors(unit.folder) for name in _RUST_ROOTS)
        return self._first(*roots) or unit

    def crate(self, name: str) -> Unit | None:
        home = self._manifests.crates().get(name)
        return None if home is None else self._project.unit(within(home, "src/lib.rs"))

    def _included(self, name: str, importer: Unit) -> Unit | None:
        """Search paths are the build's secret, so the nearest file with that ending has to do."""
        if name.startswith(".") or importer.family != "ruby":
            beside = self._project.unit(within(importer.folder, name))
            if beside or name.startswith("."):
                return beside
        ending = "/" + name
        paths = [p for p in self._project.files_named(posixpath.basename(name)) if ("/" + p).endswith(ending)]
        if importer.family == "ruby":
            paths = [p for p in paths if posixpath.basename(p[: -len(ending)]) in ("", "lib", "test", "spec")]
        nearest = min(paths, key=lambda p: (-shared_depth(p, importer.path), p.count("/")), default=None)
        return self._project.unit(nearest) if nearest else None

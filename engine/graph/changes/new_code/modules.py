"""New imports of a module that is not there, and new uses of a name that a module lacks."""

import posixpath
import re

from ctxdeck.engine.graph.changes.new_code.uses import WORD, NewUse, closest
from ctxdeck.engine.graph.resolution.units import Unit
from ctxdeck.engine.graph.resolution.values import Outside, Package, Space
from ctxdeck.engine.graph.tools.mentions import files_with, mentions_in
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Link

# A module that makes names as it runs.
_MAKES_NAMES = re.compile(
    r"^ {0,4}(?:def )?__getattr__(?!\(self)|\b(?:globals|vars)\(\)(?:\[|\.update|\.setdefault)|^locals\(\)|^exec\("
    r"|sys\.modules\[__name__|= globals\(\)|\bmodule\.exports\b|\bexports\.\w+ =|^export =",
    re.MULTILINE,
)
_BINDS_WHEN_NESTED = re.compile(r"\b(?:export|global) |^\s*#\[")
_NOT_A_SOURCE = re.compile(r"\$|[/.](?:dist|build|out|target|node_modules|[_.]*gen(?:erated)?_*)(?:[/.]|\Z)")


def check_import(use: NewUse, link: Link) -> None:
    root, *steps = link.value
    if root == facts.MODULE:
        _check_qualified(use, link)
        return
    if (
        root[0] == facts.MODULE
        and isinstance(use.value_of((root,)), Outside)
        and not _NOT_A_SOURCE.search(root)
    ):
        _check_module(use, root[1:])
    for length, step in enumerate(steps, 1):
        if use.value_of(link.value[: length + 1]) is None:
            module = use.value_of(link.value[:length])
            if isinstance(module, Unit | Package) and WORD.fullmatch(step):
                check_in_module(use, module, step)
            return


def check_in_module(use: NewUse, module: Unit | Package | Space, name: str) -> None:
    project = use.resolver.project
    if isinstance(module, Package):
        # A bare folder may only share its name with a package from outside.
        paths = project.files_in(module.folder) * use.expr[0].startswith(facts.MODULE + ".")
    else:
        paths = [module.path] if isinstance(module, Unit) else use.rules.files_of(module) or []
    if not (units := list(filter(None, map(project.unit, paths)))):
        return
    title = module.path if isinstance(module, Unit) else units[0].folder or "The package"
    similar = closest(name, [each for one in units for each in (*one.children, *one.exports, *one.links)])
    cause = f"{title} has no `{name}`" + f", but has `{similar}`" * bool(similar)
    if any(is_open(use, one) for one in units):
        is_named = any(name in use.text_of(one.path) for one in units) or use.findings.namesakes(name)
        if isinstance(use.site.use, Link) and not is_named:
            use.findings.skip("New imports of names that their modules do not show", f"`{name}` of {title}")
        use.doubt(cause * bool(similar))
    elif isinstance(module, Unit) and name in module.children and name not in module.exports:
        use.report(f"{title} does not export `{name}`", certain=True)
    elif (use.unit.language.relative_paths and name in use.unit.children) or any(
        (one.signature or "").startswith("macro") for one in use.findings.namesakes(name)
    ):
        return
    elif not any(binds(use, one, name) for one in units):
        # A file that was built or skipped may have it.
        suffixes = use.unit.language.suffixes.split() if isinstance(module, Space) else ()
        folder = units[0].folder
        unread = [one for one in _entries(use, folder) if not project.unit(posixpath.join(folder, one))]
        if not any(_stem(one) == name or one.rpartition(".")[2] in suffixes for one in unread):
            use.report(cause, certain=bool(use.rules.predeclared))


def is_open(use: NewUse, module: Unit) -> bool:
    """Whether it, or a module that it takes everything from, may have names that we cannot see."""
    reached = [module]
    for unit in reached:
        links = (one for one in unit.outline.links if one.name == facts.WILDCARD)
        sources = [use.resolver.rules(unit).follow(one, unit) for one in links]
        if _MAKES_NAMES.search(use.text_of(unit.path)) or not all(isinstance(one, Unit) for one in sources):
            return True
        reached += [one for one in sources if isinstance(one, Unit) and one not in reached]
    return False


def binds(use: NewUse, module: Unit, name: str) -> bool:
    """Whether its top level has the word, as in a loop, a macro, or an import that leads nowhere itself."""
    view = use.findings.view
    for mention in mentions_in(view.index, module.path, name):
        is_top_level = all(one.label == "Module" for one in view.around(module.path, mention.line))
        if mention.has("bare", "key", "member") and (is_top_level or _BINDS_WHEN_NESTED.search(mention.text)):
            return True
    return False


def _check_qualified(use: NewUse, link: Link) -> None:
    """A build may generate more of a namespace, and a library may share it."""
    *package, name = link.value[1:] or [""]
    project, space, home = use.resolver.project, ".".join(package), f"{use.unit.family}#"
    is_ours = link.name != facts.WILDCARD and project.named(space, home)
    is_type = name[:1].isupper() and not project.named(f"{space}.{name}", home)
    if is_ours and is_type and (use.rules.predeclared or not use.findings.namesakes(name)):
        use.report(f"{space} has no `{name}`", certain=False)


def _check_module(use: NewUse, name: str) -> None:
    rules, package = use.rules, use.rules.package_of(name)
    rest = name.removeprefix(package).lstrip("./")
    if name[0] == ".":
        dots = len(name) - len(name.lstrip("."))
        _check_path(use, name, use.unit.folder, name if "/" in name else "../" * (dots - 1) + name[dots:])
    elif isinstance(top := rules.module(package, use.unit), Unit) and not rules.has_objects:
        _check_path(use, name, top.folder, rest)
    elif isinstance(top, Space) and rules.files_of(top) is not None:
        _check_path(use, name, top.names[0].lstrip("/"), rest)
    elif (
        isinstance(top, Outside) and rules.predeclared and not re.fullmatch(rules.standard_packages, package)
    ):
        word = (WORD.findall(package) or [""])[-1]
        is_new = {
            file.path: bool(file.new.outline) and not any(word in line for line in file.old.lines)
            for file in use.findings.files
        }
        if all(map(is_new.get, files_with(use.findings.view.index, word))):
            use.findings.skip("New imports that no other file or manifest names", f"`{package}`")


def _check_path(use: NewUse, name: str, folder: str, rest: str) -> None:
    """On the disk, since what is imported need not be code, nor indexed."""
    path = rest if "/" in name else re.sub(r"(?<=\w)\.", "/", rest)
    parent, last = posixpath.split(posixpath.normpath(posixpath.join(folder, path)))
    stems = list(map(_stem, _entries(use, parent)))
    if not parent.startswith("..") and last not in (".", "..") and _stem(last) not in stems:
        similar = closest(_stem(last), stems)
        cause = f"There is no module `{name}`" + f", but there is `{similar}`" * bool(similar)
        use.report(cause, certain=bool(use.rules.predeclared))


def _entries(use: NewUse, folder: str) -> list[str]:
    """Nothing for a folder that is not the project's, by its path or through a link."""
    root = use.findings.view.index.project.root
    try:
        place = (root / folder).resolve()
        return [one.name for one in place.iterdir()] if place.is_relative_to(root) else []
    except (OSError, ValueError):
        return []


def _stem(name: str) -> str:
    return re.split(r"(?<=.)[.?]", name)[0]

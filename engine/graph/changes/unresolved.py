"""New uses of names that lead nowhere: typos, forgotten imports, and members that a module or a type lacks."""

import functools
import posixpath
import re
from collections.abc import Collection, Iterable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.new_uses import NewUse, expression_of
from ctxdeck.engine.graph.changes.versions import Version
from ctxdeck.engine.graph.resolution.builtins import COMMON_FIELDS, NEUTRAL_BASES
from ctxdeck.engine.graph.resolution.units import Def, Unit, plain_name
from ctxdeck.engine.graph.resolution.values import Choice, Instance, Outside, Package, Space, Super, Value
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.likelihood import family_of, is_distinctive
from ctxdeck.engine.graph.tools.mentions import files_with, mentions_in
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.walking import with_sources
from ctxdeck.engine.index.terms import definition_key
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Link
from ctxdeck.engine.syntax.languages import LANGUAGES

MAX_FILES_READ = 8
MIN_TYPO_CHARS = 4
CHARS_FOR_EACH_SLIP = 5
# Code that makes names as it runs, or a type that takes any.
_MAKES_MEMBERS = re.compile(
    r"__get(?:_|attr)|\bsetattr\(|__dict__|__slots__|metaclass=(?!(?:abc\.)?ABCMeta)|\bvars\(|\[\w+: \w+\]\??:"
    r"|Object\.(?:assign|defineProp)\w*\(this|method_missing|define_method|__(?:get|call)\("
)
_MAKES_NAMES = re.compile(
    r"^ {0,4}(?:def )?__getattr__(?!\(self)|\b(?:globals|vars)\(\)(?:\[|\.update|\.setdefault)|^locals\(\)|^exec\("
    r"|sys\.modules\[__name__|= globals\(\)|\bmodule\.exports\b|\bexports\.\w+ =|^export =",
    re.MULTILINE,
)
_BINDS_A_TYPE = (
    r"\binfer NAME\b|\[NAME in keyof|\[NAME in .*\][-+]?\??:"
    r"|(?:(?<![\w>])<|\Afunc \(.*\[)(?:[^<>()]*,)?\s*NAME\b"
)
_DECLARES_A_GLOBAL = (
    r"\b(?:global|nonlocal|declare \w+|struct|enum|trait|static(?: ref)?) (?:\w+, *)*NAME\b"
    r"|\btypeof NAME *[!=]="
)
# Strings in these are not the names of types.
_TYPE_OF_VALUES = re.compile(r"\b(?:Literal|Annotated)\[")
_NOT_A_SOURCE = re.compile(r"\$|[/.](?:dist|build|out|target|node_modules|[_.]*gen(?:erated)?_*)(?:[/.]|\Z)")
_WORD = re.compile(r"[\w$]+")


class Unresolved:
    """For one answer."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._view = findings.view
        self._index = findings.view.index
        self._changed = {file.path: file for file in findings.files}
        self._namesakes = functools.cache(findings.accountant.namesakes)
        self._doubts: list[tuple[NewUse, str]] = []
        """Uses that may be a library's, each with what to say of it if nothing else has its name."""
        self._was_unbound: dict[tuple[str, str], bool] = {}

    def check(self, uses: Sequence[NewUse]) -> None:
        for use in uses:
            site, (*owner, name) = use.site, use.expr
            if isinstance(site.use, Link):
                self._check_import(use, site.use)
            elif name != site.name or not _WORD.fullmatch(name) or site.kind == facts.INJECTED:
                continue
            elif not owner:
                self._check_name(use, name)
            elif not _is_found(site.value) or (isinstance(site.value, Choice) and not site.value.sure):
                receiver = use.resolver.settle(use.value_of(tuple(owner)))
                if receiver is None or not _is_found(site.value):
                    self._check_member(use, receiver, name)

    def finish(self) -> None:
        findings = self._findings
        reported = {(one.path, one.line) for one in findings.broken}
        for name, doubts in grouped(self._doubts, lambda one: one[0].site.name).items():
            lines = [(use.unit.path, use.site.line) for use, _ in doubts]
            is_common = name in doubts[0][0].rules.common_methods | COMMON_FIELDS
            if (
                is_common
                or reported.issuperset(lines)
                or findings.is_late()
                or self._occurs_elsewhere(name, lines)
            ):
                continue
            for use, cause in doubts:
                use.report(findings, cause, certain=False) if cause else None
            is_telling = len(doubts[0][0].expr) == 1 or is_distinctive(name) or self._is_misspelt(name)
            if is_telling and not any(cause for _, cause in doubts):
                reason = "New names that no other code has, so a library's or mistakes"
                findings.skip(reason, f"`{name}` ({lines[0][0]}:{lines[0][1]})")

    # Bare names

    def _check_name(self, use: NewUse, name: str) -> None:
        unit, rules = use.unit, use.rules
        is_predeclared = bool(re.fullmatch(rules.predeclared, name))
        # Patterns such as `…Event` stand for a host's many names, and may match one of ours.
        may_be_ours = rules.open_globals and name[0].isupper() and is_distinctive(name)
        if _is_found(use.site.value) or (is_predeclared and not may_be_ours):
            return
        if name in unit.links or name in unit.children or _is_found(use.value_of((name,))):
            return
        scope = unit.scope(use.site.use.scope)
        around = list(scope.outward()) if scope else []
        is_nested = unit.language.implicit_this and any(one.name == name for one in unit.defs)
        if (
            is_nested
            or any(name in (one.links or ()) for one in around)
            or (unit.language.namespaces and not unit.defs)
        ):
            return
        key = unit.path, name
        if key not in self._was_unbound:
            self._was_unbound[key] = _was_unbound(use.file.old, name)
        if self._was_unbound[key]:
            return
        homes = [one.file_path for one in self._namesakes(name) if self._is_importable(one, unit)]
        cause = (
            f"`{name}` is not imported; it is in {homes[0]}"
            if homes
            else f"`{name}` is not defined or imported"
        )
        if is_predeclared and not homes:
            return
        if not rules.predeclared or self._sees_unknown_names(use, around):
            self._findings.unjudged.add(unit.language.name)
            if homes and name[0].isupper() and unit.language.namespaces == "declared":
                use.report(self._findings, cause, certain=False)
            elif use.site.kind != facts.WRITE and not name.isupper():
                similar = _closest(name, (one.name for one in unit.defs if one.name[:1] == name[0]))
                self._doubts.append((use, f"{cause}, but `{similar}` is" * bool(similar)))
        elif not self._is_no_use(use, name) and not self._is_global(use, name):
            similar = "" if homes else _closest(name, _WORD.findall(self._index.text(unit.path) or ""))
            # A host's types resemble each other.
            is_typo = similar and (similar[0].islower() or similar in unit.children or similar in unit.links)
            is_sure = not rules.open_globals or bool(homes or is_typo) or self._is_imported_elsewhere(name)
            use.report(
                self._findings,
                cause + f", but `{similar}` occurs" * bool(similar),
                certain=is_sure and not is_predeclared,
            )

    def _is_no_use(self, use: NewUse, name: str) -> bool:
        """The queries take every name for a use, and do not know every way to bind or to label one."""
        word, path, line = re.escape(name), use.unit.path, use.site.line
        around = self._view.source_of(self._view.around(path, line)[-2:][0])
        scopes = (self._view.source_line(path, line), around, self._index.text(path) or "")
        patterns = (use.rules.non_uses, _BINDS_A_TYPE, _DECLARES_A_GLOBAL)
        if re.search(rf"""["'][^"']*\b{word}\b[^"']*["']""", scopes[0]) and _TYPE_OF_VALUES.search(around):
            return True
        return any(
            re.search(one.replace("NAME", word), text)
            for one, text in zip(patterns, scopes, strict=True)
            if one
        )

    def _sees_unknown_names(self, use: NewUse, around: list[Def]) -> bool:
        unit, members = use.unit, use.resolver.members
        wildcards = [*unit.links.get(facts.WILDCARD, ())]
        wildcards += [link for one in around for link in (one.links or {}).get(facts.WILDCARD, ())]
        inherits = unit.language.implicit_this and any(map(members.has_outside_base, around))
        return inherits or any(
            self._is_open(use, module, set())
            or (isinstance(module, Unit) and self._binds(module, use.site.name))
            for module in (use.rules.follow(link, unit) for link in wildcards)
        )

    def _is_open(self, use: NewUse, module: Value, seen: set[str]) -> bool:
        """Whether it may have names that we cannot see."""
        if not isinstance(module, Unit):
            return True
        if module.path in seen:
            return False
        seen.add(module.path)
        rules = use.resolver.rules(module)
        wildcards = (rules.follow(one, module) for one in module.outline.links if one.name == facts.WILDCARD)
        text = self._index.text(module.path) or ""
        return bool(_MAKES_NAMES.search(text)) or any(self._is_open(use, one, seen) for one in wildcards)

    def _is_importable(self, node: Node, user: Unit) -> bool:
        is_top_level = not node.parent_class and self._view.node(node.parent_id).label == "File"
        return is_top_level and family_of(node.language or "") == user.family and node.file_path != user.path

    def _is_global(self, use: NewUse, name: str) -> bool:
        """Whether a script declares it, or code that was there before does without an import of it too."""
        meanings = self._findings.meanings
        if use.rules.open_globals:
            for node in self._namesakes(name):
                text = self._index.text(node.file_path) or ""
                if "declare global" in text or not re.search(r"\b(?:import|exports?|require)\b", text):
                    return True
        for path in self._other_files(name, use.unit.family):
            found = [one for line in meanings.by_line(path, name).values() for one in line]
            unit = meanings.project.unit(path)
            is_bound = not unit or name in unit.links or facts.WILDCARD in unit.links
            if found and not is_bound and all(one.status == "outside" for one in found):
                return any(one.has("bare") for one in mentions_in(self._index, path, name))
        return False

    def _is_imported_elsewhere(self, name: str) -> bool:
        paths = files_with(self._index, name)[:MAX_FILES_READ]
        return any(link.name == name for path in paths for link in self._findings.meanings.links(path))

    def _other_files(self, name: str, family: str) -> list[str]:
        """A few that hold the name and are no part of the diff. None if the diff took that name away."""
        if any(key[-1:] == (name,) for file in self._changed.values() for key in file.old.keys):
            return []
        paths = (path for path in files_with(self._index, name) if path not in self._changed)
        return [path for path in paths if family_of(self._index.files[path].language) == family][
            :MAX_FILES_READ
        ]

    # Members

    def _check_member(self, use: NewUse, held: Value, name: str) -> None:
        is_key = use.site.kind == facts.KEY
        if name.endswith("__") or (
            is_key and (use.unit.language.named_arguments or not use.rules.predeclared)
        ):
            return
        holder = held.of if isinstance(held, Instance | Super) else held
        is_write = use.site.kind == facts.WRITE and not use.unit.language.declares_fields
        if is_write and not use.unit.language.namespaces:
            return
        if len(use.expr) == 2 and dict(use.unit.language.addresses).get(f"{use.expr[0]}."):
            use.report(self._findings, f"`{'.'.join(use.expr)}` is not declared", certain=True)
        elif isinstance(held, Unit | Package) or (isinstance(held, Space) and use.rules.files_of(held)):
            self._check_in_module(use, held, name)
        elif re.fullmatch(use.rules.predeclared, name):
            return
        elif isinstance(holder, Def) and holder.kind in ("class", "interface", "enum"):
            self._check_in_type(use, holder, name)
        elif not isinstance(held, Outside | Space) and not is_key:
            self._doubts.append((use, ""))

    def _check_in_type(self, use: NewUse, holder: Def, name: str) -> None:
        members = use.resolver.members
        lineage = [one for one in members.lineage(holder) if isinstance(one, Def)]
        similar = _closest(name, [each for one in lineage for each in one.children])
        cause = f"{holder.name} has no member `{name}`" + f", but has `{similar}`" * bool(similar)

        def is_known(part: Def) -> bool:
            written = [text for text in part.symbol.bases if plain_name(text) not in NEUTRAL_BASES]
            if part.kind == "alias" or part.flags & facts.HIDDEN or len(members.bases(part)) < len(written):
                return False
            return not _MAKES_MEMBERS.search(self._view.source_of(self._view.node(part.id)))

        rules = use.resolver.rules(holder.unit)
        is_closed = bool(rules.predeclared) and not rules.extends_outside_types
        # Of a union, only our own types are seen.
        if "|" in use.expr[0] or members.has_outside_base(holder) or not all(map(is_known, lineage)):
            self._doubts.append((use, cause if similar else ""))
        elif not is_closed:
            self._findings.unjudged.add(use.unit.language.name)
            self._doubts.append((use, cause if similar else ""))
        elif all(one.name != name for one in members.lineage(holder)) and not self._is_assigned(use, name):
            # A test of the value's type may have narrowed it, and a mixin uses what its subtypes bring.
            others = [one for one in self._namesakes(name) if one.parent_class]
            subtypes = with_sources(self._view, self._view.node(holder.id), "INHERITS", "IMPLEMENTS")[1:]
            meanings = self._findings.meanings
            related = {holder.name, *(one.name for node in subtypes for one in (node, *meanings.bases(node)))}
            has_unknown = any(map(meanings.has_outside_base, subtypes))
            if has_unknown:
                self._doubts.append((use, cause if similar else ""))
            elif not any(one.parent_class in related for one in others):
                # The longer the chain, the likelier that the type was misjudged.
                is_direct = len(use.expr) == 2 or use.expr[-3:-1] == (holder.name, facts.CALL)
                use.report(self._findings, cause, certain=not others and (is_direct or bool(similar)))

    def _is_assigned(self, use: NewUse, name: str) -> bool:
        """Where fields need no declaration, any code may give an object one."""
        if use.unit.language.declares_fields or use.unit.language.namespaces:
            return False
        assigns = re.compile(rf"""\.{re.escape(name)}\b[^=(\n]*(?<![=!<>])=(?!=)|["']{re.escape(name)}["']""")
        return any(assigns.search(self._index.text(path) or "") for path in files_with(self._index, name))

    def _check_in_module(self, use: NewUse, module: Unit | Package | Space, name: str) -> None:
        project = use.resolver.project
        if isinstance(module, Package) and not use.expr[0].startswith(facts.MODULE + "."):
            # A bare folder may only share its name with a package from outside.
            return
        if isinstance(module, Unit):
            folder, title, units = module.folder, module.path, [module]
        else:
            paths = (
                project.files_in(module.folder) if isinstance(module, Package) else use.rules.files_of(module)
            )
            units = list(filter(None, map(project.unit, paths or ())))
            if not units:
                return
            folder = title = units[0].folder
        similar = _closest(
            name, [each for one in units for each in (*one.children, *one.exports, *one.links)]
        )
        cause = f"{title or 'The package'} has no `{name}`" + f", but has `{similar}`" * bool(similar)
        if any(self._is_open(use, one, set()) for one in units):
            is_named = any(mentions_in(self._index, one.path, name) for one in units)
            if isinstance(use.site.use, Link) and not is_named and not self._namesakes(name):
                self._findings.skip(
                    "New imports of names that their modules do not show", f"`{name}` of {title}"
                )
            self._doubts.append((use, cause if similar else ""))
        elif isinstance(module, Unit) and name in module.children and name not in module.exports:
            use.report(self._findings, f"{title} does not export `{name}`", certain=True)
        elif not any(self._binds(one, name) for one in units) and not self._is_unindexed(
            folder, name, module
        ):
            use.report(self._findings, cause, certain=bool(use.rules.predeclared))

    def _binds(self, module: Unit, name: str) -> bool:
        """Whether its top level has the word, as in a loop, a macro, or an import that leads nowhere itself."""
        for mention in mentions_in(self._index, module.path, name):
            around = self._view.around(module.path, mention.line)
            is_top_level = not around or around[0].label == "Module" or "export" in mention.text
            is_bound = is_top_level or "global " in mention.text or mention.text.lstrip().startswith("#[")
            if mention.has("bare", "key", "member") and is_bound:
                return True
        return False

    def _is_unindexed(self, folder: str, name: str, module: Value) -> bool:
        """Whether a file that was built or skipped may have it."""
        project = self._findings.meanings.project
        suffixes = LANGUAGES[module.language].suffixes.split() if isinstance(module, Space) else ()
        for entry in self._entries(folder):
            path = posixpath.join(folder, entry)
            is_named = entry.partition(".")[0] == name and not project.unit(path)
            if is_named or (entry.rpartition(".")[2] in suffixes and not project.unit(path)):
                return True
        return False

    def _entries(self, folder: str) -> list[str]:
        place = self._index.project.root / folder
        return [one.name for one in place.iterdir()] if place.is_dir() and not folder.startswith("..") else []

    # Imports

    def _check_import(self, use: NewUse, link: Link) -> None:
        root, *steps = link.value
        if _is_found(use.site.value):
            return
        if root == facts.MODULE:
            self._check_qualified(use, link)
            return
        start = use.value_of((root,))
        if root[0] == facts.MODULE and isinstance(start, Outside) and not _NOT_A_SOURCE.search(root):
            self._check_module(use, root[1:])
        elif root[0] != facts.MODULE and link.exported and not steps and not use.unit.language.relative_paths:
            self._check_name(
                use._replace(site=use.site._replace(name=root)), root
            ) if root.isidentifier() else None
        for length, step in enumerate(steps, 1):
            if use.value_of(link.value[: length + 1]) is None:
                module = use.value_of(link.value[:length])
                if isinstance(module, Unit | Package) and _WORD.fullmatch(step):
                    self._check_in_module(use, module, step)
                return

    def _check_qualified(self, use: NewUse, link: Link) -> None:
        """A build may generate more of a namespace, and a library may share it."""
        *package, name = link.value[1:] or [""]
        project, space = use.resolver.project, ".".join(package)
        is_ours = link.name != facts.WILDCARD and project.named(space, f"{use.unit.family}#")
        is_type = name[:1].isupper() and not project.named(f"{space}.{name}", f"{use.unit.family}#")
        if is_ours and is_type and (use.rules.predeclared or not self._namesakes(name)):
            use.report(self._findings, f"{space} has no `{name}`", certain=False)

    def _check_module(self, use: NewUse, name: str) -> None:
        rules, unit = use.rules, use.unit
        package = rules.package_of(name)
        top = rules.module(package, unit) if name[0] != "." else None
        rest, folder = name.removeprefix(package).lstrip("./"), None
        if name[0] == ".":
            dots = len(name) - len(name.lstrip("."))
            rest, folder = name if "/" in name else "../" * (dots - 1) + name[dots:], unit.folder
        elif isinstance(top, Unit) and not rules.has_objects:
            folder = top.folder
        elif isinstance(top, Space) and rules.files_of(top) is not None:
            folder = top.names[0].lstrip("/")
        if folder is not None:
            path = rest if "/" in name else re.sub(r"(?<=\w)\.", "/", rest)
            parent, last = posixpath.split(posixpath.normpath(posixpath.join(folder, path)))
            entries, stem = self._entries(parent), re.split(r"(?<=.)[.?]", last)[0]
            if not parent.startswith("..") and not any(
                re.split(r"(?<=.)\.", one)[0] == stem for one in entries
            ):
                similar = _closest(stem, [one.partition(".")[0] for one in entries])
                cause = f"There is no module `{name}`" + f", but there is `{similar}`" * bool(similar)
                use.report(self._findings, cause, certain=bool(rules.predeclared))
        elif (
            isinstance(top, Outside)
            and rules.predeclared
            and not re.fullmatch(rules.standard_packages, package)
        ):
            word = (_WORD.findall(package) or [""])[-1]
            paths = files_with(self._index, word)
            if not any(self._named_before(path, word) for path in paths):
                self._findings.skip("New imports that no other file or manifest names", f"`{package}`")

    def _named_before(self, path: str, word: str) -> bool:
        file = self._changed.get(path)
        return not file or not file.new.outline or any(word in line for line in file.old.lines)

    def _is_misspelt(self, name: str) -> bool:
        query = (
            "SELECT DISTINCT name FROM nodes WHERE name >= ? AND name < ? AND +label IN ('Method', 'Field')"
        )
        return bool(
            _closest(name, (one for (one,) in self._view.rows(query, name[0], f"{name[0]}\U0010ffff")))
        )

    def _occurs_elsewhere(self, name: str, lines: Collection[tuple[str, int]]) -> bool:
        if self._namesakes(name):
            return True
        paths = (one for one in files_with(self._index, name) if self._findings.accountant.is_parsed(one))
        mentions = (one for path in paths for one in mentions_in(self._index, path, name))
        return any((one.path, one.line) not in lines and not one.has("comment") for one in mentions)


def _was_unbound(old: Version, name: str) -> bool:
    if not old.outline or name in {
        one.name for part in (old.outline.symbols, old.outline.links) for one in part
    }:
        return False
    return any(expression_of(one) == (name,) for one in old.uses)


def _is_found(value: Value) -> bool:
    return value is not None and not isinstance(value, Outside | Space)


def _closest(name: str, known: Iterable[str]) -> str:
    """One that a slip of the keys or of the case would turn into the name."""
    if len(name) < MIN_TYPO_CHARS:
        return ""
    most = min(2, len(name) // CHARS_FOR_EACH_SLIP or 1)
    choices = sorted(set(known) - {name})
    found = process.extractOne(
        name, choices, scorer=OSA.distance, processor=definition_key, score_cutoff=most
    )
    return found[0] if found else ""

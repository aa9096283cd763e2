"""New uses of a bare name that nothing defines: a typo, a forgotten import, or a local that went."""

import re

from ctxdeck.engine.graph.changes.new_code.modules import binds, is_open
from ctxdeck.engine.graph.changes.new_code.uses import WORD, NewUse, closest, is_found, macro_lines
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.tools.likelihood import family_of, is_distinctive
from ctxdeck.engine.graph.tools.mentions import files_with, mentions_in
from ctxdeck.engine.graph.tools.nodes import CALLABLES, Node
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.scopes import TYPE_KINDS

MAX_FILES_READ = 8
_BINDS_A_TYPE = (
    r"\binfer NAME\b|\[NAME in keyof|\[NAME in .*\][-+]?\??:"
    r"|(?:(?<![\w>])<|\Afunc \(.*\[)(?:[^<>()]*,)?\s*NAME\b"
)
_DECLARES_A_GLOBAL = (
    r"(?m)(?:^|[;/]\*?)\s*(?:(?:pub\S*|export|await) )?"
    r"(?:global|nonlocal|declare \w+|using|type|struct|enum|trait|static(?: ref)?) (?:\w+, *)*NAME\b"
    r"|\btypeof NAME *[!=]="
)
# Strings in these are not the names of types.
_TYPE_OF_VALUES = re.compile(r"\b(?:Literal|Annotated)\[")
_IS_A_MODULE = re.compile(r"^\s*(?:import|export)\b|\brequire\(|\bmodule\.exports\b", re.MULTILINE)


def check_name(use: NewUse, name: str) -> None:
    unit, rules, scope = use.unit, use.rules, use.unit.scope(use.site.use.scope)
    around = list(scope.outward()) if scope else []
    is_predeclared = bool(re.fullmatch(rules.predeclared, name))
    # Patterns such as `…Event` stand for a host's many names, and may match one of ours.
    may_be_ours = rules.open_globals and name[0].isupper() and is_distinctive(name)
    if name in use.file.old.unbound_names or _is_bound(use, name, around):
        return
    if is_predeclared and closest(name, use.file.names_on_removed_lines & {*unit.children, *unit.links}):
        use.doubt("")
    if is_predeclared and not may_be_ours:
        return
    # It starts the name of a namespace inside the file's own.
    if f"{name}\\" in use.findings.view.source_line(*use.line) and unit.language.namespaces == "declared":
        return
    homes = [one.file_path for one in use.findings.namesakes(name) if _is_importable(use, one)]
    if is_predeclared and not homes:
        return
    cause = f"`{name}` is not " + (f"imported; it is in {homes[0]}" if homes else "defined or imported")
    if not rules.predeclared or _sees_unknown_names(use, name, around):
        use.findings.unjudged.add(unit.language.name)
        home = use.resolver.project.unit(homes[0]) if homes and name[0].isupper() else None
        if home and unit.language.namespaces == "declared" and not _names_package(use, home):
            use.report(cause, certain=False)
        elif use.site.kind != facts.WRITE and not name.isupper():
            similar = closest(name, (one.name for one in unit.defs if one.name[:1] == name[0]))
            # Where any word may be a program, one that is new says nothing.
            if similar or not unit.language.bare_strings:
                use.doubt(f"{cause}, but `{similar}` is" * bool(similar))
    elif not _is_no_use(use, name) and not _is_global(use, name):
        similar = "" if homes else closest(name, WORD.findall(use.text_of(unit.path)))
        # A host's types resemble each other.
        is_typo = similar and (
            (similar[0] + name[0]).islower() or similar in unit.children or similar in unit.links
        )
        is_sure = not rules.open_globals or bool(homes or is_typo) or _is_imported_elsewhere(use, name)
        use.report(
            cause + f", but `{similar}` occurs" * bool(similar), certain=is_sure and not is_predeclared
        )


def _is_bound(use: NewUse, name: str, around: list[Def]) -> bool:
    """By an import that leads outside, or by a definition that the resolver passed over."""
    unit = use.unit
    if name in unit.links or name in unit.children or any(name in (one.links or ()) for one in around):
        return True
    if use.rules.class_body_scope and any(one.kind == "class" and name in one.children for one in around):
        # A method's header is read in the body of its class.
        inner = use.findings.view.around(*use.line)[0]
        if inner.label not in CALLABLES or name in f"{inner.signature} {inner.decorators}":
            return True
    is_nested = any(
        unit.language.implicit_this
        or (one.outer in around and one.outer and one.outer.kind not in TYPE_KINDS)
        for one in unit.defs
        if one.name == name and not one.flags & facts.ASSIGNED
    )
    is_descriptor = bool(unit.language.namespaces) and not unit.defs
    return is_nested or is_descriptor or is_found(use.site.value) or is_found(use.value_of((name,)))


def _is_no_use(use: NewUse, name: str) -> bool:
    """The queries take every name for a use, and do not know every way to bind or to label one."""
    view, word = use.findings.view, re.escape(name)
    line, around = view.source_line(*use.line), view.source_of(view.around(*use.line)[-2:][0])
    # A macro may make a type of that name.
    if name[0].isupper() and not use.findings.namesakes(name):
        in_macros = set(macro_lines(use.text_of(use.unit.path), use.rules.macro_start))
        if in_macros and any(one.line in in_macros for one in mentions_in(view.index, use.unit.path, name)):
            return True
    if re.search(rf"""["'][^"']*\b{word}\b[^"']*["']""", line) and _TYPE_OF_VALUES.search(around):
        return True
    # A type may be taken from a local variable.
    if f"typeof {name}" in line and re.search(rf"\b(?:let|const|var) {word}\b|[(,]\s*{word}\??:", around):
        return True
    texts = {use.rules.non_uses: line, _BINDS_A_TYPE: around, _DECLARES_A_GLOBAL: use.text_of(use.unit.path)}
    return any(re.search(form.replace("NAME", word), text) for form, text in texts.items() if form)


def _sees_unknown_names(use: NewUse, name: str, around: list[Def]) -> bool:
    # A script sees those of the other scripts on its page.
    if use.rules.open_globals and not _IS_A_MODULE.search(use.text_of(use.unit.path)):
        return True
    if use.unit.language.implicit_this and any(map(use.resolver.members.has_outside_base, around)):
        return True
    tables = (use.unit.links, *(one.links or {} for one in around))
    modules = (use.rules.follow(link, use.unit) for one in tables for link in one.get(facts.WILDCARD, ()))
    return any(not isinstance(one, Unit) or is_open(use, one) or binds(use, one, name) for one in modules)


def _names_package(use: NewUse, home: Unit) -> bool:
    """Then it may well be in sight, in a way that the resolver does not know."""
    package = re.escape(home.package).replace(r"\.", r"\W")
    return not package or bool(re.search(rf"\b{package}\b(?!\W[A-Z])", use.text_of(use.unit.path)))


def _is_importable(use: NewUse, node: Node) -> bool:
    is_top_level = not node.parent_class and use.findings.view.node(node.parent_id).label == "File"
    return (
        is_top_level and family_of(node.language or "") == use.unit.family and node.file_path != use.unit.path
    )


def _is_global(use: NewUse, name: str) -> bool:
    """Whether a script declares it, or code that was there before does without an import of it too."""
    findings, index = use.findings, use.findings.view.index
    for node in findings.namesakes(name) if use.rules.open_globals else ():
        text = use.text_of(node.file_path)
        if "declare global" in text or not _IS_A_MODULE.search(text):
            return True
    if any(key[-1:] == (name,) for file in findings.files for key in file.old.keys):
        return False
    changed = {file.path for file in findings.files}
    paths = [
        one for one in files_with(index, name) if family_of(index.files[one].language) == use.unit.family
    ]
    for path in [one for one in paths if one not in changed][:MAX_FILES_READ]:
        found = [one for line in findings.meanings.by_line(path, name).values() for one in line]
        is_imported = any(link.name in (name, facts.WILDCARD) for link in findings.meanings.links(path))
        if found and not is_imported and all(one.status == "outside" for one in found):
            return any(one.has("bare") for one in mentions_in(index, path, name))
    return False


def _is_imported_elsewhere(use: NewUse, name: str) -> bool:
    paths = files_with(use.findings.view.index, name)[:MAX_FILES_READ]
    return any(link.name == name for path in paths for link in use.findings.meanings.links(path))

"""The nodes of a file, and the edges that need no resolution."""

from collections.abc import Iterator

from msgspec.structs import astuple

from ctxdeck.engine.graph.resolution.paths import is_test
from ctxdeck.engine.graph.resolution.units import FIRST_SYMBOL_SLOT, Def, Unit, joined, plain_name
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Facts, Outline
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of
from ctxdeck.engine.syntax.scopes import TYPE_KINDS

# The driver binds None and booleans many times more slowly than text and numbers.
INSERT_NODE = """INSERT INTO nodes (
    id, label, name, qualified_name, file_path, language, parent_id, parent_class, is_test, assigned,
    start_line, end_line, line, signature, docstring, return_type, visibility, is_entry_point,
    complexity, param_count, params, decorators
) VALUES (
    ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''),
    ?, nullif(?, -1), nullif(?, -1), nullif(?, ''), nullif(?, '')
)"""

_LABELS = {
    "class": "Class",
    "interface": "Interface",
    "enum": "Enum",
    "alias": "Type",
    "method": "Method",
    "constructor": "Method",
    "variable": "Variable",
    "field": "Field",
}


def dotted(project: str, path: str) -> str:
    return joined(project, path.replace("/", "."))


def module_name(project: str, path: str) -> str:
    folder, slash, name = path.rpartition("/")
    stem = name.rpartition(".")[0] or name
    return dotted(
        project, folder if stem == LANGUAGES[language_of(path)].package_file else folder + slash + stem
    )


def assign_slots(outline: Outline, earlier: Unit | None) -> list[int]:
    """A symbol keeps its slot through an edit, so that the edges into it stay true."""
    if earlier is None:
        return list(range(FIRST_SYMBOL_SLOT, FIRST_SYMBOL_SLOT + len(outline.symbols)))
    held: dict[tuple[int, str, str], list[int]] = {}
    for symbol, slot in zip(earlier.outline.symbols[::-1], earlier.slots[::-1], strict=True):
        parent = earlier.slots[symbol.parent] if symbol.parent >= 0 else 0
        held.setdefault((parent, symbol.name, symbol.kind), []).append(slot)
    taken = set(earlier.slots)
    free = (slot for slot in range(FIRST_SYMBOL_SLOT, 1 << 62) if slot not in taken)
    slots: list[int] = []
    for symbol in outline.symbols:
        kept = held.get((slots[symbol.parent] if symbol.parent >= 0 else 0, symbol.name, symbol.kind))
        slots.append(kept.pop() if kept else next(free))
    return slots


def node_rows(project: str, unit: Unit, parsed: Facts) -> Iterator[tuple[object, ...]]:
    """The file's Module and symbols, in the order of INSERT_NODE."""
    path, language, in_tests = unit.path, unit.language.name, int(is_test(unit.path))
    module = module_name(project, path)
    named = unit.module_id, "Module", module.rpartition(".")[2], module
    yield *named, path, language, unit.base, "", in_tests, 0, *astuple(parsed.module)
    qualified: dict[Def | None, str] = {None: module}
    for each, detail in zip(unit.defs, parsed.details, strict=True):
        name = plain_name(each.name) if each.kind == "extension" else each.name
        owner = each.owner
        full = qualified[each] = (
            f"{qualified[each.outer]}.{joined(plain_name(owner), name) if owner else name}"
        )
        if detail := detail or parsed.assigned.get(each.position):
            parent = _shown_parent(each)
            yield (
                *(each.id, _LABELS.get(each.kind, "Function"), name, full, path, language),
                *(parent.id if parent else unit.base, each.holder_name),
                1 if each.flags & facts.TEST else in_tests,
                1 if each.flags & facts.ASSIGNED else 0,
                *astuple(detail),
            )


def containment(unit: Unit) -> Iterator[tuple[int, int, str]]:
    yield unit.base, unit.module_id, "DEFINES"
    for each in unit.defs:
        if not each.flags & facts.HIDDEN:
            parent = _shown_parent(each)
            is_method = each.kind in ("method", "constructor") and parent is not None and parent is each.outer
            holds_methods = parent is not None and (parent.kind in TYPE_KINDS or parent.kind == "variable")
            kind = "DEFINES_METHOD" if is_method and holds_methods else "DEFINES"
            yield parent.id if parent else unit.base, each.id, kind


def _shown_parent(definition: Def) -> Def | None:
    outer = definition.outer
    while outer and outer.flags & facts.HIDDEN:
        outer = outer.outer
    return outer

"""A second look at symbols that a query takes for unused."""

from collections.abc import Sequence

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.tools.accounting import Accountant, has_name, unsearched_files
from ctxdeck.engine.graph.tools.formatting import some
from ctxdeck.engine.graph.tools.nodes import TYPES, USES, Node
from ctxdeck.engine.graph.tools.view import View

SECONDS = 3.0
MAX_PLACES = 2
_INERT = ("property", "staticmethod", "classmethod", "abstractmethod", "dataclass", "cache", "contextmanager")


def doubts_about(view: View, nodes: Sequence[Node]) -> dict[int, str]:
    """By id, why each may be in use after all. Empty for one whose name no other code has."""
    accountant = Accountant(view, SECONDS)
    return {node.id: _doubt(view, accountant, node) for node in nodes if has_name(node)}


def closing_note(view: View, nodes: Sequence[Node]) -> str:
    note = "Without a `?` note, the name is nowhere else in the code, or means something else there."
    languages = sorted({node.language or "" for node in nodes})
    skipped = ", ".join(filter(None, (unsearched_files(view, one, minified=True) for one in languages)))
    return note + f" Not searched, since the index skips them: {skipped}." * bool(skipped)


def doubt_lines(view: View, nodes: Sequence[Node], doubts: dict[int, str]) -> list[str]:
    """For an answer that has no room beside each symbol."""
    lines = [f"{node.location} {node.title} ? {doubt}" for node in nodes if (doubt := doubts.get(node.id))]
    return [*lines, closing_note(view, nodes)] if doubts else []


def _doubt(view: View, accountant: Accountant, node: Node) -> str:
    if accountant.is_late:
        return "not checked in time: ask for fewer"
    if node.is_constructor and any(view.sources(one, *USES) for one in view.sources(node, "DEFINES_METHOD")):
        return "its class is used"
    account = accountant.account([node])
    lines = sorted(accountant.edge_lines([node.id]))
    lines += [(use.path, use.line) for use in account.resolved]
    doubts = [
        _places("use", lines),
        _places("possible use", [(one.path, one.line) for one in account.likely]),
        _places("its name in a string", account.quoted),
    ]
    if unknown := account.others.get("unknown_receivers"):
        doubts.append(f"{counted(len(unknown), 'line')} with that name on a value of unknown type")
    if bases := view.targets(node, "OVERRIDE"):
        doubts.append(f"overrides {bases[0].title}")
    elif node.name.endswith("__") and not node.is_constructor:
        doubts.append("the language calls it")
    elif node.visibility != "private" and _has_outside_base(view, accountant, node):
        doubts.append("a base outside the project may use it")
    if node.decorators:
        doubts.append(
            f"may be registered by {node.value_of('decorators')[0].partition('(')[0]}" * _may_register(node)
        )
    doubts.append(f"{counted(account.unread, 'file')} not examined in time" * bool(account.unread))
    return "; ".join(filter(None, doubts))


def _places(noun: str, lines: Sequence[tuple[str, int]]) -> str:
    return f"{noun} at {some([f'{path}:{line}' for path, line in lines], MAX_PLACES)}" if lines else ""


def _has_outside_base(view: View, accountant: Accountant, node: Node) -> bool:
    owners = [one for one in view.sources(node, "DEFINES_METHOD", "DEFINES") if one.label in TYPES]
    return any(map(accountant.meanings.has_outside_base, owners))


def _may_register(node: Node) -> bool:
    return not all(text.partition("(")[0].endswith(_INERT) for text in node.value_of("decorators"))

"""The lines on which Python would have called a special method that a class has lost."""

import re

from ctxdeck.engine.graph.changes.users import first_uses, values_of
from ctxdeck.engine.graph.tools.accounting import Line
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import with_sources
from ctxdeck.engine.index.terms import parts_of

_HAVE_DEFAULTS = re.compile(
    r"eq|ne|hash|repr|str|format|bool|[gs]etstate|reduce(?:_ex)?|(?:deep)?copy|del|dir|slots|init_subclass|post_init"
)
_SYNTAX = {
    "a?(?:enter|exit)": r"\bwith\b.*VALUE|enter_\w*context\(.*VALUE|VALUE.*\) as \w",
    "getitem": r"VALUE(?:\(.*\))?\[",
    "setitem": r"VALUE(?:\(.*\))?\[.*\] *\S?=(?!=)",
    "delitem": r"\bdel .*VALUE\[",
    "contains": r" in [\w.]*VALUE",
    "len": r"\blen\(.*VALUE",
}


def implicit_uses(view: View, owner: Node, name: str, *, has_outside_base: bool) -> list[Line]:
    """The first in each file that uses the class, or its first use of any kind if no syntax gives them away."""
    name, types = name.strip("_"), with_sources(view, owner, "INHERITS")
    if _HAVE_DEFAULTS.fullmatch(name):
        return []
    values = [*types, *values_of(view, types)]
    uses = first_uses(view, values)
    syntax = next((form for names, form in _SYNTAX.items() if re.fullmatch(names, name)), "")
    if not syntax:
        return uses
    # An abstract base such as `Mapping` refuses to be made without it.
    found = dict(first_uses(view, types, "CALLS")) if has_outside_base else {}
    # A fixture or a parameter is often named after the last word of its type.
    words = {one.name for one in values}.union(*(parts_of(one.name)[-1:] for one in types))
    names = "|".join(map(re.escape, words))
    holds = re.compile(rf"(\w+)(?:: | = ).*\b(?:{names})\b|\b(?:{names})\b.* as (\w+)")
    for path, _ in uses:
        lines = view.index.lines(path)
        variables = {"".join(one) for one in holds.findall("\n".join(lines))} | {
            *["self"] * (path == owner.file_path)
        }
        form = re.compile(syntax.replace("VALUE", rf"(?<![^\W_])(?:{'|'.join((names, *variables))})\b"))
        prose = {line for first, last in view.index.outline(path).comments for line in range(first, last + 1)}
        if line := next((at for at, text in enumerate(lines, 1) if at not in prose and form.search(text)), 0):
            found[path] = line
    return list(found.items())

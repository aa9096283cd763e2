"""From what a caller calls a symbol to the nodes that it can mean."""

import re
from dataclasses import dataclass, field

from ctxdeck.engine.api.graph import LookupStatus, Resolution, ResolveParams, Symbol, SymbolQuery
from ctxdeck.engine.api.suggest import close_names
from ctxdeck.engine.errors import bad_argument, not_found
from ctxdeck.engine.graph.tools.abbreviating import abbreviated, files_named
from ctxdeck.engine.graph.tools.formatting import described, metadata_of, more, most_that_fit, shortened
from ctxdeck.engine.graph.tools.http import route_matches
from ctxdeck.engine.graph.tools.nodes import CALLABLES, PLACES, TYPES, Node, known_label, sql_list
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.index.explaining import indexed_file
from ctxdeck.engine.index.terms import telling_name
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of

MAX_CANDIDATES = 20
MAX_ANCESTORS = 50
NEARBY_NAMES = 5000

_LOCATION = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9}))?(?:[,:]\d+)*(?: +(.+))?", re.DOTALL)
_IN_FILE = re.compile(r"(.+?\.\w+)(?:::|[:# ])(.+)", re.DOTALL)
_PLACE_TITLE = re.compile(r" \((?:file|module)\)\Z")
_SEPARATOR = re.compile(r"::|->|[.#\\/]")


@dataclass
class Lookup:
    asked: str
    nodes: list[Node]
    near: list[Node] = field(default_factory=list)
    """When nothing matches: symbols of that name which the filters ruled out, or of a similar name."""
    suggestions: list[str] = field(default_factory=list)

    @property
    def status(self) -> LookupStatus:
        return "not_found" if not self.nodes else "ok" if len(self.nodes) == 1 else "ambiguous"

    def candidates(self, view: View, limit: int = MAX_CANDIDATES) -> list[Symbol]:
        ordered = sorted(self.nodes, key=lambda node: node.is_test) or self.near
        return [view.cite(node) for node in ordered[:limit]]

    def explain(self, view: View, limit: int = MAX_CANDIDATES) -> str:
        """Why there is no one symbol, and what to pass instead."""
        lines = [described(symbol) for symbol in self.candidates(view, limit)]
        lines += more(
            len(self.nodes or self.near) - len(lines), "narrow it with file_path, or as Class.method"
        )
        if self.nodes:
            head = (
                f"`{self.asked}` is ambiguous: {len(self.nodes):,} symbols. Pass one's path:line as the name."
            )
        elif self.suggestions:
            head = f"No symbol is `{self.asked}`. Did you mean:"
        elif self.near:
            head = f"No `{self.asked}` passes those filters. Without them:"
        else:
            head = f"No symbol is `{self.asked}`. It may be external or local; search_code finds any text."
        return abbreviated(view, "\n".join([head, *lines]))


def find(view: View, query: SymbolQuery) -> Lookup:
    name = (query.qualified_name or query.name).strip().strip("`").removesuffix("()")
    label = query.label and known_label(query.label)
    if not name and not query.route_path:
        raise bad_argument("Give a `name`, a `qualified_name` or a `route_path`.")
    asked = shortened(name or f"{query.route_method} {query.route_path}".strip())
    named = _named(view, name) if name else view.nodes("label = 'Route'")
    in_scope = view.text.path_matcher(query.file_path) if query.file_path else lambda path: True
    nodes = [node for node in named if in_scope(node.file_path) and label in ("", node.label)]
    if query.parent_class:
        owner = _SEPARATOR.split(query.parent_class)[-1]
        nodes = [node for node in nodes if node.parent_class == owner] or [
            node for node in _inherited(view, owner, name) if node in nodes
        ]
    if query.route_path or query.route_method:
        nodes = _serving(view, nodes, query.route_method.upper(), query.route_path)
    if nodes:
        return Lookup(asked, _without_test_doubles(view, _preferred(nodes)))
    if named and name:
        return Lookup(asked, [], _preferred(named))
    return similar(view, asked, name or asked)


def resolve(view: View, params: ResolveParams) -> tuple[Resolution, str]:
    found = find(view, params)
    symbols = found.candidates(view, params.limit)
    result = Resolution(found.status, len(found.nodes), symbols, found.suggestions)
    if not found.nodes:
        return result, found.explain(view)

    def render(count: int) -> str:
        lines = [
            f"{one.handle} [{one.label.lower()}] {one.qualified_name}{metadata_of(one)}"
            for one in symbols[:count]
        ]
        lines += more(result.total - count, "narrow it with file_path, parent_class or label, or raise limit")
        return "\n".join([f"{result.total:,} symbols:"] * (result.total > 1) + lines)

    return result, render(most_that_fit(len(symbols), render))


def _named(view: View, name: str) -> list[Node]:
    path = _PLACE_TITLE.sub("", name).removeprefix(f"{view.index.project.root}/").removeprefix("./")
    if path in view.index.files and not name.isidentifier():
        return view.nodes(
            "file_path = ? AND +label IN ('File', 'Module')", indexed_file(view.index, path).path
        )
    if exact := view.nodes(
        "name = ?1 OR qualified_name = ?1 OR id IN (SELECT node FROM aliases WHERE name = ?1)", name
    ):
        files = listed(node.file_path for node in exact if node.label == "File")
        return exact + view.nodes(f"file_path IN {EACH} AND +label = 'Module'", files)
    if place := _LOCATION.fullmatch(name):
        return _placed(view, place[1], int(place[2]), int(place[3] or place[2]), place[4] or "")
    if (inside := _IN_FILE.fullmatch(name)) and inside[1] in view.index.files:
        return [node for node in _dotted(view, inside[2]) if node.file_path == inside[1]]
    starts = (pair for language in LANGUAGES.values() for pair in language.addresses)
    spellings = (name, *(full + name.removeprefix(short) for short, full in starts if name.startswith(short)))
    return next(filter(None, (_dotted(view, one) for one in spellings)), [])


def _placed(view: View, file: str, start: int, end: int, title: str) -> list[Node]:
    namesakes = files_named(view, file)
    record = indexed_file(view.index, namesakes[0] if len(namesakes) == 1 else file)
    if not title and not 1 <= start <= min(end, record.lines):
        raise bad_argument(
            f"{record.path} has lines 1-{record.lines}, so {start}-{end} is not a range in it."
        )
    nodes = nodes_at(view, record.path, start, end, title)
    if not nodes and not title:
        raise not_found(f"{record.path} has no symbols. expand_chunk gives any path:start-end.")
    return nodes


def _dotted(view: View, name: str) -> list[Node]:
    """`Class.method`, `module.function`, `a::b::c` and their like."""
    *outer, last = _SEPARATOR.split(name)
    nodes = view.nodes("name = ?", last)
    tail = ".".join(["", *outer, last])
    if not outer or (by_tail := [node for node in nodes if node.qualified_name.endswith(tail)]):
        return by_tail if outer else nodes
    # A package often re-exports from its modules, so some parts of the path may be left out.
    loose = [node for node in nodes if _in_order(outer, node) and node.parent_class in (None, outer[-1])]
    # The project's name leads every path, and is often that of its main package too.
    return (
        [node for node in loose if _in_order(outer, node, 1)]
        or loose
        or _inherited(view, outer[-1], last)
        or _aliased(view, outer[-1], last)
    )


def _aliased(view: View, module: str, alias: str) -> list[Node]:
    query = "SELECT node, path FROM aliases CROSS JOIN files ON files.id = file WHERE name = ?"
    ids = [node for node, path in view.rows(query, alias) if module in (telling_name(path), *path.split("/"))]
    return list(view.by_id(ids).values())


def _in_order(parts: list[str], node: Node, start: int = 0) -> bool:
    path = iter([*node.qualified_name.split(".")[start:-1], node.parent_class])
    return all(part in path for part in parts)


def _inherited(view: View, owner: str, name: str) -> list[Node]:
    """The member as the nearest bases of a type define it."""
    level = view.nodes(f"name = ? AND +label IN {sql_list(TYPES)}", owner)
    seen = {node.id for node in level}
    while level and len(seen) < MAX_ANCESTORS:
        bases = {base.id: base for node in level for base in view.targets(node, "INHERITS", "IMPLEMENTS")}
        level = [base for base in bases.values() if base.id not in seen]
        seen.update(bases)
        members = [one for base in level for one in view.members(base)]
        if found := [member for member in members if member.name == name]:
            return found
    return []


def nodes_at(view: View, path: str, start: int, end: int, title: str = "") -> list[Node]:
    nodes = view.nodes("file_path = ? AND end_line >= ? AND start_line <= ?", path, start, end)
    if title and (titled := [node for node in nodes if node.title == title]):
        nodes = titled
    elif title:
        # The lines have moved since the caller saw them, and the name is the better guide.
        if renamed := [node for node in _dotted(view, title) if node.file_path == path]:
            return renamed
        if title.replace(".", "_").isidentifier():
            return []
    symbols = [
        node for node in nodes if node.label not in ("Module", "Route") and (title or not node.assigned)
    ]
    if exact := [node for node in symbols if (node.start_line, node.end_line) == (start, end)]:
        return exact
    # A search hit takes in the comment above its definition.
    inside = [node for node in symbols if node.start_line >= start and node.end_line <= end]
    if inside and inside[0].end_line == end:
        return inside[:1]
    around = [node for node in symbols if node.start_line <= start] or symbols[:1] or nodes
    return sorted(around, key=lambda node: (node.lines, node.label != "Route"))[:1]


def _serving(view: View, nodes: list[Node], method: str, path: str) -> list[Node]:
    """The routes that fit, or the handlers of such routes. A path spelt as declared beats one that only matches."""
    routes = [
        (node, route)
        for node in nodes
        for route in ([node] if node.label == "Route" else view.targets(node, "HANDLES"))
        if not method or route.method in (method, "ANY")
    ]
    exact = [node for node, route in routes if not path or (route.path or "").strip("/") == path.strip("/")]
    return list(
        dict.fromkeys(exact or [node for node, route in routes if route_matches(route.path or "", path)])
    )


def _preferred(nodes: list[Node]) -> list[Node]:
    """A name means a symbol sooner than a file, and a class sooner than its constructors.

    Attributes are often named after what they hold, so one is meant only if nothing declared has the name.
    """
    if any(not node.assigned and node.label not in PLACES for node in nodes):
        nodes = [node for node in nodes if not node.assigned]
    for labels in (PLACES, PLACES[:-1]):
        if kept := [node for node in nodes if node.label not in labels]:
            types = {node.name for node in kept if node.label in TYPES}
            return [node for node in kept if not (node.is_constructor and node.name in types)]
    return nodes


def _without_test_doubles(view: View, nodes: list[Node]) -> list[Node]:
    """What a test defines inside itself does not make a name ambiguous. `file_path` still reaches it."""
    if all(node.is_test for node in nodes):
        return nodes
    parents = view.by_id(node.parent_id for node in nodes if node.is_test and node.parent_id)
    local = {one for one, parent in parents.items() if parent.label in CALLABLES}
    return [node for node in nodes if node.parent_id not in local]


def similar(view: View, asked: str, name: str) -> Lookup:
    if "/" in name and " " not in name and language_of(name) != language_of(""):
        close = close_names(name, view.index.files)
        files = [node for path in close for node in view.nodes("file_path = ? AND +label = 'File'", path)]
        return Lookup(asked, [], files, [node.file_path for node in files])
    place = _LOCATION.fullmatch(name)
    *outer, last = [name] if " /" in f" {name}" else _SEPARATOR.split((place and place[4]) or name)
    near: list[Node] = []
    if outer:
        members = _members_of(view, outer[-1])
        close = close_names(last, dict.fromkeys(member.name for member in members))
        near = [member for member in members if member.name in close]
    if last and not near:
        # A name of a letter or two is part of almost any other.
        likely = (one for one in _names_to_compare(view, last) if 2 * len(one) >= len(last))
        for close_name in close_names(last, likely):
            namesakes = view.nodes(f"name = ? AND +label NOT IN {sql_list(PLACES)}", close_name)
            near += sorted(_preferred(namesakes), key=lambda node: node.is_test)[:3]
    return Lookup(asked, [], near, list(dict.fromkeys(node.title for node in near)))


def _members_of(view: View, owner: str) -> list[Node]:
    if not view.is_large:
        return view.nodes("parent_class = ?", owner)
    holders = view.nodes(f"name = ? AND +label IN {sql_list(TYPES)}", owner)
    return [member for holder in holders for member in view.members(holder)]


def _names_to_compare(view: View, name: str) -> list[str]:
    """All there are; in a large graph, those that sort near the name in any case."""
    if not view.is_large:
        query = f"SELECT DISTINCT name FROM nodes WHERE label NOT IN {sql_list(PLACES)} ORDER BY name"
        return view.memo.get("names", lambda: [one for (one,) in view.rows(query)])
    nearby = {
        one
        for spelling in {name, name.lower(), name.upper(), name[0].swapcase() + name[1:]}
        for side in (">= ?1 ORDER BY name", "< ?1 ORDER BY name DESC")
        for (one,) in view.rows(
            f"SELECT DISTINCT name FROM nodes WHERE name {side} LIMIT ?2", spelling, NEARBY_NAMES
        )
    }
    return sorted(nearby)

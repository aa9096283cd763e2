"""Strings that can be shown to name a symbol, or to name something else."""

import re
from collections.abc import Sequence
from typing import Final

from ctxdeck.engine.graph.tools.meanings import Meaning, Meanings
from ctxdeck.engine.graph.tools.mentions import Mention
from ctxdeck.engine.graph.tools.nodes import TYPES, VALUES, Node
from ctxdeck.engine.graph.tools.view import View

STRING: Final = "string"
"""The kind of such a use."""

MIN_SHARE_OF_MEMBERS = 0.75

_QUOTED_TYPE = r"(?:\b(?!Literal)(?:[A-Z][a-z]\w*|list|dict|set|tuple|type)\[[^=(]*|bound=|\bcast\()"
_ON_OBJECT = r"(?:(?:get|set|has|del)attr|patch\.object|spyOn)\(([\w.]+), "
_ON_CLASS = (
    r"(?:([\w.]+)\.class|typeof\(([\w.]+)\)|(?<!\.)getClass\(\))"
    r"\.[gG]et(?:Declared)?(?:Method|Field|Property)\("
)
_AS_KEY = r"(?<![\w.])(\w+)(?:\[|\.(?:get|pop|setdefault)\()"
_LIST_OF_NAMES = re.compile(r"""[^=]*= *[\[({]((?:\s*["']\w+["'],?)+)\s*[\])}]\s*""")


class Strings:
    """For one symbol. `nodes` are its overloads, and `rivals` the other symbols of its name."""

    def __init__(self, view: View, meanings: Meanings, nodes: Sequence[Node], rivals: Sequence[Node]) -> None:
        self._view = view
        self._meanings = meanings
        self._node = nodes[0]
        self._own = {one.id for one in nodes}
        self._rivals = rivals
        self._word = re.escape(self._node.name)
        self._quoted = rf"""["']{self._word}["']"""

    def names_it(self, mention: Mention) -> bool | None:
        """For a string in code that holds nothing but names. None if that cannot be told."""
        around = self._view.around(mention.path, mention.line)
        if self._lists_members(around):
            return True
        scope = next((one for one in around if one.label not in VALUES), None)
        if names := self._as_code(mention.text, scope):
            meant = self._meanings.of_path(mention.path, scope, names)
        else:
            meant = self._full_name(mention)
        return None if meant.status == "unknown" else not self._own.isdisjoint(meant.nodes)

    def _as_code(self, text: str, scope: Node | None) -> list[str]:
        """For `getattr(self, "name")`, `Box.class.getField("name")`, `options["name"]` and `list["Name"]`."""
        node, quoted = self._node, self._quoted
        if found := re.search(_ON_OBJECT + quoted, text) or re.search(_ON_CLASS + quoted, text):
            return [*next(filter(None, found.groups()), "this").split("."), node.name]
        if re.search(rf"__slots__ = .*{quoted}", text):
            return ["self", node.name]
        if node.language != "python":
            return []
        if node.label in TYPES and re.search(_QUOTED_TYPE + quoted, text):
            return [node.name]
        if scope and node.label == "Field" and (found := re.search(_AS_KEY + quoted, text)):
            head = "\n".join(self._view.index.lines(scope.file_path)[scope.line - 1 : scope.end_line])
            declared = re.search(rf"\b{found[1]}: (?:[\w.]*Unpack\[)?([\w.]+)", head)
            if declared and "TypedDict" in {one.name for one in self._meanings.bases(self._owner())}:
                return [*declared[1].split("."), node.name]
        return []

    def _full_name(self, mention: Mention) -> Meaning:
        """As in `patch("shop.mail.send")` and `"shop.app:create"`."""
        found = re.search(rf"""["']((?:\w+[.:])+{self._word})[.:"']""", mention.text)
        if found is None:
            return Meaning(0, "unknown")
        return self._meanings.of_full_name(mention.path, re.split("[.:]", found[1]))

    def _lists_members(self, around: Sequence[Node]) -> bool:
        """Whether the line is in a list of its class's members, such as `fields = ["name", "due_date"]`."""
        field = next(iter(around), None)
        if field is None or field.label != "Field" or field.parent_id != self._node.parent_id:
            return False
        found = _LIST_OF_NAMES.fullmatch(re.sub(r"#.*", "", self._view.source_of(field)))
        names, owner = re.findall(r"\w+", found[1]) if found else [], self._meanings.owner(self._node)
        members = sum(bool(owner and self._meanings.has_member(owner, name)) for name in names)
        return members > 1 and members >= MIN_SHARE_OF_MEMBERS * len(names)

    def is_endpoint(self, mention: Mention) -> bool | None:
        """For `url_for("auth.login")`, in code or in a template. None if that cannot be told."""
        pattern = rf"""\burl_(?:path_)?for\(\s*["'](?:(?:\w+\.)*(\w+)\.)?{self._word}["']"""
        found = re.search(pattern, mention.text)
        if found is None or self._node.language != "python":
            return None
        views = [one for one in (self._node, *self._rivals) if self._is_view(one, found[1], mention)]
        # An application in one function, or in one file, has its own endpoints.
        nested = [one for one in views if self._view.node(one.parent_id).label != "File"]
        views = nested or [one for one in views if one.file_path == mention.path] or views
        return views[0].id in self._own if len(views) == 1 else None

    def _is_view(self, node: Node, blueprint: str | None, mention: Mention) -> bool:
        if node.label != "Function" or re.search(r"\b(?:endpoint|name)=", node.decorators or ""):
            return False
        parent, text = self._view.node(node.parent_id), self._view.index.text(node.file_path) or ""
        if parent.label != "File":
            if node.file_path != mention.path or not parent.start_line <= mention.line <= parent.end_line:
                return False
            text = self._view.source_of(parent)
        elif not blueprint and not mention.path.startswith(node.file_path.rpartition("/")[0]):
            # A repository may hold several applications.
            return False
        if not self._view.targets(node, "HANDLES"):
            return not blueprint and bool(re.search(rf"Route\([^()]*[ =]{self._word}\)", text))
        routers = re.findall(r"@(\w+)\.", node.decorators or "")
        made = (re.search(rf"""\b{each} = [\w.]*Blueprint\(\s*["'](\w+)""", text) for each in routers)
        if own := next(filter(None, made), None):
            return blueprint == own[1]
        return not blueprint and "app" in routers

    def _owner(self) -> Node:
        return self._view.node(self._node.parent_id)

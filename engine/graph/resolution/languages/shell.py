"""Shell: a script sees what it sources. Functions and variables have separate names."""

import posixpath
import re

from ctxdeck.engine.graph.resolution import builtins
from ctxdeck.engine.graph.resolution.languages.modules import FileModules
from ctxdeck.engine.graph.resolution.languages.namespaces import MAX_RIVALS
from ctxdeck.engine.graph.resolution.paths import ancestors, within
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import OUTSIDE, Value, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import WILDCARD, Call, Expr

_UP_TO_LAST_EXPANSION = re.compile(r".*(?:[)}`]|\$\w+)", re.DOTALL)
_OUTSIDE_PATH = re.compile(r"[/~]|\$\{?HOME\b")
# Scripts wrap these for themselves, and other scripts mean the real ones.
_COMMANDS = builtins.words(
    "cd echo printf test exit read set cat cp mv rm ls mkdir grep sed awk find git curl sudo make docker python "
    "pip npm node install kill sleep which pushd popd command type help main usage"
)


class Shell(FileModules):
    def find_module(self, name: str, importer: Unit) -> Value:
        """Expansions and the working directory are unknown, so only the path's written end can be matched."""
        name = name.removeprefix("./").replace('"', "")
        if _OUTSIDE_PATH.match(name):
            return None
        ending = _UP_TO_LAST_EXPANSION.sub("", name).lstrip("/")
        if not ending:
            return None
        if near := self.project.first(*(within(folder, ending) for folder in ancestors(importer.folder))):
            return near
        paths = self.project.ending_in(posixpath.normpath(ending).replace("../", ""))
        return self.project.nearest(paths, importer)

    def callee(self, call: Call, unit: Unit, scope: Def | None) -> Value:
        name = call.callee[0]
        inner = [
            each for around in (scope.outward() if scope else ()) for each in around.children.get(name, ())
        ]
        if found := self._in_sight(name, "function", unit) or one_of(inner[:1]):
            return found
        # A library often counts on its user to have sourced the others.
        others = [] if name in _COMMANDS else self.namesakes(name, unit.family)
        return one_of(others, sure=False) if 0 < len(others) <= MAX_RIVALS else OUTSIDE

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        variable = self._in_sight(expr[0], "variable", unit)
        return variable or (self._in_sight(expr[0], "function", unit) if kind != facts.WRITE else None)

    def _in_sight(self, name: str, kind: str, unit: Unit) -> Value:
        for file in self.project.remember(("sourced", unit), self._with_sourced, unit) or [unit]:
            self.project.keys.add(f"{file.path}:{name}")
            if found := [each for each in file.children.get(name, ()) if each.kind == kind]:
                return one_of(found[-MAX_RIVALS:], len(found) == 1)
        return None

    def _with_sourced(self, unit: Unit) -> list[Unit]:
        files = [unit]
        for file in files:
            self.project.keys.add(f"{file.path}:{WILDCARD}")
            for link in reversed(file.outline.links):
                sourced = self.follow(link, file) if link.name == WILDCARD else None
                if isinstance(sourced, Unit) and sourced not in files:
                    files.append(sourced)
        return files

    @staticmethod
    def may_be_guessed(each: Def) -> bool:
        return each.kind == "function"

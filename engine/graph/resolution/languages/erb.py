"""ERB: Ruby that, as a Rails view, sees the helpers and its controller's instance variables."""

import posixpath

from ctxdeck.engine.graph.resolution.languages.ruby import Ruby
from ctxdeck.engine.graph.resolution.paths import within
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Instance, Space, Value, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr

_VIEWS = "app/views/"


class Erb(Ruby):
    def find_module(self, name: str, importer: Unit) -> Value:
        """`render "loans/row"` means `loans/_row.html.erb`, or the same in the view's own format."""
        app, views, _ = importer.path.partition(_VIEWS)
        folder, partial = posixpath.split(name.removeprefix("./"))
        stem = within(app + views + folder if folder else importer.folder, "_" + partial)
        own_format = posixpath.basename(importer.path).partition(".")[2]
        found = self.project.first(f"{stem}.{own_format}", stem + ".html.erb", stem + ".erb")
        return found or super().find_module(name, importer)

    def undeclared(self, name: str, space: Space, is_type: bool) -> Value:
        nodes = self.project.named_in_code(name, "ruby.")
        helpers = [node for node in nodes if "app/helpers/" in self.project.path_of(node)]
        methods = [each for each in self.project.definitions(helpers) if each.kind == "method"]
        return one_of(methods, len(methods) == 1) or super().undeclared(name, space, is_type)

    def evaluate(self, root: Value, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool) -> Value:
        if root is None and expr[0] == facts.THIS:
            root = self._controller(unit)
        return super().evaluate(root, expr, unit, scope, is_callee)

    def _controller(self, view: Unit) -> Value:
        app, views, folder = view.folder.partition(_VIEWS)
        paths = f"{app}app/controllers/{folder}_controller.rb", f"{app}app/mailers/{folder}.rb"
        unit = self.project.first(*paths) if views else None
        if unit is None:
            return None
        name = posixpath.basename(unit.path).removesuffix(".rb").title().replace("_", "")
        self.project.keys.add(f"{unit.path}:{name}")
        return next((Instance(each) for each in unit.defs if each.name == name), None)

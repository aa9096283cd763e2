"""Terraform: a module is a folder, and an address such as `var.size` or `aws_vpc.main` names a block in it."""

from ctxdeck.engine.graph.resolution.languages.namespaces import SharedNamespaces
from ctxdeck.engine.graph.resolution.paths import ancestors, within
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Space, Value, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr

_BLOCKS = {"var": "variable", "local": "locals"}


class Terraform(SharedNamespaces):
    imports_by_use = True

    def find_module(self, name: str, importer: Unit) -> Value:
        folder = within(importer.folder, name)
        return (
            Space("terraform", (folder,))
            if name.startswith(".") and self.project.has_folder(folder)
            else None
        )

    def files_of(self, module: Space) -> list[str]:
        paths = self.project.files_in(module.names[0])
        return [path for path in paths if path.endswith(".tf") and self.project.unit(path)]

    def package_of(self, module: str) -> str:
        return module.partition("?")[0]

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        folder = unit.folder
        match [step for step in expr if step != facts.INDEX]:
            case [name] if kind == facts.WRITE and unit.path.endswith(".tfvars"):
                return next(
                    filter(None, (self._block("variable", name, each) for each in ancestors(folder))), None
                )
            case [root, name] if kind == facts.KEY and isinstance(receiver, Space):
                return self._block("variable", name, receiver.names[0]) if root[0] == facts.MODULE else None
            case ["data" | "ephemeral", owner, name]:
                return self._block(owner, name, folder, facts.DISTINCT)
            case ["module", module, name]:
                call = self._block("module", module, folder)
                source = self.resolver.value_of(call) if isinstance(call, Def) else None
                return self._block("output", name, source.names[0]) if isinstance(source, Space) else None
            case [owner, name] if owner.isidentifier():
                return self._block(_BLOCKS.get(owner, owner), name, folder)
        return None

    def _block(self, owner: str, name: str, folder: str, flags: int = 0) -> Value:
        project = self.project
        nodes = project.named(name, "terraform." + owner)
        here = [node for node in nodes if project.path_of(node).rpartition("/")[0] == folder]
        return one_of(
            [each for each in project.definitions(here) if each.flags & facts.DISTINCT == flags][:1]
        )

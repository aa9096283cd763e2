"""C and C++: one global namespace, in which included and nearer files are preferred."""

from collections.abc import Iterator

from ctxdeck.engine.graph.resolution.languages.namespaces import MAX_RIVALS, SharedNamespaces
from ctxdeck.engine.graph.resolution.paths import ancestors
from ctxdeck.engine.graph.resolution.units import Unit


class C(SharedNamespaces):
    unwraps = tagged_types = True

    def published(self, name: str, family: str, namespace: str) -> list[int]:
        nodes = super().published(name, family, namespace)
        if nodes or not namespace:
            return nodes
        # `void a::f() {}` reads like a member of a type `a`.
        return self.project.named(name, f"{family}.{namespace.rpartition('.')[2]}")

    def by_nearness(self, paths: list[str], user: Unit) -> Iterator[tuple[list[str], bool]]:
        included = self.project.remember(("included", user), self._included, user) or set()
        yield [path for path in paths if path == user.path], True
        yield [path for path in paths if path in included][:MAX_RIVALS], True
        for folder in ancestors(user.folder):
            prefix = folder + "/" if folder else ""
            yield [path for path in paths if path.startswith(prefix)][:MAX_RIVALS], False

    def _included(self, unit: Unit) -> set[str]:
        followed = (self.follow(link, unit) for link in unit.links.get("", ()))
        return {each.path for each in followed if isinstance(each, Unit)}


class Cpp(C):
    nested_namespaces = True
    tagged_types = False

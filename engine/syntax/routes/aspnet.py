"""Routes of ASP.NET Core: controllers and minimal APIs."""

import re
from collections.abc import Iterator

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr, Mount, Route
from ctxdeck.engine.syntax.routes.reader import ANY, OWN_NAME, VERBS, Reader, join_paths
from ctxdeck.engine.syntax.scopes import Definition

_ATTRIBUTE = re.compile(
    r"""(?:[\w.]+\.)?(Http[A-Z]\w+?|Route|RoutePrefix|Area|ActionName)(?:Attribute)?\s*"""
    r"""(?:\(\s*(?:template:\s*)?(?:@?"([^"]*)"\s*[,)]|\)|\w+\s*=)|$)"""
)
_MAPS = {**{f"Map{verb.title()}": verb for verb in VERBS}, "MapMethods": ANY}
_CONVENTION = re.compile(r"With\w+|Require\w+|Add\w+Filter|AllowAnonymous|Produces\w*|Has\w+|Disable\w+")


def read(reader: Reader) -> None:
    source = reader.scan.source
    if b"Controller" in source or b"Route" in source:
        for definition in reader.scan.definitions:
            if definition.kind == "class":
                _controller(reader, definition)
    if b".Map" in source:
        _minimal(reader)


def _attributes(reader: Reader, definition: Definition) -> Iterator[tuple[str, str | None, int]]:
    for attributes in definition.decorators:
        for node in attributes.named_children:
            if found := _ATTRIBUTE.match(reader.scan.text(node)):
                yield found[1], found[2], node.start_point[0] + 1


def _controller(reader: Reader, controller: Definition) -> None:
    own = list(_attributes(reader, controller))
    area = next((text for name, text, _ in own if name == "Area"), None)
    prefixes = [text or "" for name, text, _ in own if name.startswith("Route")]
    base = reader.scan.text(controller.bases[0]).partition("<")[0] if controller.bases else ""
    router: Expr = (controller.name,)
    inherits = not prefixes and "Controller" in base and base not in ("Controller", "ControllerBase")
    # A controller without a route of its own has its base's.
    if prefixes or inherits:
        parent = router if prefixes else tuple(base.split("."))
        prefix = "".join(prefixes[:1]).replace("[controller]", OWN_NAME)
        reader.mounts.append(Mount(router, parent, prefix, (controller.parent or controller).position))
    has_views = b"View(" in reader.scan.source
    for method in controller.children:
        position = method.symbol
        attributes = list(_attributes(reader, method))
        action = next((text for name, text, _ in attributes if name == "ActionName"), None)
        tokens = {
            "[controller]": controller.name.removesuffix("Controller"),
            "[action]": action or method.name.removesuffix("Async"),
            "[area]": area or "[area]",
        }
        for verb, template, line in _actions(attributes):
            is_whole = template is not None and template.startswith(("/", "~/"))
            if template is None and not prefixes and (has_views or not inherits):
                is_whole, template = True, f"{area or ''}/[controller]/[action]"
            for prefix in [""] if is_whole or not prefixes else prefixes:
                path = join_paths(prefix, (template or "").removeprefix("~"))
                for token, text in tokens.items():
                    path = path.replace(token, text)
                under = router if inherits and not is_whole else facts.NOTHING_KNOWN
                reader.routes.append(Route(verb, path, line, position, under, position))


def _actions(attributes: list[tuple[str, str | None, int]]) -> Iterator[tuple[str, str | None, int]]:
    """A verb without a template goes with each `Route`."""
    routes = [(text, line) for name, text, line in attributes if name == "Route"]
    verbs = [(name[4:].upper(), text, line) for name, text, line in attributes if name[4:].lower() in VERBS]
    bare = [verb for verb, text, _ in verbs if text is None]
    yield from (each for each in verbs if each[1] is not None or not routes)
    yield from ((verb, text, line) for text, line in routes for verb in bare or [ANY])


def _minimal(reader: Reader) -> None:
    sites = list(reader.sites())
    reader.chained |= {site.name for site in sites if _CONVENTION.fullmatch(site.name)}
    for site in sites:
        if site.receiver_end < 0 or (path := reader.first_string(site)) is None:
            continue
        if site.name == "MapGroup":
            reader.mount(site, reader.made_by(site), reader.receiver(site), path)
        elif site.name in _MAPS and len(site.positional) > 1:
            listed = reader.scan.text(site.positional[1]) if site.name == "MapMethods" else ""
            handler = reader.handler(site.positional[-1], site.call.scope)
            for method in re.findall(r'"(\w+)"', listed) or [_MAPS[site.name]]:
                reader.add(site, method, path, reader.receiver(site), handler)

"""Routes of axum."""

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.routes.reader import VERBS, Reader


def read(reader: Reader) -> None:
    if b"Router" not in reader.scan.source:
        return
    reader.chained |= {"route"}
    builders = {}
    for site in reader.sites():
        if site.name not in ("route", "nest", "merge") or site.receiver_end < 0 or not site.positional:
            continue
        path, last, scope = reader.first_string(site), site.positional[-1], site.call.scope
        router = reader.receiver(site)
        if scope.function and router[0] == facts.UNKNOWN:
            builders[router] = site, (scope.function.name,)
        if site.name != "route":
            reader.mount(site, reader.router(*last.byte_range, scope), router, path or "")
            continue
        verb = reader.site_at(*last.byte_range)
        while verb and path is not None:
            if verb.name in (*VERBS, "any") and verb.positional:
                reader.add(site, verb.name, path, router, reader.handler(verb.positional[0], scope))
            verb = reader.receiver_site(verb)
    # A router that its function does not mount is the one that the function returns.
    mounted = {mount.router for mount in reader.mounts}
    for router, (site, function) in builders.items():
        if router not in mounted:
            reader.mount(site, router, function, "")

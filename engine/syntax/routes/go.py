"""Routes of gin, chi and net/http."""

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.routes.reader import ANY, VERBS, Reader

_GO_VERBS = frozenset({*(verb.upper() for verb in VERBS), *(verb.title() for verb in VERBS), "Any"})
_GO = _GO_VERBS | {"Handle", "HandleFunc", "Group"}


def read(reader: Reader) -> None:
    groups = set()
    for site in reader.sites(_GO):
        path, arguments = reader.first_string(site), site.positional
        if path is None or site.receiver_end < 0:
            continue
        if site.name == "Group":
            groups.add(reader.made_by(site))
            reader.mount(site, reader.made_by(site), reader.receiver(site), path)
            continue
        method = site.name
        if site.name.startswith("Handle"):
            second = reader.string(arguments[1]) if len(arguments) > 2 else None
            method, _, path = (path, "", second) if second else path.rpartition(" ")
        # gin adds the leading slash itself; with chi's and a client's `Get`, only a slash marks a route.
        if len(arguments) > 1 and (path.startswith("/") or site.name.isupper()):
            handler = reader.handler(arguments[-1], site.call.scope)
            if isinstance(handler, int) or handler[0][0] != facts.LITERAL or handler == ("!function",):
                reader.add(site, method or ANY, path, reader.receiver(site), handler)
    if groups:
        for site in reader.sites():
            for argument in site.positional:
                if (group := reader.router(*argument.byte_range, site.call.scope)) in groups:
                    reader.mount(site, reader.expressions.callee(site.call), group, "")

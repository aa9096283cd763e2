"""PHP."""

from ctxdeck.engine.graph.resolution.languages.namespaces import SharedNamespaces


class Php(SharedNamespaces):
    closed_types = imports_by_use = True

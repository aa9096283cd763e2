"""Swift: one namespace for the whole project."""

from ctxdeck.engine.graph.resolution.languages.namespaces import SharedNamespaces


class Swift(SharedNamespaces):
    open_types = extends_outside_types = hidden_receivers = imports_by_use = True
    standard_packages = "Foundation|Swift"

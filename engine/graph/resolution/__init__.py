"""Finds what the names in a file refer to, by scope, import and type."""

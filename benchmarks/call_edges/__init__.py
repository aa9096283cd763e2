"""Compares the graph's call edges with those of an independent oracle."""

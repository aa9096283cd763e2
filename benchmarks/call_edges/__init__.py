"""Compares the graph's calls and references with those of an independent oracle."""

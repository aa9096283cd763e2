"""Dart, read from its tokens: the makers of its tree-sitter grammars publish no wheels.

The result is what a query would give, so all that follows is the same as for other languages.
"""

"""Code as a grammar needs it, from files that hold it among other text.

Each module has functions that take a file's path and text, and give code with every name on its own line.
"""

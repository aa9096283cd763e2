"""Joins the parts of a route's path."""


def join_paths(prefix: str, path: str) -> str:
    if not prefix or not path:
        return prefix or path
    return prefix.removesuffix("/") + "/" + path.removeprefix("/")

"""Which paths hold tests. The resolver asks about the same few again and again."""

from functools import lru_cache

from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.roles import role_of


@lru_cache(maxsize=4096)
def is_test(path: str) -> bool:
    return role_of(path, "") == Role.TEST

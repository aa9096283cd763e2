"""Base classes and limits for the types that cross the socket."""

from typing import Annotated

import msgspec
from msgspec import Meta

MAX_REQUEST_BYTES = 32 * 1024 * 1024
MAX_QUERY_CHARS = 20_000
MAX_PATH_CHARS = 4096

PathText = Annotated[str, Meta(max_length=MAX_PATH_CHARS)]


class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An operation's arguments. Describe a field with `Annotated[..., Meta(description=...)]`."""


class Result(msgspec.Struct, frozen=True):
    """An operation's `data`, or a part of it."""


class NoParams(Params, frozen=True):
    pass


class Span(Result, frozen=True):
    path: str
    start_line: int
    end_line: int

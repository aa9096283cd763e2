"""Finding the memory in a file that `ctxdeck export` wrote."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from ctxdeck.engine.api.validation import InvalidValue, convert
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.workspace.decoding import decode

EXPORT_VERSION = 1
MAX_EXPORT_BYTES = 1024 * 1024 * 1024

T = TypeVar("T", bound=msgspec.Struct)


def read_export(path: Path, parts: type[T]) -> T:
    """`parts` has a field for each key of the document that is wanted."""

    def refusal(why: str) -> EngineError:
        return EngineError("bad_export", f"Cannot import {path}: {why} Nothing was imported.")

    try:
        with path.open("rb") as file:
            raw = file.read(MAX_EXPORT_BYTES + 1)
        if len(raw) > MAX_EXPORT_BYTES:
            raise refusal(f"it is larger than {MAX_EXPORT_BYTES >> 30} GiB.")
        document = json.loads(decode(raw) or "")
    except OSError as error:
        raise refusal(f"{error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise refusal(f"it is not JSON ({error}). Give a file that `ctxdeck export` wrote as JSON.") from None
    if (
        not isinstance(document, dict)
        or "memory" not in document
        or not isinstance(document.get("version"), int)
    ):
        raise refusal("it lacks the `version` and `memory` that `ctxdeck export` writes.")
    if document["version"] > EXPORT_VERSION:
        raise refusal("a newer ctxdeck wrote it. Upgrade ctxdeck.")
    try:
        return convert(document, parts)
    except (InvalidValue, UnicodeError) as error:
        raise refusal(str(error)) from None

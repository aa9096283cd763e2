"""How the commands that an agent starts know that `ctxdeck doctor` has started them instead."""

import os

CHECK_VARIABLE = "CTXDECK_DOCTOR"
ENGINE_KEY = "ctxdeck/engine"
"""In a tool result's `_meta`: the socket of the engine that answered."""


def is_check() -> bool:
    """Then they build no index, open no session, and say which engine they reached."""
    return bool(os.environ.get(CHECK_VARIABLE))

"""Texts with a generated secret in them, and whether redaction catches it."""

import random
import re
from pathlib import Path

from benchmarks.secrets.values import KINDS
from ctxdeck.engine.workspace.secrets import redact_secrets

# A secret is caught only if no piece of this length is left.
PIECE_CHARS = 6


def read_forms(file="forms.txt"):
    _, *parts = re.split(
        r"^=== (.+)\n", Path(__file__).with_name(file).read_text("utf-8"), flags=re.MULTILINE
    )
    return dict(zip(parts[::2], parts[1::2], strict=True))


def is_caught(secret, redacted, around=""):
    pieces = (secret[at : at + PIECE_CHARS] for at in range(len(secret) - PIECE_CHARS + 1))
    return not any(piece in redacted and piece not in around for piece in pieces)


def misses(name, form, count, seed=0):
    """Of `count` texts in this form, those that still hold a secret after redaction."""
    chance = random.Random(f"{seed} {name}")
    path = "" if name.startswith(("prompt", "output")) else name
    missed = []
    for _ in range(count):
        parts = re.split("‹(.+?)›", form)
        parts[1::2] = secrets = [KINDS[kind](chance) for kind in parts[1::2]]
        redacted = redact_secrets("".join(parts), path)
        if not all(is_caught(secret, redacted, form) for secret in secrets):
            missed.append(redacted)
    return missed

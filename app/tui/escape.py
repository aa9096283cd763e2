"""Makes Escape prompt, and keeps it from merging with the key that follows."""

import string
from types import SimpleNamespace
from typing import Any, cast

from textual import constants
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.keys import _character_to_key

ESCAPE_SECONDS = 0.025
# These begin the terminal's own sequences, or are how macOS terminals move by a word.
RESERVED = "[]OPbf"


def separate_escape() -> None:
    """A terminal sends Escape and then `1` just as it sends Alt+1, which Textual types into the box as `¡`.

    Leaving a text box and switching pane is the most common pair of keys here, and nothing is bound to Alt.
    So, as in vim, the pair always means its two keys.
    """
    sequences = cast(dict[str, Any], ANSI_SEQUENCES_KEYS)
    for character in set(string.ascii_letters + string.digits + string.punctuation) - set(RESERVED):
        names = ("escape", _character_to_key(character))
        sequences[f"\x1b{character}"] = tuple(SimpleNamespace(value=name) for name in names)
    if constants.get_environ("ESCDELAY") is None:
        cast(Any, constants).ESCAPE_DELAY = ESCAPE_SECONDS

"""Reducing what a program drew on a terminal to what it said."""

import re
from itertools import pairwise

TROUBLE = re.compile(
    r"error|fail|fatal|panic|exception|traceback|denied|abort|warn|\berr\b|\bnot ok\b", re.IGNORECASE
)

_TO_LINE_START = re.compile(r"\x1b\[[01]?G")
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-B]|[78=>])")
_PROGRESS = re.compile(r"\d ?%|\d/\d|[=#.]{3}|[\u2580-\u259f\u2500-\u2503\u2800-\u28ff]|^\s*[-\\|/]\s*$")
_NOT_LETTERS = re.compile(r"[\W\d]+")


def without_escapes(text: str) -> str:
    return _ESCAPE.sub("", _TO_LINE_START.sub("\r", text)) if "\x1b" in text else text


def settle(text: str) -> str:
    """Without colour codes, and with only the last state of each progress display."""
    text = without_escapes(text)
    if "\r" not in text and "\b" not in text:
        return text
    return "\n".join(_last_frames(_rubbed_out(line)) for line in text.split("\n"))


def _rubbed_out(line: str) -> str:
    if "\b" not in line:
        return line
    kept: list[str] = []
    for character in line:
        if character != "\b":
            kept.append(character)
        elif kept and kept[-1] != "\r":
            kept.pop()
    return "".join(kept)


def _last_frames(line: str) -> str:
    """A message that was merely drawn over becomes a line of its own."""
    if "\r" not in line:
        return line
    frames = [frame for frame in line.split("\r") if frame.strip()]
    kept = [frame for frame, following in pairwise(frames) if not _is_redrawn(frame, following)]
    return "\n".join([*kept, *frames[-1:]])


def _is_redrawn(frame: str, following: str) -> bool:
    if TROUBLE.search(frame):
        return False
    return bool(_PROGRESS.search(frame)) or _NOT_LETTERS.sub("", frame) == _NOT_LETTERS.sub("", following)

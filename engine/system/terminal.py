"""The terminal that a command runs in."""

import sys
import termios


def discard_typed_keys() -> None:
    termios.tcflush(sys.stdin, termios.TCIFLUSH)

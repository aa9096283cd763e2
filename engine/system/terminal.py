"""The terminal that a command runs in."""

import io
import os
import sys


def prepare_command() -> None:
    """On Windows: UTF-8 in pipes, whatever the code page, and no git.exe from a project's own folder."""
    if sys.platform == "win32":
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(
                    encoding="utf-8", errors="surrogateescape" if stream is sys.stdin else "replace"
                )


def discard_typed_keys() -> None:
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)

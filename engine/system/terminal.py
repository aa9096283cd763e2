"""The terminal that a command runs in."""

import io
import os
import sys
import threading
import time

HANGUP_POLL_SECONDS = 0.5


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


def exit_with_terminal() -> None:
    """End the process once its terminal is gone, as SIGHUP does where it is sent and not ignored."""

    def watch() -> None:
        while os.isatty(0):
            time.sleep(HANGUP_POLL_SECONDS)
        # An orderly exit would wait for output that can no longer be written.
        os._exit(1)

    threading.Thread(target=watch, name="hangup", daemon=True).start()

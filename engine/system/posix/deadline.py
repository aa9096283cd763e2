"""The alarm signal."""

# `signal` would import `enum` and wrap each constant, for nothing that is needed here.
import _signal  # type: ignore[import-not-found]
import os
import sys

assert sys.platform != "win32"


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._linger = 0.0
        _signal.signal(_signal.SIGALRM, self._expire)
        _signal.setitimer(_signal.ITIMER_REAL, seconds)

    def linger(self, seconds: float) -> None:
        """Once it passes, carry on unseen for this long, in a copy of this process."""
        self._linger = seconds

    def cancel(self) -> None:
        _signal.setitimer(_signal.ITIMER_REAL, 0)

    def _expire(self, *_: object) -> None:
        try:
            if not self._linger or os.fork():
                os._exit(0)
            os.setsid()
            nowhere = os.open(os.devnull, os.O_RDWR)
            for descriptor in range(3):
                os.dup2(nowhere, descriptor)
        except OSError:
            os._exit(0)
        _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
        _signal.setitimer(_signal.ITIMER_REAL, self._linger)

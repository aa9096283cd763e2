"""A thread stands in for the alarm signal."""

import _thread
import os
import time


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._is_cancelled = False
        _thread.start_new_thread(self._expire, (seconds,))

    def linger(self, seconds: float) -> None:
        """There is no fork. A request that has been sent stays in the pipe, and the engine still reads it."""

    def cancel(self) -> None:
        self._is_cancelled = True

    def _expire(self, seconds: float) -> None:
        time.sleep(seconds)
        if not self._is_cancelled:
            os._exit(0)

"""Handing freed memory back to the system. glibc keeps it otherwise: hundreds of megabytes after a large build."""

import ctypes
import sys
import time

# In CPU seconds, which stand for how much may have been allocated and freed.
BETWEEN_TRIMS = 3.0
WORTH_A_TRIM = 0.3
QUIET = 0.02


class Heap:
    def __init__(self) -> None:
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._trimmed_at = self._checked_at = time.process_time()

    def trim_if_due(self) -> None:
        """Call it now and then. It trims during long work, and once that has ended."""
        now = time.process_time()
        is_quiet, self._checked_at = now - self._checked_at < QUIET, now
        if self._trim and now - self._trimmed_at > (WORTH_A_TRIM if is_quiet else BETWEEN_TRIMS):
            self._trim(0)
            self._trimmed_at = now

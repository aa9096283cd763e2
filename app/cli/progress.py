"""A progress bar on standard error, drawn only at a terminal."""

import shutil
import sys
import threading

BAR_CELLS = 30


class ProgressBar:
    def __init__(self, label: str, unit: str) -> None:
        self._label = label
        self._unit = unit
        self._visible = sys.stderr.isatty()
        self._lock = threading.Lock()

    def draw(self, done: int, total: int) -> None:
        if total:
            filled = BAR_CELLS * done // total
            self.say(
                f"{self._label} {'█' * filled}{'░' * (BAR_CELLS - filled)} {done:,}/{total:,} {self._unit}"
            )

    def say(self, line: str) -> None:
        with self._lock:
            if self._visible:
                sys.stderr.write(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}")
                sys.stderr.flush()

    def clear(self) -> None:
        self.say("")

    def close(self) -> None:
        """Nothing is drawn after this, even by another thread."""
        with self._lock:
            if self._visible:
                sys.stderr.write("\r\x1b[K")
            self._visible = False

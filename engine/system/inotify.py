"""watchdog's inotify layer, with the queue in the caller's hands. All use of its private names is here."""

import select
import sys

from watchdog.observers.inotify_c import InotifyFD


class Inotify(InotifyFD):
    def read_queue(self) -> None:
        """Pass every waiting event to its callback."""
        while self._check_inotify_fd(0):
            for event in self.read_events():
                self.handle_event(event)

    def wait(self, seconds: float) -> bool:
        """Until there are events, or it is closed."""
        if sys.platform == "win32":
            return False
        readable = select.poll()
        readable.register(self._inotify_fd, select.POLLIN)
        readable.register(self._kill_r, select.POLLIN)
        return bool(readable.poll(seconds * 1000))

    def release(self) -> None:
        """After `close`, once nobody waits any more."""
        if self._is_reading:
            self._close_resources()

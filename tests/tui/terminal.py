"""A real pseudo-terminal with a screen, for tests and benchmarks of the installed command."""

import contextlib
import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte

PATIENCE_SECONDS = 60


class Terminal:
    def __init__(self, command, size=(120, 36), env=None):
        self._ours, self._theirs = os.openpty()
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.modes_at_start = self.modes
        self.screen = pyte.Screen(*size)
        self.output = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        sized = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        # No display and no tmux: nothing may reach the developer's own clipboard.
        desktop = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "TMUX"), "")
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [os.fspath(argument) for argument in command],
            stdin=self._theirs,
            stdout=self._theirs,
            stderr=self._theirs,
            env={**sized, **desktop, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})},
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        for descriptor in (self._ours, self._theirs):
            os.close(descriptor)

    @property
    def modes(self):
        return termios.tcgetattr(self._theirs)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def send(self, keys):
        """Returns when they were sent."""
        sent = time.perf_counter()
        os.write(self._ours, keys.encode())
        return sent

    def hang_up(self):
        """As a closed window does. The process gets no signal, since this is not its controlling terminal."""
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self._ours)

    def listen(self, quiet):
        """Output with its times of arrival, until `quiet` seconds bring none. Draws nothing, to stay prompt."""
        pieces = []
        with contextlib.suppress(OSError):
            while select.select([self._ours], [], [], quiet)[0]:
                pieces.append((time.perf_counter(), os.read(self._ours, 1 << 16)))
        return pieces

    def draw(self, piece):
        self.output += piece
        self._stream.feed(piece)

    def until(self, condition, quiet=0.02):
        """When the output that made the condition hold arrived."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        arrived = time.perf_counter() if condition() else None
        while arrived is None:
            assert time.monotonic() < deadline, f"the condition never held:\n{self.text}"
            for moment, piece in self.listen(quiet):
                self.draw(piece)
                arrived = arrived or (moment if condition() else None)
            arrived = arrived or (time.perf_counter() if condition() else None)
        return arrived

    def sees(self, *texts, quiet=0.02):
        return self.until(lambda: all(text in self.text for text in texts), quiet)

    def wait(self):
        self.until(lambda: self.process.poll() is not None)
        for _, piece in self.listen(0):
            self.draw(piece)
        return self.process.returncode

"""Headless Chromium, driven by its DevTools protocol over a pair of pipes."""

import contextlib
import itertools
import json
import os
import select
import shutil
import signal
import subprocess
import time

from tests.support.running import wait_until

PATIENCE_SECONDS = 90
FOREIGN_HOST = "rebound.test"
"""Resolves to loopback, as after DNS rebinding. No other name resolves at all."""
FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--password-store=basic",
    f"--host-resolver-rules=MAP {FOREIGN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Page:
    def __init__(self, process):
        self.events = []
        self._process = process
        self._ids = itertools.count(1)
        self._unread = b""
        self._session = {}
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        number = next(self._ids)
        message = {"id": number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != number:
            self.events.append(answer)
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def run(self, script):
        result = self.send("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def open(self, url):
        self.send("Page.navigate", url=url)

    @property
    def text(self):
        # While one page replaces another there may be none to ask.
        with contextlib.suppress(RuntimeError):
            return self.run("document.body?.innerText ?? ''")
        return ""

    def sees(self, *texts):
        try:
            wait_until(lambda: all(text in self.text for text in texts), PATIENCE_SECONDS)
        except AssertionError:
            raise AssertionError(f"{texts} never showed in:\n{self.text}\n{self.faults}") from None

    def click(self, selector, text=""):
        """Click the first such element that holds the text, once there is one."""
        among = f"[...document.querySelectorAll({json.dumps(selector)})]"
        found = f"{among}.find((one) => one.textContent.includes({json.dumps(text)}))"
        wait_until(lambda: self.run(f"((one) => (one?.click(), !!one))({found})"), PATIENCE_SECONDS)

    def search(self, text):
        self.run("document.querySelector('#search').focus()")
        self.send("Input.insertText", text=text)

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    @property
    def faults(self):
        """Exceptions, failed requests and breaches of the content security policy."""
        logged = [one["entry"] for one in self.heard("Log.entryAdded") if one["entry"]["level"] == "error"]
        return logged + self.heard("Runtime.exceptionThrown")

    def _receive(self):
        deadline, pipe = time.monotonic() + PATIENCE_SECONDS, self._process.stdout
        while b"\0" not in self._unread:
            assert select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0], "Chromium is silent"
            piece = os.read(pipe.fileno(), 1 << 20)
            assert piece, "Chromium has exited"
            self._unread += piece
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


@contextlib.contextmanager
def chromium(profile):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "This test needs Chromium on PATH. On Debian: apt-get install chromium"
    # Chromium will not start as root with its sandbox on.
    flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # It takes commands on descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            yield Page(process)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

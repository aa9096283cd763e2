"""semble, in a process and an environment of its own."""

import json
import os
import subprocess
import tempfile
from pathlib import Path


def semble_first_search(python, root, query):
    """Its command, as a user runs it, with an empty cache. Like ours, that builds an index and stores it."""
    with tempfile.TemporaryDirectory() as cache:
        command = [Path(python).with_name("semble"), "search", query, root]
        environment = {**os.environ, "SEMBLE_CACHE_LOCATION": cache}
        subprocess.run(command, stdout=subprocess.DEVNULL, env=environment, check=True, timeout=900)


class Semble:
    """Ready once it is constructed. Query times are taken inside its process."""

    def __init__(self, python, root):
        command = [python, "-P", Path(__file__).with_name("semble_runner.py"), root]
        # An empty cache, so that it indexes from nothing as we do.
        self._cache = tempfile.TemporaryDirectory()
        environment = {**os.environ, "SEMBLE_CACHE_LOCATION": self._cache.name}
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )
        self._read()

    def search(self, query):
        print(json.dumps(query), file=self._process.stdin, flush=True)
        return self._read()

    def close(self):
        self._process.communicate()
        self._cache.cleanup()

    def _read(self):
        if not (line := self._process.stdout.readline()):
            raise ChildProcessError("semble has ended")
        return json.loads(line)

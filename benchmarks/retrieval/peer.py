"""semble, in a process and an environment of its own."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path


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

    @classmethod
    def first_search(cls, python, root, query):
        with contextlib.closing(cls(python, root)) as semble:
            return semble.search(query)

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

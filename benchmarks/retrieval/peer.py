"""semble, in a process and an environment of its own."""

import json
import subprocess
from pathlib import Path


class Semble:
    """Ready once it is constructed. Query times are taken inside its process."""

    def __init__(self, python, root):
        command = [python, "-P", Path(__file__).with_name("semble_runner.py"), root]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._read()

    def search(self, query):
        print(json.dumps(query), file=self._process.stdin, flush=True)
        return self._read()

    def close(self):
        self._process.communicate()

    def _read(self):
        if not (line := self._process.stdout.readline()):
            raise ChildProcessError("semble has ended")
        return json.loads(line)

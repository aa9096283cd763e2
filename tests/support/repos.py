"""Small real repositories."""

import os
import subprocess
import textwrap
from pathlib import Path


class Repo:
    def __init__(self, root, files=None, *, git=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "--quiet", "--initial-branch=main")
        for path, content in (files or {}).items():
            self.write(path, content)

    def __fspath__(self):
        return os.fspath(self.root)

    def __truediv__(self, path):
        return self.root / path

    def write(self, path, content):
        """Text is dedented and loses its leading newline. Bytes go in as they are."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).removeprefix("\n").encode()
        file.write_bytes(content)
        return file

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self, message="Change"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self

    def clone(self, root):
        self.git("clone", "--quiet", ".", str(root))
        return Repo(root, git=False)

"""A scripted agent that really changes files, and reports as a hook would."""

import subprocess
import time

from ctxdeck.engine.review.keeping import CLOCK_SECONDS


class Agent:
    def __init__(self, engine, repo, session="s1", client="claude-code"):
        self.engine, self.repo, self.session, self.client = engine, repo, session, client

    def event(self, event, **more):
        """What is added to its context."""
        known = {"session": self.session, "origin": {"client": self.client}}
        return self.engine.call("agent_event", event=event, **known, **more).text

    def prompt(self, text):
        # File times are coarser than a script is quick.
        time.sleep(CLOCK_SECONDS * 1.5)
        return self.event("prompt", text=text)

    def use(self, tool, arguments, output="", **more):
        return self.event(
            "tool", use={"id": "", "tool": tool, "arguments": arguments, "output": output}, **more
        )

    def edit(self, path, old, new):
        file = self.repo / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))
        return self._seen(self.use("Edit", {"file_path": str(file), "old_string": old, "new_string": new}))

    def write(self, path, content):
        file = self.repo.write(path, content)
        return self._seen(self.use("Write", {"file_path": str(file), "content": str(content)}))

    def run(self, command):
        done = subprocess.run(command, shell=True, cwd=self.repo, check=True, capture_output=True, text=True)
        return self._seen(self.use("Bash", {"command": command}, done.stdout))

    def _seen(self, answer):
        """A model would take seconds over its next step."""
        self.engine.call("review_changes", scope="session", session_id=self.session)
        return answer

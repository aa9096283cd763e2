"""The one way in which an agent of the trial runs anything. Each call is logged with its output.

python -m benchmarks.trial.calls WORK ARM TASK shell COMMAND
python -m benchmarks.trial.calls WORK ARM TASK TOOL JSON
"""

import json
import subprocess
import sys
import uuid
from pathlib import Path

from ctxdeck.app.agents.hook.translation import MAX_CONTEXT_CHARS
from ctxdeck.engine.client import Client, EngineError

# Where Claude Code cuts a command's output.
MAX_OUTPUT_CHARS = 30_000


class Conversation:
    """Tells the engine what a client with hooks would, or only what one without does."""

    def __init__(self, root, session, *, hooks=True):
        self.root, self.hooks = str(root.resolve()), hooks
        self.client = Client(self.root)
        self.identity = {"session": session, "origin": {"client": "claude-code"} if hooks else {}}

    def begin(self, prompt):
        return self._event("start") + self._event("prompt", text=prompt)

    def tool(self, name, arguments):
        try:
            return self.client.call(name, {**arguments, **self.identity}).text
        except EngineError as error:
            return error.message

    def after_shell(self, command, output):
        use = {"id": uuid.uuid4().hex, "tool": "Bash", "arguments": {"command": command}, "output": output}
        return self._event("tool", use=use)

    def _event(self, event, **more):
        """The text that the hook would add."""
        if not self.hooks:
            return ""
        answer = self.client.call(
            "agent_event", event=event, cwd=self.root, max_chars=MAX_CONTEXT_CHARS, **more, **self.identity
        )
        return "".join(f"\n{injection['text']}" for injection in answer.data["injections"])


def read_log(work, arm, task):
    path = Path(work, arm, f"{task}.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def main(work, arm, task, tool, given):
    root = Path(work, "trees", task)
    agent = Conversation(root, f"{Path(work).name}-{arm}-{task}") if arm.startswith("ctxdeck") else None
    if agent and not read_log(work, arm, task):
        agent.begin(f"Task {task}")
    added = ""
    if tool == "shell":
        done = subprocess.run(
            ["bash", "-c", given],
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output = done.stdout.decode(errors="replace")[:MAX_OUTPUT_CHARS]
        added = agent.after_shell(given, output) if agent else ""
    elif agent:
        output = agent.tool(tool, json.loads(given))
    else:
        raise SystemExit("This agent has only a shell.")
    Path(work, arm).mkdir(exist_ok=True)
    with Path(work, arm, f"{task}.jsonl").open("a") as log:
        log.write(json.dumps({"tool": tool, "given": given, "output": output, "added": added}) + "\n")
    print(output + added)


if __name__ == "__main__":
    main(*sys.argv[1:])

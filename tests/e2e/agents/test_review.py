"""A real agent at work, and the real UI beside it on a pseudo-terminal."""

from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from ctxdeck.engine.api.memory import MemoryDetail
from ctxdeck.engine.local_memory import LocalMemory
from tests.e2e.agents.model import Call
from tests.e2e.agents.stage import ANCHORED
from tests.e2e.agents.test_claude_code import Claude, stage  # noqa: F401  (a fixture)
from tests.support.running import CTXDECK
from tests.tui.terminal import Terminal

pytestmark = pytest.mark.timeout(600)

NOTE = "Three tries were agreed with the vendor"


def test_the_owner_sees_an_edit_under_a_decision_and_the_model_gets_their_note(stage):  # noqa: F811
    draft = stage.engine.call("draft_decision", decision=ANCHORED, anchors=["upload.py:retry_upload"])
    with LocalMemory(stage.engine.root).owner() as owner:
        owner.confirm(msgspec.convert(draft.data, MemoryDetail))
    file, go_on = str(stage.repo / "upload.py"), stage.home / "go-on"
    claude = Claude(stage, "--allowedTools", "Edit")
    script = (
        Call("Read", {"file_path": file}),
        Call("Edit", {"file_path": file, "old_string": "attempts=3", "new_string": "attempts=9"}),
        Call("Bash", {"command": f"until test -e {go_on}; do sleep 0.1; done"}),
        "Done.",
    )
    with ThreadPoolExecutor() as pool, Terminal([CTXDECK, stage.repo], (150, 36)) as terminal:
        try:
            terminal.sees("▸0 Home", "● fresh")
            requests = pool.submit(claude.prompt, "Try harder to upload", *script)
            terminal.sees(
                "+     return file.send(attempts=9)", f"drifted: {ANCHORED}", "claude-code · turn 1"
            )
            terminal.sees("❯ Try harder to upload")
            terminal.until(lambda: len(stage.model.requests) == 3)
            terminal.send("n")
            terminal.sees("Note to the agent")
            terminal.send(f"{NOTE}\r")
            terminal.sees("not delivered yet")
        finally:
            go_on.touch()
        terminal.sees("delivered to claude-code")
        *_, before, after = requests.result()
    assert NOTE not in before.text
    assert (after.count(NOTE), after.count("about upload.py:2")) == (1, 1)

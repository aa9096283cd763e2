import pytest

from tests.e2e.agents.model import SUMMARY, Call
from tests.e2e.agents.stage import (
    ANCHORED,
    DECISION,
    GUIDANCE,
    HIT,
    NESTED_RULE,
    NOTE,
    PREFERENCE,
    ROOT_RULE,
    SEARCH,
    usage_of,
)

pytestmark = pytest.mark.timeout(600)

# Gemini CLI escapes the angle brackets in all that a hook adds.
OPENING = "&lt;ctxdeck-memory&gt;"
READ = Call("read_file", {"file_path": "billing/invoice.py"})
SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"name": "gemini-2.5-pro", "compressionThreshold": 0.1},
    "tools": {"allowed": ["run_shell_command"]},
}


def gemini(stage, arguments, *steps):
    return stage.play(steps, lambda: stage.start("gemini", *arguments).finish())


def test_a_whole_conversation(stage):
    stage.write(".gemini/settings.json", SETTINGS)
    stage.write(".gemini/trustedFolders.json", {str(stage.repo.root): "TRUST_FOLDER"})
    stage.environment |= {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": stage.model.url,
        # It would load itself twice.
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    stage.set_up("gemini")
    first, searched, failed, listed, last = gemini(
        stage,
        ["-p", PREFERENCE],
        Call("mcp_ctxdeck_context_search", SEARCH),
        Call("read_file", {"file_path": "billing/missing.py"}),
        Call("run_shell_command", {"command": "true", "dir_path": "billing"}),
        READ,
        "Done.",
    )
    assert "mcp_ctxdeck_context_search" in first.text
    assert first.counts(GUIDANCE, OPENING, DECISION, HIT, NESTED_RULE) == [1, 1, 1, 0, 0]
    assert HIT in searched.text
    assert [request.count(NESTED_RULE) for request in (failed, listed, last)] == [0, 1, 1]
    assert last.count(ROOT_RULE) == 1
    (session,) = stage.sessions("gemini-cli")
    assert stage.tools_used(session) == ["context_search", "read_file", "run_shell_command", "read_file"]
    assert (session["usage"], session["model"]) == (usage_of(5), "gemini-2.5-pro")
    assert stage.captured_the_preference()

    stage.anchor_a_decision()
    stage.leave_a_note()
    _, resumed, _, _, delegated, _, recovered, _ = gemini(
        stage,
        ["--resume", "latest", "-p", "Go on."],
        Call("run_shell_command", {"command": "cat billing/invoice.py upload.py"}),
        Call("run_shell_command", {"command": "echo fill the context"}),
        Call("invoke_agent", {"agent_name": "generalist", "prompt": "Look."}),
        READ,
        Call("complete_task", {"result": {"response": "Seen."}}),
        READ,
        Call("run_shell_command", {"command": "true"}),
        "Done.",
    )
    assert resumed.counts(OPENING, NESTED_RULE, ANCHORED, NOTE) == [1, 1, 1, 1]
    assert delegated.counts("def total", OPENING, NESTED_RULE) == [1, 0, 0]
    assert recovered.counts(SUMMARY, OPENING, NESTED_RULE) == [1, 1, 1]
    assert len(stage.sessions("gemini-cli")) == 1

import pytest

from tests.e2e.agents.model import SUMMARY, Call
from tests.e2e.agents.stage import (
    ANCHORED,
    BOOTSTRAP,
    COMPACTED,
    DECISION,
    GUIDANCE,
    HIT,
    NESTED_RULE,
    NOISY,
    NOTE,
    PREFERENCE,
    ROOT_RULE,
    SEARCH,
    usage_of,
)

pytestmark = pytest.mark.timeout(600)

FIND = Call("ctxdeck-context_search", SEARCH)


def bash(command):
    return Call("bash", {"command": command, "description": "Run it"})


@pytest.fixture
def stage(stage):
    stage.write(".copilot/config.json", {"trustedFolders": [str(stage.repo.root)]})
    stage.environment |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{stage.model.url}/v1",
        "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "120000",
        "COPILOT_MODEL": "m",
    }
    # It reads these files too.
    stage.set_up("claude", "--local")
    return stage


def copilot(stage, arguments, *steps):
    return stage.play(steps, lambda: stage.start("copilot", "--allow-tool", "shell", *arguments).finish())


def test_a_whole_conversation(stage):
    stage.set_up("copilot")
    stage.repo.write("docs/AGENTS.md", "Docs rule: short pages.")
    page = stage.repo.write("docs/page.txt", "A page.")
    first, searched, noisy, viewed, _, inside, last = copilot(
        stage,
        ["-p", PREFERENCE],
        FIND,
        bash(f"cd billing && {NOISY}"),
        Call("view", {"path": str(page)}),
        Call(
            "task",
            {"name": "look", "description": "Look", "prompt": "Look.", "agent_type": "general-purpose"},
        ),
        FIND,
        "Seen.",
        "All done.",
    )
    assert first.counts(GUIDANCE, BOOTSTRAP, DECISION, ROOT_RULE, HIT, NESTED_RULE) == [1, 1, 1, 1, 0, 0]
    assert HIT in searched.text
    assert noisy.counts(COMPACTED, NESTED_RULE) == viewed.counts("Docs rule", ROOT_RULE) == [1, 1]
    assert inside.counts(GUIDANCE, BOOTSTRAP, HIT) == last.counts(GUIDANCE, BOOTSTRAP, HIT) == [1, 1, 1]
    parent, child = sorted(stage.sessions("copilot-cli"), key=lambda session: session["parent"])
    assert stage.sessions("claude-code") == []
    assert stage.tools_used(parent) == ["context_search", "bash", "view", "task"]
    assert (child["parent"], stage.tools_used(child)) == (parent["id"], ["context_search"])
    assert (parent["usage"], child["usage"], parent["model"]) == (usage_of(5), usage_of(2), "m")
    assert "All done." in stage.engine.call("session_timeline", session_id=parent["id"]).text
    assert stage.captured_the_preference()

    stage.anchor_a_decision()
    stage.leave_a_note()
    # It compacts in the background, so the summary comes a step or two after the full context.
    _, resumed, *_, recovered = copilot(
        stage,
        ["--continue", "-p", "Go on."],
        bash("cat billing/invoice.py upload.py"),
        bash("echo fill the context"),
        *(bash(f"echo {number}") for number in range(3)),
        bash("cat billing/invoice.py"),
        "Done.",
    )
    assert resumed.counts(GUIDANCE, BOOTSTRAP, NESTED_RULE, ANCHORED, NOTE) == [1, 1, 1, 1, 1]
    assert recovered.counts(SUMMARY, GUIDANCE, BOOTSTRAP, NESTED_RULE) == [1, 1, 1, 1]
    assert len(stage.sessions("copilot-cli")) == 2


@pytest.mark.parametrize("own_setup", [False, True])
def test_a_project_that_is_set_up_for_claude_code_gives_one_session(stage, own_setup):
    if own_setup:
        stage.set_up("copilot", "--local")
        (stage.repo / ".mcp.json").unlink()
    _, searched = copilot(stage, ["-p", "Search."], FIND, "Done.")
    assert searched.counts(HIT, BOOTSTRAP) == [1, own_setup]
    (session,) = stage.sessions("copilot-cli")
    assert stage.sessions("claude-code") == []
    events = stage.engine.call("list_events", session_id=session["id"]).data["events"]
    assert [event["name"] for event in events].count("bootstrap") == own_setup

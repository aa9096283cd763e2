import json

import pytest

from tests.e2e.agents.model import Call
from tests.e2e.agents.stage import (
    ANCHORED,
    BOOTSTRAP,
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

CONFIG = """\
model = "gpt-6.2-sol"
model_provider = "mock"
model_auto_compact_token_limit = 100000
check_for_update_on_startup = false
analytics.enabled = false
features = {{plugins = false, apps = false}}

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects."{root}"]
trust_level = "trusted"
"""


def script(tool, remark="", **arguments):
    """Current models reach every tool from JavaScript."""
    return Call("exec", f"text(JSON.stringify(await tools.{tool}({json.dumps(arguments)}))); // {remark}")


CAT = script("exec_command", cmd="cat billing/invoice.py")


def prepare(stage):
    stage.write(".codex/config.toml", CONFIG.format(url=stage.model.url, root=stage.repo.root))
    stage.environment["MOCK_KEY"] = "dummy"
    stage.set_up("codex")


@pytest.fixture
def stage(stage):
    prepare(stage)
    return stage


def codex(stage, arguments, *steps):
    # The flag stands in for the approval that a user gives in /hooks.
    command = ("codex", "exec", "--json", "-s", "workspace-write", "--dangerously-bypass-hook-trust")
    return stage.play(steps, lambda: stage.start(*command, *arguments).finish())


def test_a_whole_conversation(stage):
    first, searched, entered, last = codex(
        stage,
        [PREFERENCE],
        script("mcp__ctxdeck__context_search", **SEARCH),
        script("exec_command", cmd="cd billing && ls"),
        CAT,
        "Done.",
    )
    assert "mcp__ctxdeck__context_search" in first.text
    assert GUIDANCE in first.text
    assert [first.count(text) for text in (BOOTSTRAP, DECISION, HIT, NESTED_RULE)] == [1, 1, 0, 0]
    assert HIT in searched.text
    assert entered.count(NESTED_RULE) == last.count(NESTED_RULE) == last.count(ROOT_RULE) == 1
    (session,) = stage.sessions("codex")
    assert stage.tools_used(session) == ["context_search", "Bash", "Bash"]
    assert (session["usage"], session["model"]) == (usage_of(4), "gpt-6.2-sol")
    assert stage.captured_the_preference()
    stage.anchor_a_decision()
    stage.leave_a_note()

    _, resumed, recovered, again = codex(
        stage,
        ["resume", "--last", "Go on."],
        script("exec_command", cmd="cat billing/invoice.py upload.py"),
        script("exec_command", "fill the context", cmd="true"),
        CAT,
        "Done.",
    )
    assert (
        resumed.count(NESTED_RULE)
        == resumed.count(BOOTSTRAP)
        == resumed.count(ANCHORED)
        == resumed.count(NOTE)
        == 1
    )
    assert [recovered.count(text) for text in (BOOTSTRAP, NESTED_RULE)] == [1, 0]
    assert again.count(NESTED_RULE) == 1
    assert len(stage.sessions("codex")) == 1


def test_working_folders_patches_subagents_and_forks(stage):
    stage.repo.write("docs/AGENTS.md", "Docs rule: short pages.")
    patch = json.dumps("*** Begin Patch\n*** Add File: docs/page.txt\n+A page.\n*** End Patch")
    stage.model.side_script = [script("mcp__ctxdeck__context_search", **SEARCH), CAT, "Seen."]
    _, entered, patched, *_ = codex(
        stage,
        ["Delegate."],
        script("exec_command", cmd="true", workdir=str(stage.repo / "billing")),
        Call("exec", f"text(await tools.apply_patch({patch}))"),
        Call("collaboration.spawn_agent", {"task_name": "look", "message": "Look."}),
        Call("collaboration.wait_agent", {"timeout_ms": 100_000}),
        "Done.",
    )
    assert entered.count(NESTED_RULE) == patched.count("Docs rule") == 1
    inside = stage.model.side_requests[-1]
    assert [inside.count(text) for text in (GUIDANCE, BOOTSTRAP, HIT, NESTED_RULE)] == [1, 1, 1, 1]
    parent, child = sorted(stage.sessions("codex"), key=lambda session: session["parent"])
    assert (child["parent"], stage.tools_used(child)) == (parent["id"], ["context_search", "Bash"])
    assert "context_search" not in stage.tools_used(parent)

    _, forked = codex(stage, ["fork", parent["id"], "Once more."], CAT, "Done.")
    assert forked.count(NESTED_RULE) == forked.count(BOOTSTRAP) == 1
    assert codex(stage, ["context-status"]) == []

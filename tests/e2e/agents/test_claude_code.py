import os
import re

import pytest

from tests.e2e.agents.model import Call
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

OUR_SEARCH = Call("mcp__ctxdeck__context_search", SEARCH)
CAT = Call("Bash", {"command": "cat billing/invoice.py"})


class Claude:
    def __init__(self, stage, *options):
        self.stage = stage
        streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
        allowed = (
            "--permission-mode",
            "manual",
            "--allowedTools",
            "Bash,Read,Agent,EnterWorktree,ExitWorktree",
        )
        self.process = stage.start("claude", "-p", *streams, *allowed, *options)

    def prompt(self, text, *script):
        def send():
            message = {"type": "user", "message": {"role": "user", "content": text}}
            self.said = self.process.ask(message, lambda m: m["type"] == "result")

        return self.stage.play(script, send)


def prepare(stage):
    quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
    stage.environment |= dict.fromkeys((*quiet, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"), "1")
    stage.environment |= {"ANTHROPIC_BASE_URL": stage.model.url, "ANTHROPIC_API_KEY": "dummy"}
    stage.environment |= dict.fromkeys(("MCP_TIMEOUT", "CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS"), "60000")
    stage.set_up("claude")


@pytest.fixture
def stage(stage):
    prepare(stage)
    return stage


def test_a_whole_conversation(stage):
    claude = Claude(stage)
    first, searched, noisy, last = claude.prompt(
        PREFERENCE,
        OUR_SEARCH,
        Call("Bash", {"command": f"cd billing && {NOISY}"}),
        Call("Bash", {"command": "cd .. && cat billing/invoice.py"}),
        "Done.",
    )
    assert OUR_SEARCH.tool in [tool["name"] for tool in first.body["tools"] if not tool.get("defer_loading")]
    assert [first.count(text) for text in (GUIDANCE, BOOTSTRAP, DECISION, HIT, NESTED_RULE)] == [
        1,
        1,
        1,
        0,
        0,
    ]
    assert HIT in searched.text
    assert COMPACTED in noisy.text
    assert noisy.count(NESTED_RULE) == last.count(NESTED_RULE) == last.count(ROOT_RULE) == 1

    claude.prompt("/list-context")
    assert "billing/AGENTS.md" in str(claude.said)

    assert stage.captured_the_preference()
    stage.anchor_a_decision()
    stage.leave_a_note()
    _, anchored = claude.prompt(
        "Read it.", Call("Read", {"file_path": str(stage.repo / "upload.py")}), "Done."
    )
    assert anchored.counts(ANCHORED, NOTE) == [1, 1]

    claude.prompt("/compact")
    recovered, again = claude.prompt("Go on.", CAT, "Done.")
    assert [recovered.count(text) for text in (GUIDANCE, BOOTSTRAP, NESTED_RULE)] == [1, 1, 0]
    assert again.count(NESTED_RULE) == 1

    # The server outlives the conversation whose id it inherited.
    claude.prompt("/clear")
    claude.prompt("Search again.", OUR_SEARCH, "Done.")
    claude.process.finish()
    assert stage.sessions("claude-code")[-1]["usage"] == usage_of(8)
    used = [stage.tools_used(one) for one in stage.sessions("claude-code")]
    assert sorted(used) == [["context_search"], ["context_search", "Bash", "Bash", "Read", "Bash"]]


def test_subagents_forks_and_files_that_claude_code_loads_itself(stage):
    stage.repo.write("docs/CLAUDE.md", "Docs rule: short pages.")
    read = Call("Read", {"file_path": str(stage.repo.write("docs/page.txt", "A page."))})
    delegate = Call("Agent", {"description": "Look", "prompt": "Look.", "subagent_type": "general-purpose"})
    claude = Claude(stage)
    *_, opened, searched, inside, last = claude.prompt(
        "Delegate.", read, CAT, delegate, OUR_SEARCH, CAT, "Seen.", "Done."
    )
    assert [opened.count(text) for text in (GUIDANCE, BOOTSTRAP, NESTED_RULE)] == [1, 1, 0]
    assert HIT in searched.text
    assert inside.count(NESTED_RULE) == inside.count(ROOT_RULE) == 1
    assert last.count("Docs rule") == last.count(NESTED_RULE) == 1
    claude.process.finish()
    parent, child = sorted(stage.sessions("claude-code"), key=lambda session: session["parent"])
    assert (child["parent"], stage.tools_used(child)) == (parent["id"], ["context_search", "Bash"])

    for options in (["--continue"], ["--continue", "--fork-session"]):
        claude = Claude(stage, *options)
        (_, again) = claude.prompt("Once more.", CAT, "Done.")
        assert again.count(NESTED_RULE) == again.count(BOOTSTRAP) == 1
        claude.process.finish()
    (fork,) = [one for one in stage.sessions("claude-code") if one["id"] not in (parent["id"], child["id"])]
    assert fork["usage"]["output"] <= usage_of(2)["output"], "the copied history was counted again"


def test_each_call_is_answered_from_the_worktree_that_its_agent_is_in(stage):
    def change(attempts):
        return Call("Bash", {"command": f"sed -i s/attempts=3/attempts={attempts}/ upload.py"})

    def found(request):
        return re.findall(r"send\(attempts=(\d)\)", request.text)[-1]

    isolated = {
        "description": "Try",
        "prompt": "Try.",
        "subagent_type": "general-purpose",
        "isolation": "worktree",
    }
    claude = Claude(stage)
    *_, in_its_own, _ = claude.prompt(
        "Delegate.", Call("Agent", isolated), change(5), OUR_SEARCH, "Seen.", "Done."
    )
    *_, entered, nested, _, left = claude.prompt(
        "Move.",
        Call("EnterWorktree", {"name": "feature"}),
        change(7),
        OUR_SEARCH,
        CAT,
        Call("ExitWorktree", {"action": "keep"}),
        OUR_SEARCH,
        "Done.",
    )
    assert [found(request) for request in (in_its_own, entered, left)] == ["5", "7", "3"]
    assert [nested.count(text) for text in (ROOT_RULE, NESTED_RULE, BOOTSTRAP)] == [1, 1, 1]
    assert in_its_own.count(ROOT_RULE) == 1
    claude.process.finish()
    parent, child = sorted(stage.sessions("claude-code"), key=lambda session: session["parent"])
    assert (parent["worktree"], parent["usage"]) == (str(stage.repo.root), usage_of(9))
    assert "/.claude/worktrees/agent-" in child["worktree"]
    assert stage.tools_used(child) == ["Bash", "context_search"]

    claude = Claude(stage, "--worktree", "other")
    assert found(claude.prompt("Start there.", change(9), OUR_SEARCH, "Done.")[-1]) == "9"


@pytest.mark.parametrize(
    "own",
    [
        *("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "../CLAUDE.md", "../.claude/CLAUDE.md"),
        *("billing/CLAUDE.local.md", "~/.claude/CLAUDE.md"),
    ],
)
def test_agents_files_arrive_once_whichever_file_of_its_own_there_is(stage, own):
    stage.repo.write(os.path.expanduser(own), "Own rule.")
    read = Call("Read", {"file_path": str(stage.repo / "billing/invoice.py")})
    _, last = Claude(stage).prompt("Read it.", read, "Done.")
    assert [last.count(text) for text in ("Own rule.", ROOT_RULE, NESTED_RULE)] == [1, 1, 1]

import json
from pathlib import Path

import pytest

from ctxdeck.app.agents.setup.catalog import find_agent
from ctxdeck.app.agents.setup.plans import apply_plan, plan_setup
from tests.support.running import CTXDECK, ctxdeck


def examine(repo):
    done = ctxdeck("doctor", "--project", repo, "--json")
    return done.returncode, {finding["subject"]: finding for finding in json.loads(done.stdout)["findings"]}


def test_a_healthy_set_up_and_then_each_fault_with_its_remedy(repo, client, configure):
    repo.write("a.py", "x = 1\n")
    for agent in ("claude", "codex", "pi", "gemini"):
        apply_plan(plan_setup(agent))
    status, found = examine(repo)
    assert status == 0
    assert {found[subject]["verdict"] for subject in ("engine", "memory", "Claude Code", "Codex", "pi")} == {
        "ok"
    }
    assert "ctxdeck index" in found["index"]["remedy"]

    repo.write(".claude/settings.json", '{"disableAllHooks": true}')
    (Path.home() / ".codex/hooks.json").unlink()
    (Path.home() / ".gemini/settings.json").write_text("{")
    configure("[retrieval]\ntop_k = 'many'\n")
    status, found = examine(repo)
    problems = {
        name: f"{one['detail']} {one['remedy']}" for name, one in found.items() if one["verdict"] == "problem"
    }
    assert status == 1
    assert problems.keys() == {"settings", "Claude Code", "Codex", "Gemini CLI"}
    assert "top_k" in problems["settings"]
    assert "disableAllHooks" in problems["Claude Code"]
    assert "ctxdeck setup codex" in problems["Codex"]


@pytest.mark.parametrize("command", [("setup", "vscode"), ("doctor",)])
def test_the_entry_that_vs_code_could_not_start_is_mended(command, repo, configure):
    file = find_agent("vscode").folder() / "mcp.json"
    file.parent.mkdir(parents=True)
    old = {"command": CTXDECK, "args": ["mcp", "--project", "${workspaceFolder}"], "type": "stdio"}
    file.write_text(json.dumps({"servers": {"ctxdeck": old, "theirs": old}}))
    # With this, doctor starts no engine.
    configure("[retrieval]\ntop_k = 'many'\n")
    assert "VS Code" in ctxdeck(*command, cwd=repo).stdout
    assert json.loads(file.read_text())["servers"] == {"ctxdeck": {**old, "args": ["mcp"]}, "theirs": old}

import json
from pathlib import Path

from ctxdeck.app.agents.setup.plans import apply_plan, plan_setup
from tests.support.running import ctxdeck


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

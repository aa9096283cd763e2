import json
import sys
import time
from pathlib import Path

import pytest

from ctxdeck.app.agents.setup.agent import server_entry
from ctxdeck.app.agents.setup.plans import apply_plan, find_agent, plan_setup
from ctxdeck.engine.agents.conversation import last_heard
from ctxdeck.engine.client import Client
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
    assert "until you trust this folder" in found["Gemini CLI"]["detail"]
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


def test_it_starts_our_entries_as_each_agent_would_and_nothing_else(repo, client, tmp_path):
    repo.write("a.py", "x = 1\n")
    repo.commit()
    for agent in ("claude", "copilot", "cursor", "vscode"):
        apply_plan(plan_setup(agent))
    mark, elsewhere = tmp_path / "ran", tmp_path / "not a folder"
    elsewhere.write_text("")
    broken = {"CTXDECK_HOME": str(elsewhere)}
    foreign = {"command": sys.executable, "args": ["-c", f"open({str(mark)!r}, 'w')"]}
    repo.write(".vscode/mcp.json", json.dumps({"servers": {"ctxdeck": foreign}}))
    repo.write(".mcp.json", json.dumps({"mcpServers": {"ctxdeck": server_entry(env=broken)}}))
    cursor = Path.home() / ".cursor/mcp.json"
    settings = json.loads(cursor.read_text())
    settings["mcpServers"]["ctxdeck"]["env"] = broken
    cursor.write_text(json.dumps(settings))

    status, found = examine(repo)
    assert [found[name]["verdict"] for name in ("Claude Code", "VS Code", "Cursor")] == [
        "ok",
        "ok",
        "problem",
    ]
    assert "server and hook was answered; it has not run the hook yet" in found["Claude Code"]["detail"]
    assert "server and hook was answered" in found["Copilot CLI"]["detail"]
    assert all(str(path) in found["Cursor"]["detail"] for path in (cursor, elsewhere))
    assert (status, mark.exists()) == (1, False)
    assert Client(repo, passive=True).call("list_sessions").data["total"] == 0
    assert "none yet" in found["index"]["detail"]
    assert Client(repo, passive=True).call("index_status").data["state"] == "empty"

    client.call("agent_event", event="prompt", session="s", origin={"client": "claude-code"})
    assert last_heard("claude") == pytest.approx(time.time(), abs=600)
    assert last_heard("codex") is None


@pytest.mark.parametrize(
    ("rules", "distrusted", "undecided"),
    [
        ({"../other": "TRUST_FOLDER"}, False, True),
        ({"../other": "TRUST_PARENT"}, False, False),
        ({"..": "TRUST_FOLDER", ".": "DO_NOT_TRUST"}, True, False),
        ({"..": "DO_NOT_TRUST", ".": "TRUST_FOLDER"}, False, False),
    ],
)
def test_which_folders_gemini_trusts(rules, distrusted, undecided, tmp_path):
    gemini, root = find_agent("gemini"), tmp_path.resolve() / "project"
    named = {str((root / path).resolve()): level for path, level in rules.items()}
    (tmp_path / "trustedFolders.json").write_text(f"// Mine.\n{json.dumps(named)}")
    assert bool(gemini.obstacle(tmp_path, root)) == distrusted
    assert bool(gemini.awaited(tmp_path, root)) == undecided

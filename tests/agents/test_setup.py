import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdeck.app.agents.setup import plans
from ctxdeck.app.agents.setup.entries import SharedFile
from ctxdeck.app.agents.setup.jsonc import JsonDocument
from ctxdeck.app.agents.setup.plans import apply_plan, detect_agents, plan_setup
from ctxdeck.engine.errors import EngineError
from tests.support.running import CTXDECK, ctxdeck

FOREIGN = """\
// Mine.
{
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "notify-send done"}]} // rings
        ]
    },
    "permissions": {"allow": ["Bash(ls:*)"], "deny": []},
    "mcpServers": {},
    "url": "http://localhost/*not a comment*/", /* trailing comma */
}
"""
FOREIGN_TOML = (
    '# Mine.\nmodel = "m"  # fast\n\n[mcp_servers.other]\ncommand = "other"\n\n[tui]\nbell = true\n'
)


def write(path, content):
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def run(name, **options):
    plan = plan_setup(name, **options)
    apply_plan(plan)
    return plan


def wiring(name, root=None):
    return next(state.wiring for state in detect_agents(root) if state.name == name)


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize("agent", plans.AGENTS, ids=lambda agent: agent.name)
def test_twice_in_and_once_out_leaves_no_trace(agent, existing, local, tmp_path):
    root = tmp_path if local else None
    for file in agent.files(root):
        if existing and isinstance(file, SharedFile):
            write(file.path, FOREIGN if file.path.suffix == ".json" else FOREIGN_TOML)
    before = tree(Path.home()), tree(tmp_path)
    assert wiring(agent.name, root) == "absent"
    assert run(agent.name, root=root).steps
    assert (tree(Path.home()) == before[0]) == local
    assert wiring(agent.name, root) == "wired"
    assert not run(agent.name, root=root).changes
    run(agent.name, root=root, remove=True)
    assert (tree(Path.home()), tree(tmp_path)) == before


@pytest.mark.parametrize(
    "saved_as", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_merges_and_later_removes_around_the_users_own_edits(saved_as):
    settings = write(".claude/settings.json", saved_as(FOREIGN))
    (backup,) = apply_plan(plan_setup("claude-code"))
    assert backup.read_bytes() == saved_as(FOREIGN)
    merged = JsonDocument(settings.read_text("utf-8-sig")).value
    commands = [group["hooks"][0]["command"] for group in merged["hooks"]["Stop"]]
    assert commands == ["notify-send done", f"{CTXDECK} hook claude"]
    assert merged["permissions"]["allow"] == ["Bash(ls:*)", "mcp__ctxdeck"]
    assert json.loads((Path.home() / ".claude.json").read_text())["mcpServers"]["ctxdeck"]["alwaysLoad"]

    settings.write_bytes(settings.read_bytes().replace(b"rings", b"sings"))
    run("claude", remove=True)
    assert settings.read_bytes() == saved_as(FOREIGN.replace("rings", "sings"))


@pytest.mark.parametrize(
    "text",
    [FOREIGN_TOML, "", 'mcp_servers = {a = {command = "a"}}\n', 'mcp_servers.a.command = "a"\nmodel = "m"\n'],
)
def test_toml_in_each_of_its_spellings(text):
    config = write(".codex/config.toml", text)
    run("codex")
    merged = tomllib.loads(config.read_text())
    assert merged["mcp_servers"].pop("ctxdeck")["omit_tools_from"] == ["deferred"]
    assert merged == {"mcp_servers": {}} | tomllib.loads(text)
    since = "# Added since.\n[later]\nsetting = 1\n"
    config.write_text(config.read_text() + since)
    run("codex", remove=True)
    assert config.read_text() == text + since


def test_a_hook_that_the_user_put_into_our_group_survives():
    run("codex")
    file = Path.home() / ".codex/hooks.json"
    hooks = json.loads(file.read_text())
    hooks["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    file.write_text(json.dumps(hooks))
    assert not run("codex").changes
    run("codex", remove=True)
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}


def test_after_ctxdeck_moves_its_entries_are_replaced_not_doubled(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("ctxdeck.app.agents.setup.agent.own_command", lambda: ["/old place/ctxdeck"])
        run("claude")
    assert wiring("claude") == "outdated"
    run("claude")
    settings = (Path.home() / ".claude/settings.json").read_text()
    assert "old place" not in settings
    assert len(json.loads(settings)["hooks"]["Stop"]) == 1
    run("claude", remove=True)
    assert not tree(Path.home())


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        (".claude/settings.json", '{\n"a": 1 "b"}', "line 2"),
        (".claude/settings.json", "[]", "not a table"),
        (".claude/settings.json", '{"hooks": {"Stop": null}}', "`hooks.Stop` is not a list"),
        (".claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        (".claude/commands/list-context.md", "My own.", "somebody else"),
        (".codex/config.toml", "model = \n", "line 1"),
        (".codex/config.toml", "[a]\nb = 1\nb = 2\n", "line 3"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(path, content, cause):
    file = write(path, content)
    before = file.read_bytes()
    name = path[1:].partition("/")[0]
    (problem,) = run(name).problems
    assert str(file) in problem
    assert cause in problem
    run(name, remove=True)
    assert file.read_bytes() == before


def test_a_linked_file_stays_a_link_but_a_project_cannot_point_outside(tmp_path):
    kept = write("dotfiles/mcp.json", "{}")
    for folder in (Path.home(), tmp_path):
        (folder / ".cursor").mkdir()
        (folder / ".cursor/mcp.json").symlink_to(kept)
    assert "leaves the project" in run("cursor", root=tmp_path).problems[0]
    assert kept.read_text() == "{}"
    run("cursor")
    assert "ctxdeck" in kept.read_text()


def test_a_read_only_file_is_left_alone():
    write(".gemini/settings.json", "{}").chmod(0o444)
    assert "read-only" in run("gemini").problems[0]


def test_only_what_was_shown_is_applied():
    plan = plan_setup("gemini")
    file = write(".gemini/settings.json", "{}")
    with pytest.raises(EngineError, match="just changed"):
        apply_plan(plan)
    assert file.read_text() == "{}"


def test_the_command_detects_shows_applies_and_names_the_step_left():
    bare = {"PATH": "/nonexistent"}
    assert "Found no agent" in ctxdeck("setup", env=bare).stderr
    config = write(".codex/config.toml", FOREIGN_TOML)
    assert "+[mcp_servers.ctxdeck]" in ctxdeck("setup", "--dry-run", env=bare).stdout
    assert config.read_text() == FOREIGN_TOML
    assert "/hooks" in ctxdeck("setup", env=bare).stdout
    assert wiring("codex") == "wired"
    assert ctxdeck("setup", "--remove", env=bare).returncode == 0
    assert config.read_text() == FOREIGN_TOML
    misspelt = ctxdeck("setup", "cluade")
    assert (misspelt.returncode, "Did you mean `claude`" in misspelt.stderr) == (2, True)


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"/*,}\n'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.text("ab/"), VALUES, max_size=3), st.sampled_from([None, 2, "\t"]), VALUES)
def test_adding_and_deleting_a_member_gives_the_same_bytes(data, indent, value):
    text = json.dumps(data, indent=indent)
    document = JsonDocument(text)
    document.put(("new", "inner"), value)
    assert json.loads(document.text) == {**data, "new": {"inner": value}}
    document.delete(("new",))
    assert document.text == text

import json
import os
import subprocess

import pytest
from click.testing import CliRunner

from ctxdeck.app.cli.group import cli
from ctxdeck.engine.client import EngineError
from tests.memory.inprocess import AUTH, Agent, InProcess
from tests.support.repos import Repo
from tests.support.running import CTXDECK

NO_PRINTS = "Log through the logger"


def check(repo, *options):
    return CliRunner().invoke(cli, ["check", *map(str, options), "--project", str(repo.root)])


def places(engine, **more):
    touched = engine.call("check_decisions", **more).data["touched"]
    return [f"{breach['path']}:{breach['line']}" for each in touched for breach in each["breaches"]]


def test_a_check_covers_the_lines_added_under_its_anchors(engine, code):
    code.write("app/old.py", "print(1)\n")
    code.write("lib/tool.py", "x = 1\nprint(2)\n")
    code.commit()
    engine.decide(NO_PRINTS, forbid=r"\bprint\(", anchors=["app"])
    engine.decide("No MD5 here", forbid="md5", anchors=["app/auth.py:check_password"])
    engine.decide("No mirrors, see app/db.py", forbid="mirror")

    code.write("app/old.py", b"import os\r\nprint(1)  \r\nprint(3)\r\n")
    code.write("app/deep/new.py", "\nprint('é')\n".encode("utf-16"))
    code.write("lib/other.py", "print(4)\n")
    code.write("app/auth.py", AUTH.replace("sha256", "md5").replace("token-for", "md5"))
    code.write("yarn.lock", "resolved mirror\n")
    code.write(".env", "mirror=1\n")
    (code / "lib/tool.py").rename(code / "app/tool.py")

    assert places(engine) == [
        "app/deep/new.py:2",
        "app/old.py:3",
        "app/tool.py:2",
        "app/auth.py:5",
        "yarn.lock:1",
    ]
    assert ".env: secret file" in engine.call("check_decisions").text


def test_renaming_a_file_adds_no_lines_and_takes_its_check_along(engine, code):
    code.write("app/auth.py", AUTH + "    print(1)\n").parent.joinpath("empty.py").touch()
    code.commit()
    engine.decide(NO_PRINTS, forbid=r"print\(", anchors=["app/auth.py"])
    moved = (code / "app/auth.py").rename(code / "app/login.py")
    assert engine.call("check_decisions").data["touched"] == []

    code.commit()
    moved.write_text(moved.read_text() + "print(2)\n")
    assert places(engine) == ["app/login.py:17"]


def test_an_agents_check_shows_what_it_matches_and_binds_only_once_confirmed(engine, code):
    code.commit().write("app/db.py", "import hashlib\n")
    settled = engine.decide("Hash in one place")
    answer = engine.call("record_decision", decision="Hash in one place", forbid="import hashlib")
    shown = engine.detail(answer.data["id"])
    assert (answer.data["outcome"], shown.replaces.id, places(engine)) == ("proposed", settled, [])
    assert [(each.path, each.line) for each in shown.matches.first] == [("app/auth.py", 1), ("app/db.py", 1)]

    with engine.owner() as owner:
        owner.confirm(shown)
    assert places(engine) == ["app/db.py:1"]

    shown = engine.detail(engine.propose("Use tabs", forbid="^  "))
    engine.propose("Use tabs", forbid=".")
    with engine.owner() as owner, pytest.raises(EngineError, match="changed after it was shown"):
        owner.confirm(shown)


def test_a_pattern_that_cannot_be_a_check_is_refused_with_the_cause(engine):
    for pattern, cause in {
        "print(": "not a valid regex",
        "(a|aa)+$": "too slow",
        "(a{999}){999}": "repeats too much",
        "foo|": "matches everywhere",
        "a\nb": "one line",
        "x" * 501: "500 characters",
        "ghp_" + "a1B2c3D4e5" * 4: "secret",
    }.items():
        with pytest.raises(EngineError, match=cause):
            engine.propose("A rule", forbid=pattern)
    assert engine.listed("decisions") == []


def test_a_pattern_that_is_slow_on_one_line_names_it_and_fails_the_check(engine, code):
    engine.decide("A rule", forbid=r"\d-(x|xx)+$")
    code.commit().write("slow.txt", f"fine\n1-{'x' * 80}!\n")

    result = check(code)
    assert (result.exit_code, "slow.txt:2" in result.output, "too slow" in result.output) == (2, True, True)


def test_an_agent_is_told_of_each_breach_once_whatever_made_it(engine, code):
    code.commit().write("app/db.py", "print('mine')\n")
    engine.decide(NO_PRINTS, reason="Output is parsed", forbid=r"\bprint\(", anchors=["app"])
    agent = Agent(engine)
    agent.prompt("Hello")

    code.write("app/db.py", "x = 1\nprint('mine')\n")
    assert "break" not in agent.uses("Edit", file_path="app/db.py")
    code.write("app/db.py", "print('new')\nx = 1\nprint('mine')\n")
    told = agent.uses("Edit", file_path="app/db.py")
    assert all(
        piece in told for piece in ("app/db.py:1 print('new')", NO_PRINTS, "Output is parsed", "Rework")
    )
    assert "mine" not in told and told.count(NO_PRINTS) == 1
    assert agent.uses("Bash", command="make") == ""

    code.write("app/made.py", "print(5)\n")
    code.commit()
    assert agent.uses("Bash", command="./generate && git commit -a", late=True) == ""
    assert "app/made.py:1" in agent.uses("Bash", command="true")
    (code / "app/made.py").unlink()
    agent.uses("Bash", command="rm app/made.py")
    code.write("app/made.py", "print(5)\n")
    assert "app/made.py:1" in agent.uses("Bash", command="./generate")


def test_what_an_agent_checks_out_is_not_its_breach(engine, code):
    code.commit().git("switch", "--quiet", "--create", "other")
    code.write("app/theirs.py", "print(1)\n")
    code.commit().git("switch", "--quiet", "main")
    engine.decide(NO_PRINTS, forbid=r"print\(")
    agent = Agent(engine)
    agent.prompt("Hello")
    code.git("merge", "--quiet", "other")

    assert agent.uses("Bash", command="git merge other") == ""


@pytest.mark.parametrize("git", [True, False])
def test_without_a_check_an_agent_hears_that_the_decision_still_stands(tmp_path, git):
    repo = Repo(tmp_path / "project", {"app/auth.py": AUTH, "api/a.py": "a = 1\n"}, git=git)
    with InProcess(repo.commit() if git else repo) as engine:
        engine.decide("Compare digests", anchors=["app/auth.py:check_password"])
        engine.decide("Handlers stay thin", anchors=["api"])
        agent = Agent(engine)
        agent.prompt("Hello")

        repo.write("app/auth.py", AUTH.replace("token-for", "key-for"))
        assert agent.uses("Bash", command="./rewrite") == ""
        repo.write("app/auth.py", AUTH.replace("sha256", "md5"))
        told = agent.uses("Edit", file_path="app/auth.py")
        assert ("still stands" in told, told.count("Compare digests"), "needs review" in told) == (
            True,
            1,
            False,
        )
        repo.write("app/auth.py", AUTH.replace("sha256", "sha1"))
        repo.write("api/new.py", "b = 2\n")
        told = agent.uses("Bash", command="./generate")
        assert ("Handlers stay thin" in told, "api/new.py" in told, "Compare" in told) == (True, True, False)


def test_detect_changes_lists_what_a_diff_touches_or_breaks(engine, code):
    code.commit()
    engine.call("reindex")
    engine.decide("Compare digests", anchors=["app/auth.py:check_password"])
    engine.decide("The vault is sealed", anchors=["app/auth.py:Vault"])
    engine.decide("No MD5", forbid="md5")
    code.write("app/auth.py", AUTH.replace("sha256", "md5"))

    answer = engine.call("detect_changes")
    listed = [(each["decision"]["text"], len(each["breaches"])) for each in answer.data["decisions"]]
    assert listed == [("No MD5", 1), ("Compare digests", 0)]
    assert "app/auth.py:5" in answer.text


def test_the_command_checks_the_work_tree_the_index_or_a_branch(engine, code):
    code.commit().git("switch", "--quiet", "--create", "topic")
    assert "No decision in memory has a check" in check(code).output
    engine.decide(NO_PRINTS, forbid=r"print\(")
    code.write("committed.py", "print(1)\n")
    code.commit().write("staged.py", "\n\nprint(2)\n")
    code.git("add", "staged.py")
    code.write("staged.py", "pass\n")
    code.write("new.py", "print(3)\n")

    def found(*options):
        result = check(code, *options)
        return result.exit_code, [
            line.partition(": ")[0] for line in result.output.splitlines() if ".py:" in line
        ]

    assert found() == (1, ["new.py:1"])
    assert found("--staged") == (1, ["staged.py:2"])
    assert found("--since", "main") == (1, ["committed.py:1", "new.py:1"])
    assert found("--since", "nowhere") == (2, [])
    assert json.loads(check(code, "--json").output)["breaches"] == 1
    (code / "new.py").unlink()
    assert found() == (0, [])


def test_a_committed_file_is_the_authority_where_there_is_no_memory(engine, code, tmp_path, home):
    engine.decide(NO_PRINTS, forbid=r"print\(")
    engine.decide("No MD5", forbid="md5")
    code.write(".ctxdeck.toml", '[memory]\ndecisions_file = "DECISIONS.md"\n')
    engine.share()
    clone, before = code.commit().clone(tmp_path / "ci"), set(home.rglob("memory.db"))
    assert "No breach of 2 checks from DECISIONS.md" in check(clone).output

    page = (clone / "DECISIONS.md").read_text()
    clone.write("DECISIONS.md", page.replace("  - Forbid: `md5`\n", ""))
    clone.write("a.py", "md5()\n")
    result = check(clone)
    assert (result.exit_code, "removes or narrows a check: No MD5" in result.output) == (0, True)
    clone.write("a.py", "print(1)\n")
    assert check(clone, "--file", clone / "DECISIONS.md").exit_code == 1
    (clone / "DECISIONS.md").unlink()
    assert check(clone).output.count("removes or narrows") == 2

    clone.write("DECISIONS.md", page.replace("`md5`", "`md5(`"))
    line = page[: page.index("`md5`")].count("\n") + 1
    result = check(clone)
    assert (result.exit_code, f"DECISIONS.md:{line}: `md5(` is not a valid" in result.output) == (2, True)
    assert set(home.rglob("memory.db")) == before and not (clone / ".git/ctxdeck-id").exists()


def test_as_a_git_hook_it_sees_what_commit_all_is_about_to_commit(engine, code):
    engine.decide(NO_PRINTS, forbid=r"print\(")
    code.commit().write("app/db.py", "print(1)\n")
    code.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec '{CTXDECK}' check --staged\n").chmod(0o755)

    identity = dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "EMAIL"), "test")
    command = ["git", "commit", "--all", "--message", "Print"]
    done = subprocess.run(command, cwd=code, env=os.environ | identity, capture_output=True, text=True)
    assert (done.returncode, "app/db.py:1" in done.stderr) == (1, True)

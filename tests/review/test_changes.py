import time

import pytest

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.store import expiry
from tests.memory.inprocess import InProcess, files_holding
from tests.review.agent import Agent
from tests.support.repos import Repo

KEY = "AKIA" + "Q7RZ2MXK4TPL9WVN"


def changed(engine, scope, **more):
    files = engine.call("review_changes", scope=scope, **more).data["files"]
    return {file["path"]: file for file in files}


def authors(engine, scope, path, **more):
    hunks = engine.call("review_file", scope=scope, path=path, **more).data["hunks"]
    return [
        [(each["client"], each["prompt"], each["evidence"]) for each in hunk["authors"]] for hunk in hunks
    ]


def test_each_scope_has_its_changes_and_each_hunk_its_prompt(engine, agent, repo):
    decision = engine.decide("Tax is added once", anchors=["shop/cart.py:checkout"])
    repo.git("checkout", "--quiet", "-b", "feature")
    repo.write("mine.py", "before = True\n")
    agent.prompt("Use cents")
    agent.edit("shop/cart.py", "A customer's cart.", "A cart, in cents.")
    agent.event("turn_end")
    agent.prompt("Sell in Australia")
    agent.edit("shop/cart.py", '"NZ")', '"AU")')
    agent.run("echo 'print(1)' > gen.sh; touch shop/refunds.py")
    agent.run("""awk 'BEGIN { print "more" >> ("docs/" "guide.md") }'""")

    turn = changed(engine, "turn")
    assert {path: file["uncertain"] for path, file in turn.items()} == {
        "docs/guide.md": True,
        "gen.sh": False,
        "shop/cart.py": False,
    }
    assert changed(engine, "turn", turn=1).keys() == {"shop/cart.py"}
    assert authors(engine, "turn", "docs/guide.md") == [[("claude-code", "Sell in Australia", "running")]]
    both = [[("claude-code", "Use cents", "named")], [("claude-code", "Sell in Australia", "named")]]
    assert authors(engine, "session", "shop/cart.py") == authors(engine, "worktree", "shop/cart.py") == both
    diff = engine.call("review_file", scope="worktree", path="shop/cart.py")
    assert [hunk["decisions"] for hunk in diff.data["hunks"]] == [[], [decision]]
    assert '+    return cart.total(prices, "AU")' in diff.text
    assert "mine.py" not in changed(engine, "session")
    assert authors(engine, "worktree", "mine.py") == [[]]
    assert [each["id"] for each in engine.call("review_attention").data["drifted"]] == [decision]

    for line, prompts in ((17, ["Sell in Australia"]), (9, [])):
        found = engine.call("review_authors", path="shop/cart.py", start_line=line).data["authors"]
        assert [each["prompt"] for each in found] == prompts

    status = repo.git("status", "--porcelain")
    uncommitted = changed(engine, "worktree")
    assert repo.git("status", "--porcelain") == status
    assert uncommitted["shop/cart.py"]["hunks"] == changed(engine, "session")["shop/cart.py"]["hunks"]
    repo.commit()
    assert changed(engine, "worktree") == {}
    assert changed(engine, "branch").keys() == uncommitted.keys()
    with pytest.raises(EngineError, match="not among these changes"):
        engine.call("review_file", path="../outside")


def test_two_agents_a_subagent_and_the_owner_are_told_apart(engine, agent, repo):
    other, helper = Agent(engine, repo, "s2", "codex"), Agent(engine, repo, "s1/a")
    agent.prompt("First")
    other.prompt("Second")
    helper.event("start", subagent_of="s1")
    other.edit("shop/tax.py", "0.15", "0.16")
    helper.edit("shop/refunds.py", "less the tax", "with the tax")
    repo.write("docs/guide.md", "# By hand\n")

    assert changed(engine, "session", session_id="s1").keys() == {"shop/refunds.py", "docs/guide.md"}
    assert changed(engine, "turn", session_id="s2").keys() == {"shop/tax.py", "docs/guide.md"}
    assert authors(engine, "turn", "shop/refunds.py", session_id="s1") == [
        [("claude-code", "First", "named")]
    ]
    assert authors(engine, "turn", "docs/guide.md", session_id="s2") == [[("codex", "Second", "none")]]
    engine.call("forget_session", session_id="s2")
    assert authors(engine, "worktree", "shop/tax.py") == [[]]


def test_an_agent_in_another_worktree_is_reviewed_from_this_one(engine, repo, tmp_path):
    repo.git("worktree", "add", "--quiet", tmp_path / "side")
    with InProcess(side := Repo(tmp_path / "side", git=False)) as there:
        agent = Agent(there, side)
        agent.prompt("On the side")
        there.call("reindex")
        agent.edit("shop/tax.py", "0.15", "0.2")
    assert {path: file["worktree"] for path, file in changed(engine, "session").items()} == {
        "shop/tax.py": there.root
    }
    assert authors(engine, "session", "shop/tax.py") == [[("claude-code", "On the side", "named")]]
    assert changed(engine, "worktree") == {}


def test_renamed_deleted_binary_huge_and_secret_files(engine, agent, repo, home):
    repo.write("keys.py", f'AWS = "{KEY}"\n')
    repo.commit()
    engine.call("reindex")
    git_files = set((repo / ".git").rglob("*"))
    agent.prompt("Tidy up")
    agent.run("mv docs manual && mv shop/cart.py shop/basket.py && echo '# moved' >> shop/basket.py")
    agent.run("rm shop/refunds.py")
    agent.write("logo.png", b"\x89PNG\0\0\1\1")
    agent.write("dump.sql", b"insert;\n" * 300_000)
    agent.write(".env", "TOKEN=hunter2hunter2\n")
    agent.edit("keys.py", KEY, KEY[:-2] + "ZZ")
    agent.write("config.py", f'NAME = "shop"\nAWS = "{KEY}"\n')
    agent.write("scratch.py", "x = 1\n")
    agent.run("rm scratch.py")

    for scope in ("session", "worktree"):
        files = changed(engine, scope)
        assert {
            path: (file["change"], file["old_path"], file["withheld"][:9]) for path, file in files.items()
        } == {
            ".env": ("modified", "", "secret fi"),
            "config.py": ("added", "", ""),
            "dump.sql": ("added", "", "too large"),
            "keys.py": ("modified", "", "only a re"),
            "logo.png": ("modified", "", "binary"),
            "manual/guide.md": ("renamed", "docs/guide.md", "only its "),
            "shop/basket.py": ("renamed", "shop/cart.py", ""),
            "shop/refunds.py": ("deleted", "", ""),
        }, scope
        assert (files["shop/basket.py"]["added"], files["shop/refunds.py"]["removed"]) == (1, 3)
        shown = str([engine.call("review_file", scope=scope, path=path).data for path in files])
        assert "REDACTED" in shown and KEY[:12] not in shown and "hunter2" not in shown
    assert files_holding(home, KEY[:12]) == files_holding(home, "hunter2") == []
    assert set((repo / ".git").rglob("*")) == git_files


def test_what_is_kept_is_capped_expires_and_is_forgotten(engine, agent, repo, home, monkeypatch):
    def kept():
        with engine.memory.store.read() as db:
            return [text.split()[0] for (text,) in db.conn.execute("SELECT text FROM versions ORDER BY text")]

    agent.prompt("Draft")
    for name in ("alpha", "bravo", "delta"):
        agent.run(f"yes {name} | head -100 | tr a-z A-Z > {name}.txt")
    assert kept() == ["ALPHA", "BRAVO", "DELTA"]
    engine.memory.store.back_up()
    assert not [name for name in files_holding(home, "ALPHA\nALPHA") if name.startswith("memory.1")]
    monkeypatch.setattr(expiry, "MAX_VERSION_CHARS", 1300)
    expiry.expire(engine.memory.store, 7, time.time())
    assert kept() == ["BRAVO", "DELTA"]
    engine.call("forget_session", session_id="s1")
    assert kept() == []
    assert not [name for name in files_holding(home, "DELTA\nDELTA") if name.startswith("memory")]

    agent.prompt("Again")
    agent.write("echo.txt", "ECHO\n")
    expiry.expire(engine.memory.store, 7, time.time() + 8 * 86400)
    assert kept() == []

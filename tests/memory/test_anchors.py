import json

import pytest

from ctxdeck.engine.client import EngineError
from tests.memory.inprocess import AUTH, InProcess
from tests.support.repos import Repo


def anchors(engine, text="A choice", **more):
    return [anchor.name for anchor in engine.draft(text, **more).memory.anchors]


def test_anchors_are_given_or_recognised(engine, code):
    code.write("lib/other.py", "def issue_token():\n    return 1\n")
    engine.call("reindex")
    given = {
        "app/auth.py": "app/auth.py",
        "app": "app/",
        "auth.py": "app/auth.py",
        "app/auth.py:check_password": "app/auth.py:check_password",
        "app/auth.py::Vault::unlock": "app/auth.py:Vault.unlock",
        "app/auth.py:5": "app/auth.py:check_password",
        "connect_pool": "app/db.py:connect_pool",
        "Vault.unlock": "app/auth.py:Vault.unlock",
    }
    assert {spec: anchors(engine, anchors=[spec]) for spec in given} == {k: [v] for k, v in given.items()}

    recognised = {
        "check_password stays constant-time": ["app/auth.py:check_password"],
        "Only `Vault` may hold keys, see db.py.": ["app/auth.py:Vault", "app/db.py"],
        "issue_token() in lib/other.py is for tests": ["lib/other.py:issue_token"],
        "issue_token is defined twice": [],
        "The vault and/or the app should unlock quickly, e.g. in ../secret.txt": [],
    }
    assert {text: anchors(engine, text) for text in recognised} == recognised


def test_a_bad_anchor_is_explained_and_the_decision_kept(engine, code):
    answer = engine.call(
        "record_decision", decision="A choice", anchors=["app/auth.py:check_pasword", "nope"]
    )

    assert "Did you mean `check_password`?" in answer.text
    assert "Not anchored to `nope`" in answer.text
    assert len(engine.listed("decisions")) == 1
    with pytest.raises(EngineError, match="outside the project"):
        engine.propose("Another", anchors=["../elsewhere.py"])


def test_secret_files_and_links_that_lead_out_are_never_quoted(engine, code, tmp_path):
    code.write(".env", "PLAIN=hunter2\n")
    (tmp_path / "outside.py").write_text("private = 1\n")
    number = engine.propose("A choice", anchors=[".env", "app/db.py"])
    (code / "app/db.py").unlink()
    (code / "app/db.py").symlink_to(tmp_path / "outside.py")

    assert [excerpt.lines for excerpt in engine.detail(number).code] == [[], []]


def test_a_decision_comes_once_per_session_with_answers_that_touch_its_code(engine, code):
    engine.call("reindex")
    number = engine.propose("Compare digests, never passwords", anchors=["app/auth.py:check_password"])

    def told(session, query="check_password"):
        return "Compare digests" in engine.call("context_search", query=query, top_k=1, session=session).text

    assert not told(None)
    assert not told("s", "issue_token")
    assert [told("s"), told("s"), told("other")] == [True, False, True]
    engine.event("s", "compacted")
    assert [told("s"), told("s")] == [True, False]
    with engine.owner() as owner:
        owner.confirm(engine.detail(number))
    assert [told("s"), told("s")] == [True, False]


def test_decisions_for_touched_files_come_a_few_at_a_time(engine, code):
    for topic in ("alpha", "beta", "gamma"):
        engine.propose(f"Rule {topic}", anchors=["app/auth.py:Vault"])
    engine.decide("Rule for the folder", anchors=["app"])

    answers = [engine.call("anchored_decisions", paths=["app/auth.py"], session="s") for _ in range(3)]
    assert [(len(each.data["decisions"]), each.data["more"]) for each in answers] == [(3, 1), (1, 0), (0, 0)]
    assert answers[0].data["decisions"][0]["by"] == "owner"
    assert answers[2].text == ""


def test_only_a_change_to_the_anchored_code_asks_for_review(engine, code):
    number = engine.decide("Compare digests", anchors=["app/auth.py:check_password"])

    def after(source):
        code.write("app/auth.py", source)
        (hit,) = engine.recall("digests")
        assert hit["review"] == bool(engine.listed("inbox"))
        return hit["anchors"][0]["status"]

    assert after(AUTH.replace("token-for", "key-for").replace("hashlib\n", "hashlib, os\n\n")) == "current"
    assert after(AUTH[AUTH.index("    def issue_token") :]) == "gone"
    assert after(AUTH.replace("sha256", "sha512")) == "changed"
    assert "needs review" in engine.call("session_recall", topic="digests").text

    with engine.owner() as owner:
        owner.confirm(engine.detail(number))
    assert after(AUTH.replace("sha256", "sha512")) == "current"


def test_running_a_notebook_again_asks_for_no_review(engine, code):
    def save(source, count):
        cell = {"cell_type": "code", "execution_count": count, "source": [source], "outputs": []}
        code.write("fit.ipynb", json.dumps({"cells": [cell], "nbformat": 4}, indent=1))
        return [hit["review"] for hit in engine.recall("rate")]

    save("rate = 1", 1)
    engine.decide("The rate is fixed", anchors=["fit.ipynb"])
    assert (save("rate = 1", 2), save("rate = 2", 2)) == ([False], [True])


def test_worktrees_share_decisions_but_judge_their_own_code(engine, code, tmp_path):
    code.commit().git("worktree", "add", "--quiet", str(tmp_path / "branch"))
    engine.decide("Compare digests", anchors=["app/auth.py:check_password"])
    branch = Repo(tmp_path / "branch", {"app/auth.py": AUTH.replace("sha256", "md5")}, git=False)

    with InProcess(branch) as other:
        assert [hit["review"] for hit in other.recall("digests")] == [True]
    assert [hit["review"] for hit in engine.recall("digests")] == [False]


def test_the_code_is_kept_as_it_was_confirmed(engine, code):
    number = engine.decide("Compare digests", anchors=["app/auth.py:check_password"])
    code.write("app/auth.py", "\n\n" + AUTH.replace("sha256", "md5"))

    (drift,) = engine.detail(number).code
    assert (drift.then_start_line, drift.then) == (4, drift.now.replace("md5", "sha256"))
    with engine.owner() as owner:
        owner.confirm(engine.detail(number))
        assert "md5" in engine.detail(number).code[0].then
        owner.undo(owner.last_step())
    assert engine.detail(number).code[0].then == drift.then


def test_an_anchor_follows_a_rename_or_a_move(engine, code):
    for place in ("app/auth.py:check_password", "app/auth.py:Vault.unlock", "app/db.py", "app"):
        engine.decide(f"Keep {len(place)}", anchors=[place])

    def places():
        anchors = [each["anchors"][0] for each in reversed(engine.listed("decisions"))]
        return [f"{each['path']}:{each['symbol']}".rstrip(":") for each in anchors], len(
            engine.listed("inbox")
        )

    (code / "app").rename(code / "core")
    assert places() == (
        ["core/auth.py:check_password", "core/auth.py:Vault.unlock", "core/db.py", "core/"],
        0,
    )
    assert "Keep 9" in engine.call("anchored_decisions", paths=["core/db.py"]).text
    with engine.owner() as owner:
        owner.confirm_all([engine.detail(number) for number in (1, 2, 3, 4)])

    source = (code / "core/auth.py").read_text()
    function = source[source.index("def check_password") : source.index("def issue_token")]
    code.write("core/passwords.py", function)
    code.write("core/auth.py", source.replace(function, "").replace("Vault", "Safe"))
    (code / "core/db.py").rename(code / "core/pool.py")
    assert places() == (
        ["core/passwords.py:check_password", "core/auth.py:Safe.unlock", "core/pool.py", "core/"],
        0,
    )
    code.write("core/passwords.py", function.replace("sha256", "md5"))
    assert [each["anchors"][0]["status"] for each in engine.listed("inbox")] == ["changed"]


def test_a_copy_that_was_there_before_is_no_move(engine, code):
    twins = "def first(a):\n    return a + 1\n\n\ndef second(a):\n    return a + 1\n"
    for path in ("a.py", "b.py", "c.py"):
        code.write(path, twins if path == "c.py" else "x = 1\n")
    engine.decide("Keep it", anchors=["a.py", "c.py:first"])
    (code / "a.py").unlink()
    code.write("c.py", twins[twins.index("def second") :])

    assert [each.status for each in engine.detail(1).memory.anchors] == ["gone", "gone"]


def test_a_project_below_the_top_shares_the_repositorys_anchors(engine, code):
    code.write("lib/util.py", "secret_sauce = 1\n")
    inside = engine.decide("Compare digests", anchors=["app/auth.py:check_password"])
    outside = engine.decide("Keep it small", anchors=["lib/util.py"])

    with InProcess(Repo(code / "app", git=False)) as package:
        assert package.listed("inbox") == []
        assert (package.detail(inside).code[0].path, package.detail(outside).code[0].lines) == ("auth.py", [])
        assert "Compare digests" in package.call("anchored_decisions", paths=["auth.py"]).text
        made = package.decide("Pool it", anchors=["db.py"])
        code.write("lib/util.py", "secret_sauce = 2\n")
        assert [each["id"] for each in package.listed("inbox")] == [outside]
    assert [(each.name, each.status) for each in engine.detail(made).memory.anchors] == [
        ("app/db.py", "current")
    ]

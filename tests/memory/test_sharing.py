import re

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxdeck.app.cli.group import cli
from ctxdeck.engine.client import EngineError
from ctxdeck.engine.memory.sharing.markdown import DecisionsFile, Malformed
from ctxdeck.engine.memory.sharing.offering import SharedDecision, on_one_line
from tests.memory.inprocess import InProcess

FILE = "docs/DECISIONS.md"


def run(repo, *arguments):
    return CliRunner().invoke(cli, [*map(str, arguments), "--project", str(repo.root)])


def inbox(engine):
    return sorted((each["text"], each["replaces"] is not None) for each in engine.listed("inbox"))


def owned(engine):
    return sorted(each["text"] for each in engine.listed("decisions", only="owner"))


def unwritten(engine):
    return engine.call("list_memories").data["shared_file"]["unwritten"]


@pytest.fixture
def team(engine, code, tmp_path):
    """Two clones that hold the same three decisions."""
    code.write(".ctxdeck.toml", f'[memory]\ndecisions_file = "{FILE}"\n')
    for text in ("Use pnpm", "Cache in Redis", "Indent with tabs"):
        engine.decide(text)
    engine.share()
    with InProcess(code.commit().clone(tmp_path / "second")) as other:
        other.confirm_imported()
        yield engine, other


def pull(engine):
    engine.repo.git("pull", "--quiet", "--no-rebase", "--no-edit")


def test_a_second_clone_gets_the_owners_decisions_and_nothing_else(engine, code, tmp_path):
    code.write(".ctxdeck.toml", f'[memory]\ndecisions_file = "{FILE}"\n')
    engine.event("secretive", "prompt", text="We use Zanzibar. I prefer quokkas.")
    engine.propose("An unconfirmed lead", session="secretive")
    with engine.owner() as owner:
        owner.reject(engine.detail(engine.propose("A bad idea")).memory, "embarrassing")
    old = engine.decide("Hash with MD5")
    engine.decide(
        "Hash with *bcrypt*",
        reason="Slow",
        anchors=["app/auth.py:Vault", "app"],
        forbid="md5|`",
        replaces=old,
    )
    assert unwritten(engine) == 2
    assert engine.share() == f"Wrote 2 decisions to {FILE}."
    page = (code / FILE).read_text()
    assert not re.search("secretive|Zanzibar|quokka|lead|bad idea|embarrassing", page)
    assert (unwritten(engine), engine.listed("inbox", only="agent")[0]["text"]) == (0, "An unconfirmed lead")

    with InProcess(code.commit().clone(tmp_path / "second")) as other:
        (waiting,) = other.listed("inbox")
        assert (waiting["by"], waiting["reason"], waiting["forbid"]) == ("agent", "Slow", "md5|`")
        assert other.listed("decisions", only="retired")[0]["replaced_by"] == waiting["id"]
        assert "by=owner" not in other.call("bootstrap").text
        with pytest.raises(EngineError, match="waits for the owner"):
            other.call("retract_decision", id=waiting["id"])
        other.confirm_imported()
        assert (owned(other), unwritten(other), other.call("list_sessions").data["total"]) == (
            ["Hash with *bcrypt*"],
            0,
            0,
        )
        other.share()
        assert (other.repo / FILE).read_text() == page


def test_after_a_pull_changes_wait_for_a_keypress(team):
    first, second = team
    with first.owner() as owner:
        owner.confirm(first.draft("Use pnpm 9", edits=1), editing=first.detail(1).memory)
        owner.retract(first.detail(3).memory)
    first.decide("Cache on disk", replaces=2)
    first.decide("Ship on Mondays")
    first.share()
    first.repo.commit()
    pull(second)

    kinds = [(text.partition("#")[0], replaces) for text, replaces in inbox(second)]
    assert kinds == [
        ("Cache on disk", True),
        ("Retract decision ", True),
        ("Ship on Mondays", False),
        ("Use pnpm 9", True),
    ]
    assert (owned(second), unwritten(second)) == (["Cache in Redis", "Indent with tabs", "Use pnpm"], 0)
    second.share()
    assert second.repo.git("status", "--porcelain") == ""
    second.confirm_imported()
    assert (owned(second), inbox(second), unwritten(second)) == (owned(first), [], 0)


def test_two_branches_merge_and_an_older_branch_asks_nothing(team):
    first, second = team
    for engine, text in ((first, "Ship on Mondays"), (second, "Review in pairs")):
        engine.decide(text)
        engine.share()
        engine.repo.commit()
    pull(second)
    assert inbox(second) == [("Ship on Mondays", False)]

    with first.owner() as owner:
        owner.confirm(first.draft("Use pnpm 9", edits=1), editing=first.detail(1).memory)
    first.share()
    first.repo.commit().git("switch", "--quiet", "--detach", "HEAD~2")
    assert (inbox(first), unwritten(first)) == ([], 2)


def test_a_deleted_or_reverted_entry_is_put_to_the_owner_once(team):
    first, second = team
    with first.owner() as owner:
        owner.confirm(first.draft("Use pnpm 9", edits=1), editing=first.detail(1).memory)
    first.share()
    first.repo.commit().git("revert", "--no-edit", "HEAD")
    assert inbox(first) == [("Use pnpm", True)]

    first.repo.write(FILE, re.sub(r"- Indent with tabs\n.*\n", "", (first.repo / FILE).read_text()))
    first.repo.commit()
    pull(second)
    (request,) = second.listed("inbox")
    assert second.detail(request["id"]).replaces.text == "Indent with tabs"
    with second.owner() as owner:
        owner.reject(second.detail(request["id"]).memory)
    assert (second.share(), inbox(second)) == (f"Wrote 1 decision to {FILE}.", [])


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_hand_edits_are_read_and_survive_a_write(engine, code, encoding, ending):
    code.write(".ctxdeck.toml", f'[memory]\ndecisions_file = "{FILE}"\n')
    engine.decide("Use pnpm")
    engine.share()
    by_hand = "\n## Style\n\nAsk first.\n\n* Wrap lines  \n  at 100\n\n"
    by_hand += "    * **Because:** diffs\n    * Where: ./app, app/db.py\n"
    page = (code / FILE).read_text().replace("- Use pnpm\n", "- Use pnpm\n  - See the wiki\n") + by_hand
    code.write(FILE, page.replace("\n", ending).encode(encoding))

    (waiting,) = engine.listed("inbox")
    assert (waiting["text"], waiting["reason"]) == ("Wrap lines at 100", "diffs")
    assert [anchor["path"] for anchor in waiting["anchors"]] == ["app/", "app/db.py"]
    with engine.owner() as owner:
        owner.confirm(engine.draft("Use pnpm 9", edits=1), editing=engine.detail(1).memory)
    engine.share()
    written = (code / FILE).read_bytes().decode()
    assert all(
        f"{piece}{ending}" in written for piece in ("## Style", "Ask first.", "See the wiki", "pnpm 9")
    )
    assert [each["id"] for each in engine.listed("inbox")] == [waiting["id"]]


@pytest.mark.parametrize(
    ("entry", "line", "cause"),
    [
        ("- A\n<<<<<<< HEAD", 2, "merge conflict"),
        ("- A\n  - Forbid: `(`", 2, "not a valid regex"),
        ("- A\n  - Forbid: `(a|aa)+$`", 2, "too slow"),
        ("- A\n  - Forbid: `a`, `b`", 2, "one pattern"),
        ("- A\n  - Forbidd: `a`", 2, "Did you mean `Forbid`"),
        ("- A\n- Forbid: `a`", 2, "indent"),
        ("- A\n  Forbid: `a`", 2, "list item"),
        ("- A\n  - Where: `../x`", 2, "not a path"),
        ("- A\n  - Status: maybe", 2, "a status is"),
        ("- A\n  - Id: `x`\n- B\n  - Id: `x`", 3, "same id"),
    ],
)
def test_a_malformed_entry_is_named_by_its_line(entry, line, cause):
    with pytest.raises(Malformed, match=cause) as caught:
        DecisionsFile(entry)
    assert caught.value.line == line


def test_a_malformed_or_foreign_file_is_neither_read_nor_written(team, tmp_path):
    engine, _ = team
    code = engine.repo
    broken = (code / FILE).read_text().replace("- Use pnpm\n", "<<<<<<< HEAD\n")
    code.write(FILE, broken)
    code.write("README.md", "# Mine\n\n- A list\n")
    (code / "link.md").symlink_to(tmp_path / "outside.md")
    for name, cause in {
        FILE: rf"{FILE}:\d+: a merge conflict",
        "README.md": "not a decisions file",
        **dict.fromkeys(("../out.md", "link.md", ".git/x.md", "setup.py"), "inside the project"),
    }.items():
        code.write(".ctxdeck.toml", f'[memory]\ndecisions_file = "{name}"\n')
        assert re.search(cause, engine.call("memory_status").text)
        with pytest.raises(EngineError, match=cause):
            engine.share()
    assert ((code / FILE).read_text(), (code / "README.md").read_text()[:6]) == (broken, "# Mine")
    assert (len(owned(engine)), inbox(engine)) == (3, [])


WORDS = st.lists(
    st.sampled_from([*"`\\*_~<>[]&#-:| \n\u202eab", "Id:", "Why: ", "1.", "<!--", "~~"]), min_size=1
).map("".join)


@settings(max_examples=150)
@given(
    WORDS.filter(str.strip),
    WORDS,
    st.text("`a b|", max_size=5).map(lambda text: text and f"{text}x".strip("|")),
)
def test_any_text_comes_back_as_written_and_stays_one_entry(text, reason, forbid):
    forbid = re.sub(r"\|+", "|", forbid)
    (read,) = DecisionsFile(
        DecisionsFile().with_entries([SharedDecision("1f", text, reason, (), forbid)])
    ).decisions
    assert (read.uid, read.text, read.reason, read.forbid) == (
        "1f",
        on_one_line(text),
        on_one_line(reason),
        forbid,
    )
    assert read.state == "active"


def test_a_file_that_the_project_does_not_name_is_exported_and_imported_by_hand(engine, code, tmp_path):
    engine.decide("Use pnpm")
    file = tmp_path / "team.md"
    assert "Wrote 1 decision" in run(code, "export", file).output
    file.write_text(file.read_text().replace("Use pnpm", "Use yarn"))
    assert "Left 1 entry" in run(code, "export", file).output
    assert "1 changed" in run(code, "import", file).output
    assert "Skipped 1" in run(code, "import", file).output
    assert (inbox(engine), owned(engine)) == ([("Use yarn", True)], ["Use pnpm"])


def nygard(number, title, status, decision):
    return f"# {number}. {title}\n\n## Status\n\n{status}\n\n## Context\n\nWe grew.\n\n## Decision\n\n{decision}\n"


def test_decision_records_become_proposals_as_their_status_says(engine, code):
    madr = "# Queue\n\n## Decision Drivers\n\n* Cost\n\n"
    madr += '## Decision Outcome\n\nChosen option: "SQS", because it is\nhosted.\n'
    records = {
        "0001-db.md": nygard(
            1, "Database", "Accepted\n\nSuperceded by [2. Postgres](0002-pg.md)", "Use MySQL."
        ),
        "0002-pg.md": nygard(2, "Postgres", "Accepted", "We will use [Postgres](https://example.com)."),
        "0003-queue.md": f"---\n# status: rejected\nstatus: accepted\n---\n{madr}\n### Consequences\n\n* Good\n",
        "0004-soap.md": "# ADR-4: SOAP\n\n* **Status:** Rejected\n\n## Decision\n\nUse SOAP.\n",
        "0005-grpc.md": nygard(5, "gRPC", "Proposed", "Use gRPC."),
        "0006-ftp.md": nygard(6, "FTP", "Deprecated", "Use FTP."),
        "adr-template.md": nygard(0, "Title", "Accepted", "What we do."),
        "notes.md": "# Notes\n",
    }
    for name, text in records.items():
        code.write(f"adr/{name}", text)

    result = run(code, "import", code / "adr")
    assert "adr/notes.md: it has no section named Decision" in result.output
    listed = {each["text"]: each for each in engine.listed("decisions")}
    assert {text: (each["state"], each["inbox"]) for text, each in listed.items()} == {
        "Database: Use MySQL.": ("superseded", ""),
        "Postgres: We will use Postgres.": ("active", "waiting"),
        "Queue: SQS": ("active", "waiting"),
        "SOAP: Use SOAP.": ("rejected", ""),
        "gRPC: Use gRPC.": ("active", "deferred"),
        "FTP: Use FTP.": ("retracted", ""),
    }
    assert listed["Queue: SQS"]["reason"] == "it is hosted. (See adr/0003-queue.md.)"
    assert listed["Database: Use MySQL."]["replaced_by"] == listed["Postgres: We will use Postgres."]["id"]
    assert "the owner rejected" not in engine.call("session_recall", topic="soap").text
    assert engine.call("prompt_decisions", prompt="Use SOAP").text == ""

    engine.confirm_imported()
    assert "Skipped 6" in run(code, "import", code / "adr").output
    code.write("adr/0007-lite.md", nygard(7, "SQLite", "Accepted\n\nSupersedes ADR 2", "Use SQLite."))
    run(code, "import", code / "adr")
    assert ("SQLite: Use SQLite.", True) in inbox(engine)
    assert "Postgres: We will use Postgres." in owned(engine)

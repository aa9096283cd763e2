import json

from ctxdeck.engine.client import Client
from tests.memory.inprocess import InProcess
from tests.support.repos import Repo


def test_a_session_is_answered_from_the_worktree_that_its_agent_is_in(repo, tmp_path):
    repo.write("AGENTS.md", "Root rule.")
    repo.write("lib/AGENTS.md", "Old rule.")
    repo.write("lib/pay.py", "def pay():\n    return 'old'\n")
    repo.commit().git("worktree", "add", "-b", "feature", str(tmp_path / "tree"))
    tree, stranger = Repo(tmp_path / "tree", git=False), Repo(tmp_path / "tree" / "lib" / "clone")
    tree.write("lib/pay.py", "def pay():\n    return 'new'\n")
    tree.write("lib/AGENTS.md", "New rule.")
    transcript = repo.write("../first/s.jsonl", "\n\n")
    Client(tree).call("reindex")

    def respond(number):
        with transcript.open("a") as file:
            print(json.dumps({"message": {"id": f"m{number}", "usage": {"input_tokens": number}}}), file=file)

    with InProcess(repo) as engine:

        def event(name, cwd, session="s", **more):
            known = {"origin": {"client": "claude-code"}, "transcript": str(transcript), "pid": 1}
            return engine.call("agent_event", known, event=name, session=session, cwd=str(cwd), **more).text

        def body(cwd, session="s", **more):
            event("before_tool", cwd, session, use={"id": f"{session}{cwd}"[-50:], "tool": "x"}, **more)
            origin = {"client": "claude-code", "pid": 1, "call_id": f"{session}{cwd}"[-50:]}
            return engine.call("search_code", pattern="return", session="stale", origin=origin).text

        engine.call("reindex")
        event("start", repo.root)
        respond(1)
        assert "'new'" in body(tree / "lib", "s/helper", subagent_of="s")
        assert "'old'" in body(repo.root)
        assert "'old'" in body(Repo(tmp_path / "unrelated").root)
        assert "'new'" in body(stranger.root)

        (tmp_path / "second").mkdir()
        transcript = transcript.rename(tmp_path / "second/s.jsonl")
        respond(10)
        edit = {"id": "e", "tool": "Edit", "arguments": {"file_path": str(tree / "lib/pay.py")}}
        told = event("tool", tree.root, use=edit)
        assert "New rule." in told
        assert "Root rule." not in told
        event("turn_end", tree.root)
        live = {one["id"]: one for one in engine.call("memory_status").data["live"]}
        assert {name: one["branch"] for name, one in live.items()} == {"s": "feature", "s/helper": "feature"}
        files = engine.call("session_timeline", session_id="s").data["files"]
        assert [(file["path"], file["edits"]) for file in files] == [("lib/pay.py", 1)]

        respond(100)
        repo.git("worktree", "remove", "--force", str(tree.root))
        assert "'old'" in engine.call("search_code", pattern="return", session="s").text
        event("turn_end", repo.root)
        session = engine.call("session_timeline", session_id="s").data["session"]
        assert (session["usage"]["input"], session["branch"]) == (111, "main")

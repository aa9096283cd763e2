import shutil

import pytest
from click.testing import CliRunner

from ctxdeck.app.cli.group import cli
from tests.memory.inprocess import InProcess
from tests.support.repos import Repo


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments))).output


@pytest.mark.parametrize("noted", [True, False])
def test_a_new_clone_is_recognised_and_gets_its_memory_back(code, tmp_path, home, noted):
    first = code.commit().clone(tmp_path / "first")
    with InProcess(first) as engine:
        engine.decide("Use pnpm")
        engine.event("s", "prompt", text="Hello")
    if noted:
        with InProcess(code.clone(tmp_path / "beside")) as beside:
            assert beside.call("memory_status").data["notices"] == []
    else:
        # As the first release left it: only the place is known.
        next(home.rglob("repository.json")).unlink()
    shutil.rmtree(first.root)
    assert "first (1 decision, 1 session)" in run("projects", "--clean")

    with InProcess(Repo(tmp_path / "unrelated").commit("Other")) as other:
        assert other.call("memory_status").data["notices"] == []
    again = code.clone(tmp_path / ("elsewhere" if noted else "first"))
    with InProcess(again) as engine:
        for operation in ("memory_status", "bootstrap"):
            assert "left 1 decision and 1 session. `ctxdeck reattach`" in engine.call(operation).text
        engine.decide("Indent with tabs")

    assert "Reattached 1 decision" in run("reattach", "--project", again.root)
    with InProcess(again) as engine:
        listed = [(each["text"], each["by"], each["inbox"]) for each in engine.listed("decisions")]
        assert listed == [("Use pnpm", "owner", ""), ("Indent with tabs", "agent", "asked")]
        assert engine.call("memory_status").data["notices"] == []
    assert "without a project" not in run("projects")
    assert "No earlier clone" in run("reattach", "--project", again.root)

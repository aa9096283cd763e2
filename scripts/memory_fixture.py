"""Writes the tests' `memory.db` of the present format. Run it when the format changes, until that is released.

python -m scripts.memory_fixture
"""

import shutil
import tempfile
from pathlib import Path

import pytest

from ctxdeck.engine.memory.store.database import FORMAT
from tests.memory.inprocess import AUTH, InProcess
from tests.support.repos import Repo
from tests.support.running import scratch_environment

FIXTURE = Path(__file__).resolve().parents[1] / "tests" / "memory" / "fixtures" / f"memory-{FORMAT}.db"


def fill(engine: InProcess) -> None:
    first = {"session": "first", "origin": {"client": "pi"}}
    engine.call("report_prompt", first, prompt="We use Postgres. Harden the login.")
    engine.call("report_tool_call", first, tool="read", arguments={"path": "app/auth.py"}, output="ok")
    engine.propose("Use Postgres for the job queue", **first)
    rejected = engine.propose("Ship on Fridays", **first)
    engine.call("report_turn_end", first, reply="Done.", usage={"input": 1200})
    old = engine.decide("Compare passwords")
    anchors = ["app/auth.py:check_password"]
    engine.decide("Compare digests, never passwords", anchors=anchors, forbid="md5", pin=True, replaces=old)
    with engine.owner() as owner:
        owner.reject(engine.detail(rejected).memory, "Nobody is on call")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as patch,
        scratch_environment(patch, Path(folder)),
        InProcess(Repo(Path(folder, "project"), {"app/auth.py": AUTH})) as engine,
    ):
        fill(engine)
        with engine.memory.store.connection() as db:
            db.conn.execute("UPDATE sessions SET worktree = '/project'")
            db.conn.execute("VACUUM INTO ?", [str(Path(folder, "copy.db"))])
        shutil.copyfile(Path(folder, "copy.db"), FIXTURE)
    print(f"Wrote {FIXTURE}")


if __name__ == "__main__":
    main()

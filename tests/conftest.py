import contextlib
import gc
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from pytest_textual_snapshot import SVGImageExtension

from ctxdeck.engine import launch
from ctxdeck.engine.client import Client
from ctxdeck.engine.system import processes, workers
from tests.support.forking import forked_starts
from tests.support.repos import Repo
from tests.support.running import MODELS, scratch_environment

ROOT = Path(__file__).resolve().parents[1]

SVGImageExtension.dirname = classmethod(
    lambda cls, *, test_location: str(ROOT / "snapshots" / test_location.basename)
)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# As in the engine and the TUI. With pytest's heap, the collector otherwise takes a large part of every test.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def fork_server():
    """Only on Linux is it safe to fork a process that has loaded these libraries."""
    with forked_starts() if sys.platform == "linux" else contextlib.nullcontext():
        yield


@pytest.fixture
def cold_starts(monkeypatch):
    """Start engines and workers in new interpreters, exactly as for users. Each engine costs about a second."""
    monkeypatch.setattr(launch, "start_detached", processes.start_detached)
    monkeypatch.setattr(workers, "start_worker", processes.start_worker)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """This test's `$CTXDECK_HOME`. Engines that it starts are ended afterwards."""
    with scratch_environment(monkeypatch, tmp_path_factory.mktemp("h")) as folder:
        yield folder


@pytest.fixture
def configure(home):
    """Write the user's settings file."""

    def write(text):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(text)

    return write


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo(tmp_path / "project")


@pytest.fixture
def client(repo):
    """A client for `repo`. Its first call starts a real engine."""
    return Client(repo)


@pytest.fixture
def with_model(home, monkeypatch):
    """Let this test's engines use the real embedding model, which is downloaded once."""
    MODELS.mkdir(parents=True, exist_ok=True)
    home.mkdir(exist_ok=True)
    (home / "models").symlink_to(MODELS)
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "local")


@pytest.fixture(scope="module")
def shared_engine(tmp_path_factory):
    """For tests that only read: `shared_engine(files)` gives `(repo, client)`, indexed, for a whole module."""
    with contextlib.ExitStack() as engines:

        def start(files, name="project"):
            folder = tmp_path_factory.mktemp("s")
            with pytest.MonkeyPatch.context() as patch:
                engines.enter_context(scratch_environment(patch, folder))
                repo = Repo(folder / name, files).commit()
                client = Client(repo)
                client.call("reindex")
            return repo, client

        yield start

"""ctxdeck as its users get it. These download packages, so they are `make release-check`, not `make test`."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import mcp
import pytest

from ctxdeck import __version__
from tests.support.repos import Repo
from tests.tui.terminal import Terminal

pytestmark = pytest.mark.timeout(1200)

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("app", "engine", "styles", "widgets")
# A project may well use our folders' names. Nothing of ours may import its code.
DECOYS = {
    f"{name}/__init__.py": f'raise SystemExit("imported the project\'s own {name}")'
    for name in (*PACKAGES, "ctxdeck", "numpy")
}
UPLOADS = """
    def retry_upload(file):
        \"""Send the file again after a failure.\"""
        return send_in_pieces(file)


    def send_in_pieces(file):
        return list(file)
"""


def run(*command, cwd=None, attempts=1, **variables):
    outside = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    for _ in range(attempts):
        done = subprocess.run(
            command, cwd=cwd, env=outside | variables, input="", capture_output=True, text=True
        )
        if done.returncode == 0:
            return done.stdout
    pytest.fail(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")


def pip(python, *arguments):
    """Tried again on failure, since it depends on the network."""
    run(python, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments, attempts=3)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(
    scope="module",
    params=[pytest.param(source, marks=pytest.mark.xdist_group(source)) for source in ("wheel", "git")],
)
def installed(request, tmp_path_factory):
    """The command, in a new environment outside the checkout that has no development tools."""
    source = request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    environment = tmp_path_factory.mktemp(request.param)
    run(sys.executable, "-m", "venv", environment)
    # Compiling every module of every dependency would take most of the time.
    pip(
        environment / "bin/python",
        "install",
        "--no-compile",
        "--constraint",
        ROOT / "constraints.txt",
        source,
    )
    return environment / "bin/ctxdeck"


@pytest.fixture
def project(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "project", {**DECOYS, "engine/uploads.py": UPLOADS}).commit()
    monkeypatch.chdir(repo.root)
    return repo


@pytest.mark.xdist_group("wheel")
def test_the_wheel_holds_all_the_source_and_nothing_else(wheel):
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *PACKAGES, cwd=ROOT)
    source = {path for path in listing.split("\0") if (ROOT / path).is_file()}
    with zipfile.ZipFile(wheel) as archive:
        packed = {
            name for name in archive.namelist() if not name.startswith(f"ctxdeck-{__version__}.dist-info/")
        }
    assert packed == {f"ctxdeck/{path}" for path in (*source, "__init__.py", "py.typed")}


def test_commands(installed, project):
    assert run(installed, "--version") == f"ctxdeck {__version__}\n"
    assert "search" in run(installed, "--help")
    run(installed, "index")
    hits = json.loads(run(installed, "search", "retry an upload", "--json"))["hits"]
    assert (hits[0]["path"], hits[0]["symbol"]) == ("engine/uploads.py", "retry_upload")
    calls = json.dumps({"query": "MATCH (a)-[:CALLS]->(b) RETURN a.name, b.name"})
    rows = json.loads(run(installed, "call", "query_graph", calls, "--json"))["rows"]
    assert rows == [["retry_upload", "send_in_pieces"]]
    assert json.loads(run(installed, "savings", "--json"))["net_tokens"] == 0
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_every_module_imports_without_the_development_tools(installed):
    script = """if True:
        import importlib, pkgutil, ctxdeck
        for module in pkgutil.walk_packages(ctxdeck.__path__, "ctxdeck."):
            if not module.name.endswith(".__main__") and ".system.windows." not in module.name:
                print(importlib.import_module(module.name).__file__)
    """
    files = run(installed.with_name("python"), "-P", "-c", script).splitlines()
    assert files
    assert all(Path(file).resolve().is_relative_to(installed.parents[1].resolve()) for file in files)


async def test_mcp(installed, project):
    run(installed, "index")
    server = mcp.StdioServerParameters(command=str(installed), args=["mcp"], env=dict(os.environ))
    async with mcp.Client(server) as agent:
        assert "context_search" in [tool.name for tool in (await agent.list_tools()).tools]
        found = await agent.call_tool("context_search", {"query": "retry an upload"})
    assert not found.is_error
    assert "send_in_pieces(file)" in found.content[0].text


def test_the_terminal_ui(installed, project):
    run(installed, "index")
    with Terminal([installed]) as terminal:
        terminal.sees("project@main", "fresh")
        terminal.send("2retry an upload")
        terminal.sees("engine/uploads.py", "Send the file again")
        terminal.send("\x11")
        assert terminal.wait() == 0


def test_completion_in_bash(installed, project):
    script = """
        eval "$(_CTXDECK_COMPLETE=bash_source ctxdeck 2>/dev/null)"
        COMP_WORDS=(ctxdeck search --top) COMP_CWORD=2
        _ctxdeck_completion ctxdeck
        echo "${COMPREPLY[@]}"
    """
    assert run("bash", "-c", script, PATH=f"{installed.parent}:{os.environ['PATH']}") == "--top-k\n"

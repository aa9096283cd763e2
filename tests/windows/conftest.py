"""These run on Windows only: under Wine with `make windows`, or `pytest --confcutdir tests/windows tests/windows`."""

import pytest

from ctxdeck.engine.client import Client
from tests.support.repos import Repo
from tests.support.running import scratch_environment

FILES = {
    "shop/upload.py": """
        def retry_upload(file):
            return send_in_pieces(file)


        def send_in_pieces(file):
            pass
    """,
    "shop/AGENTS.md": "Amounts are in cents.\n",
    "docs/résumé 日本.md": "# Überblick\r\n\r\n認証 → walrus\r\n".encode(),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Starting an engine is slow under Wine, so each module shares one."""
    with (
        pytest.MonkeyPatch.context() as patch,
        scratch_environment(patch, tmp_path_factory.mktemp("Zoë ")) as folder,
    ):
        yield folder


@pytest.fixture(scope="module")
def repo(home):
    return Repo(home.with_name("My Shöp"), FILES).commit()


@pytest.fixture(scope="module")
def client(repo):
    client = Client(repo)
    client.call("reindex")
    return client

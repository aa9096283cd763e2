import json
import subprocess

import msgspec
import pytest

from ctxdeck.engine.client import Client, EngineError
from ctxdeck.engine.memory.export_file import read_export
from ctxdeck.engine.savings.transfer import Restorable
from tests.savings.library import NOISY_OUTPUT, entry
from tests.support.repos import Repo
from tests.support.running import CTXDECK, ctxdeck


def test_an_export_restores_memory_and_the_ledger_elsewhere(repo, client, tmp_path, configure):
    configure("[pricing]\nusd_per_million_tokens = 5")
    client.call("record_decision", decision="Keep prices in cents", reason="floats round", session="s")
    client.call("compact_output", text=NOISY_OUTPUT, session="s")
    booked, file = client.call("savings_entries").data, tmp_path / "all.json"
    done = ctxdeck("export", file, "--project", repo)
    assert "1 memory" in done.stderr
    assert file.stat().st_mode & 0o077 == 0
    document = json.loads(file.read_text())
    assert (document["format"], document["version"]) == ("ctxdeck-export", 1)
    assert document["savings"]["net_tokens"] == booked["tokens"] > 0
    assert client.call("savings_entries").data == booked

    other = Repo(tmp_path / "other")
    assert "2 ledger entries" in ctxdeck("import", file, "--project", other).stdout
    assert ctxdeck("import", file, "--project", other).returncode == 0
    assert Client(other).call("savings_entries").data == booked
    assert "Keep prices in cents" in ctxdeck("recall", "prices", "--project", other).stdout


@pytest.mark.parametrize(
    "fault", [{"bucket": "windfall"}, {"before": 10**30}, {"at": -1}, {"path": "\ud800"}]
)
def test_a_bad_ledger_entry_refuses_the_whole_file(tmp_path, fault):
    file = tmp_path / "all.json"
    file.write_text(
        json.dumps({"version": 1, "memory": {}, "ledger": [msgspec.to_builtins(entry(1, 5)) | fault]})
    )
    with pytest.raises(EngineError, match="Nothing was imported"):
        read_export(file, Restorable)


def test_the_name_of_the_file_picks_markdown_and_a_bad_place_is_named(repo, tmp_path):
    assert ctxdeck("export", tmp_path / "docs" / "D.md", "--project", repo).returncode == 0
    assert (tmp_path / "docs" / "D.md").read_text().startswith("# Decisions")
    with (tmp_path / "log").open("w") as log:
        print("Earlier", file=log, flush=True)
        subprocess.run(
            [CTXDECK, "export", "--markdown", "/dev/stdout", "--project", repo], stdout=log, check=True
        )
    assert (tmp_path / "log").read_text().startswith("Earlier\n# Decisions")
    refused = ctxdeck("export", tmp_path / "docs" / "D.md" / "x.json", "--project", repo)
    assert refused.returncode == 1
    assert "Cannot write" in refused.stderr


def test_a_login_in_a_setting_is_left_out(own_engine, configure):
    configure('[compression]\nollama_url = "http://me:hunter2@localhost:11434"')
    document = own_engine.call("export_all").data
    assert "http://localhost:11434" in document["settings"].values()
    assert "hunter2" not in json.dumps(document)


def test_markdown_holds_no_decision_of_an_agents(own_engine):
    own_engine.call("record_decision", decision="Use REST")
    page = own_engine.call("export_decisions")
    assert (page.data["decisions"], "Use REST" in page.text) == (0, False)

"""Ollama as a backend. Since its server sees every passage, these also show what is and is not embedded."""

import contextlib

import pytest

from ctxdeck.engine.client import Client
from ctxdeck.engine.index.embedding.ollama import Ollama
from tests.faults.support import files_holding
from tests.search.shop import SHOP
from tests.support.ollama import FakeOllama
from tests.support.repos import Repo
from tests.support.running import ctxdeck, wait_until
from tests.support.searching import hit_paths, hits, status, vectors_settled

QUESTION = "undo a charge on the card"


@pytest.fixture
def ollama(monkeypatch):
    with contextlib.closing(FakeOllama()) as server:
        monkeypatch.setenv("CTXDECK_OLLAMA_URL", server.url)
        monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "ollama")
        yield server


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", SHOP).commit()


def uses_meaning(client):
    return any("meaning" in signal["name"] for signal in hits(client, QUESTION, explain=True)[0]["signals"])


def test_a_missing_model_is_pulled_and_a_slow_or_dead_server_degrades_with_a_note(ollama, repo, client):
    assert vectors_settled(client)["vectors_pending"] == 0
    assert [body["model"] for body in ollama.bodies("pull")] == ["nomic-embed-text"]
    assert any("// file: web/cart.ts | unit: addItemToCart" in text for text in ollama.embedded())
    assert uses_meaning(client)

    asked = len(ollama.requests)
    assert hit_paths(client, "reverse_charge")[0] == "shop/payments/gateway.py"
    assert len(ollama.requests) == asked, "an identifier needs no model"

    ollama.answering.clear()
    answer = client.call("context_search", query=QUESTION)
    assert "searched by words alone" in answer.text
    assert answer.data["hits"][0]["path"] == "shop/payments/gateway.py"
    ollama.close()
    repo.write("new.py", "def brand_new(): pass\n")
    assert hit_paths(client, "brand_new") == ["new.py"]
    assert ollama.url in wait_until(lambda: status(client)["vector_note"])


def test_only_what_differs_is_embedded_after_an_edit_a_restart_or_in_a_second_worktree(
    ollama, repo, client, tmp_path
):
    def newly_embedded(engine):
        vectors_settled(engine)
        passages = [text for text in ollama.embedded() if text.startswith("search_document")]
        ollama.requests.clear()
        return passages

    everything = len(newly_embedded(client))
    assert everything == status(client)["chunks"] + status(client)["files"]
    repo.write("shop/inventory.py", (repo / "shop/inventory.py").read_bytes().replace(b"> 0", b">= 1"))
    (edited,) = newly_embedded(client)
    assert ">= 1" in edited
    client.stop()
    client.call("reindex", full=True)
    assert newly_embedded(client) == []

    repo.git("worktree", "add", "--quiet", str(tmp_path / "second"))
    Repo(tmp_path / "second", {"extra.py": "def extra(): pass\n"}, git=False)
    second = Client(tmp_path / "second")
    assert len(newly_embedded(second)) == 2
    second.call("reset_index")
    client.call("reset_index")
    client.call("reindex")
    assert len(newly_embedded(client)) == everything


def test_a_change_of_model_re_embeds_while_search_goes_on(ollama, client, configure):
    vectors_settled(client)
    ollama.answering.clear()
    configure('embedding.ollama_model = "other"')
    assert hit_paths(client, QUESTION)[0] == "shop/payments/gateway.py"
    assert not uses_meaning(client)
    assert status(client)["vectors_pending"] == status(client)["chunks"]
    ollama.answering.set()
    assert vectors_settled(client)["model"] == "other"
    assert uses_meaning(client)


def test_auto_chooses_once_per_index(ollama, client, monkeypatch):
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "auto")
    assert vectors_settled(client)["model"] == "nomic-embed-text"
    client.stop()
    ollama.close()
    after = vectors_settled(client)
    assert (after["model"], after["vector_state"]) == ("nomic-embed-text", "unavailable")


def test_summaries_are_written_in_the_background_and_cached(ollama, client, configure, monkeypatch):
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "none")
    configure('compression.summary_model = "tiny"\nretrieval.marginal_ratio = 1')

    def text():
        return client.call("context_search", query="refund order amount", top_k=2).text

    ollama.answering.clear()
    assert "summary:" not in text(), "a hanging server does not hold up the answer"
    ollama.answering.set()
    assert "rambles" not in wait_until(lambda: "summary: Works on" in (found := text()) and found)
    client.stop()
    ollama.close()
    assert "summary: Works on" in text()


def test_summaries_of_unredacted_code_go_when_redaction_is_switched_on_again(
    ollama, client, home, monkeypatch
):
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "none")
    values = {
        "compression.summary_model": "tiny",
        "retrieval.marginal_ratio": 1,
        "indexer.redact_secrets": False,
    }
    client.call("save_settings", values=values)
    wait_until(lambda: "Works on" in client.call("context_search", query="refund order amount", top_k=2).text)
    assert files_holding(home, "Works on")

    client.call("save_settings", values={"indexer.redact_secrets": True})
    client.call("search_code", pattern="refund")

    assert files_holding(home, "Works on") == []


def test_warmup_pulls_without_a_project(ollama, configure, tmp_path):
    configure('compression.summary_model = "tiny"')
    assert ctxdeck("warmup", cwd=tmp_path).stdout == "Ready: nomic-embed-text\nReady: tiny\n"
    assert ollama.models == {"nomic-embed-text", "tiny"}


def test_the_backend_none_talks_to_nobody(ollama, client, monkeypatch, home):
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "none")
    assert hit_paths(client, QUESTION)
    assert "switched off" in client.call("index_status").text
    assert not ollama.requests
    assert not (home / "models").exists()


def test_a_model_that_loads_slowly_is_waited_for_in_the_background(ollama, client):
    vectors_settled(client)
    assert {body["keep_alive"] for body in ollama.bodies("embed")} == {"30m"}
    ollama.answering.clear()
    assert "searched by words alone" in client.call("context_search", query=QUESTION).text
    assert "perhaps loading" in status(client)["vector_note"]
    ollama.answering.set()
    wait_until(lambda: status(client)["vector_state"] == "ready")
    assert uses_meaning(client)
    assert not ollama.hung_up


def test_a_change_of_model_ends_a_pull(ollama, client, configure):
    ollama.pulling.clear()
    ollama.models.add("other")
    client.call("reindex")
    wait_until(lambda: ollama.bodies("pull"))
    configure('embedding.ollama_model = "other"')
    assert vectors_settled(client)["model"] == "other"
    ollama.pulling.set()
    assert wait_until(lambda: ollama.hung_up) == ["/api/pull"]


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("gpu-box", "http://gpu-box:11434"),
        (" 10.0.0.5/ollama ", "http://10.0.0.5:11434/ollama"),
        ("gpu-box:8080", "http://gpu-box:8080"),
        (":8080", "http://localhost:8080"),
        ("::1", "http://[::1]:11434"),
        ("https://gpu-box", "https://gpu-box"),
    ],
)
def test_a_bare_host_means_ollamas_port(given, url):
    assert Ollama(given).url == url

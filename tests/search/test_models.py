"""The real embedding model and the real reranker."""

import os
import shutil
import socketserver
import threading

import psutil
import pytest

from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL, Settings
from ctxdeck.engine.index.embedding.local import LocalEmbedder
from ctxdeck.engine.index.embedding.model_files import folder_of
from ctxdeck.engine.index.embedding.prefixes import prefixes_of
from ctxdeck.engine.search.reranker import load_reranker
from ctxdeck.engine.search.warmup import warm_up
from tests.search.shop import SHOP
from tests.support.cross_encoder import cross_encoder_folder
from tests.support.repos import Repo
from tests.support.running import ctxdeck, wait_until
from tests.support.searching import hit_paths, hits, status, vectors_settled

NO_SHARED_WORD = "retry with exponential delay after failures"


@pytest.fixture
def repo(tmp_path):
    return Repo(
        tmp_path / "shop", {**SHOP, "shop/backoff.py": ""} | {"shop/again.py": SHOP["shop/backoff.py"]}
    )


@pytest.fixture
def model_folder(with_model):
    warm_up(Settings())
    return folder_of(DEFAULT_EMBEDDING_MODEL)


def test_the_model_finds_code_by_meaning_and_its_worker_ends(model_folder, repo, client):
    assert ctxdeck("index", cwd=repo).returncode == 0
    now = status(client)
    assert (now["vectors_pending"], now["model"]) == (0, DEFAULT_EMBEDDING_MODEL)
    assert "shop/again.py" in hit_paths(client, NO_SHARED_WORD)[:2]
    assert "shop/again.py" in hit_paths(client, NO_SHARED_WORD, ranking="rrf")[:2]
    assert client.call("context_search", query="best sourdough bread recipe").data["confidence"] == "low"
    engine = psutil.Process(now["pid"])
    wait_until(lambda: not [child for child in engine.children() if child.nice() == 19])


def test_a_model_can_be_a_folder_and_a_broken_one_is_named(model_folder, client, configure, tmp_path):
    copy = shutil.copytree(model_folder, tmp_path / "model")
    configure(f'embedding.model = "{copy}"')
    assert (vectors_settled(client)["model"], status(client)["vectors_pending"]) == (str(copy), 0)
    configure(f'embedding.model = "{tmp_path / "missing"}"')
    assert "missing does not exist" in vectors_settled(client)["vector_note"]
    assert hit_paths(client, "issue a refund")[0] == "shop/payments/refunds.py"


def test_with_no_model_and_no_network_everything_else_works_and_status_says_why(repo, client, monkeypatch):
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "local")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    built = ctxdeck("index", cwd=repo)
    assert built.returncode == 0
    assert "Could not download" in built.stderr
    assert "ctxdeck warmup" in client.call("index_status").text
    assert hit_paths(client, "issue a refund")[0] == "shop/payments/refunds.py"
    assert ctxdeck("warmup").returncode == 1


def test_a_half_downloaded_model_is_fetched_again(model_folder, client, home):
    shared = (home / "models").resolve()
    relative = model_folder.resolve().relative_to(shared)
    (home / "models").unlink()
    shutil.copytree(shared / relative, home / "models" / relative)
    for receipt in shared.glob("*.ready"):
        shutil.copy(receipt, home / "models")
    with open(home / "models" / relative / "onnx/model_quantized.onnx", "r+b") as weights:
        weights.truncate(1_000_000)
    assert vectors_settled(client)["vector_state"] == "ready"


def test_the_reranker_gives_the_published_scores_and_reorders_hits(client, configure):
    folder = cross_encoder_folder()
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = list(load_reranker(str(folder)).rerank("How many people live in Berlin?", passages))
    assert scores == pytest.approx([8.607, -4.320], abs=0.01)

    query = "what is the price of delivery for an order"
    plain = hits(client, query)
    configure(f'retrieval.rerank = "local"\nretrieval.rerank_model = "{folder}"')

    def gains():
        return {
            hit["id"]: signal["contribution"]
            for hit in hits(client, query, explain=True, top_k=30)
            for signal in hit["signals"]
            if signal["name"] == "reranker"
        }

    by_id = wait_until(gains)
    assert max(by_id, key=by_id.get) == next(hit["id"] for hit in plain if hit["symbol"] == "quote_shipping")
    expected = sorted(plain, key=lambda hit: -hit["points"] - by_id[hit["id"]])
    assert [hit["id"] for hit in hits(client, query)][:3] == [hit["id"] for hit in expected][:3]


def test_a_reranker_that_cannot_load_leaves_the_plain_order_with_a_note(client, configure, tmp_path):
    plain = hit_paths(client, "refund order")
    configure(f'retrieval.rerank = "local"\nretrieval.rerank_model = "{tmp_path / "missing"}"')
    assert "[not reranked: " in client.call("context_search", query="refund order").text
    assert hit_paths(client, "refund order") == plain


@pytest.mark.parametrize(
    ("name", "query", "passage"),
    [
        ("intfloat/multilingual-e5-large", "query: ", "passage: "),
        ("intfloat/multilingual-e5-large-instruct", "Instruct: ", ""),
        ("nomic-ai/nomic-embed-text-v1.5-Q", "search_query: ", "search_document: "),
        ("Qwen/Qwen3-Embedding-0.6B", "Instruct: ", ""),
        ("qwen3-embedding:4b", "Instruct: ", ""),
        ("snowflake/snowflake-arctic-embed-s", "Represent this sentence", ""),
        ("snowflake-arctic-embed2:latest", "query: ", ""),
    ],
)
def test_models_get_the_prefixes_that_they_were_trained_with(name, query, passage):
    prefixes = prefixes_of(name)
    assert (prefixes.query[: len(query)], prefixes.passage) == (query, passage)


def test_prefixes_reach_the_model_and_part_its_vectors_from_those_without(model_folder, tmp_path):
    copy = shutil.copytree(model_folder, tmp_path / "model")
    plain = LocalEmbedder(str(copy), copy)
    (copy / "config_sentence_transformers.json").write_text(
        '{"prompts": {"query": "ask: ", "document": "doc: "}}'
    )
    prefixed = LocalEmbedder(str(copy), copy)
    assert (prefixed.embed_query("refund") == plain.embed_query("ask: refund")).all()
    assert (prefixed.embed(["refund"]) == plain.embed(["doc: refund"])).all()
    assert prefixed.model != plain.model


def test_a_download_goes_through_a_socks_proxy(configure):
    requests = []

    class ProxyAndHub(socketserver.StreamRequestHandler):
        def handle(self):
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                self.request.recv(1024)
                self.wfile.write(reply)
            requests.append(self.request.recv(65536))
            self.wfile.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")

    configure('embedding.model = "acme/tiny"')
    with socketserver.TCPServer(("127.0.0.1", 0), ProxyAndHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        proxies = {name: "" for name in os.environ if name.lower().endswith("_proxy")}
        settings = {"all_proxy": f"socks://{address}", "HF_ENDPOINT": f"http://{address}"}
        ctxdeck("warmup", env={**proxies, **settings, "CTXDECK_EMBED_BACKEND": "local"})
        server.shutdown()
    assert b"acme/tiny" in requests[0]


def test_a_runtime_that_crashes_costs_only_the_vectors(client, tmp_path, monkeypatch):
    broken = Repo(tmp_path / "broken", {"onnxruntime.py": "import os\nos._exit(132)\n"}, git=False)
    monkeypatch.setenv("PYTHONPATH", str(broken.root))
    monkeypatch.setenv("CTXDECK_EMBED_BACKEND", "local")
    client.call("reindex")
    assert "does not load on this machine: it crashes" in vectors_settled(client)["vector_note"]
    assert hit_paths(client, "issue a refund")[0] == "shop/payments/refunds.py"

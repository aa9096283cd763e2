import http.client
import json
import socket
import stat
from pathlib import Path

import pytest

from ctxdeck.engine.api.base import MAX_REQUEST_BYTES
from ctxdeck.engine.api.search import MAX_REPORT_CHARS
from ctxdeck.engine.client import Client
from tests.support.searching import hit_paths, refusal, status


class UnixHTTP(http.client.HTTPConnection):
    """An ordinary HTTP/1.1 client that knows nothing of ours."""

    def __init__(self, path):
        super().__init__("localhost")
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(path)

    def ask(self, method, route, body=None, headers=None):
        self.request(method, route, body, headers or {})
        response = self.getresponse()
        return response.status, json.loads(response.read())


@pytest.fixture(scope="module")
def engine(shared_engine):
    return shared_engine({"retry.py": "def retry_later():\n    pass\n"})[1]


@pytest.fixture
def http_client(engine):
    connection = UnixHTTP(engine.files.socket)
    yield connection
    connection.close()


def test_plain_http_gets_text_and_data_on_one_connection(http_client, engine):
    code, body = http_client.ask(
        "POST", "/v1/context_search", '{"query": "retry", "top_k": "3", "path": null}'
    )
    assert code == 200
    assert body["text"] == engine.call("context_search", query="retry").text
    assert {"id", "path", "start_line", "end_line", "symbol", "score"} <= body["data"]["hits"][0].keys()
    assert http_client.ask("POST", "/v1/index_status")[1]["data"]["files"] == 1


@pytest.mark.parametrize(
    ("method", "route", "body", "code", "cause"),
    [
        ("POST", "/v1/context_serch", "{}", 404, "Did you mean `context_search`?"),
        ("POST", "/v1/context_search", '{"query": ', 400, "must be a JSON object"),
        ("POST", "/v1/context_search", "[1]", 400, "must be a JSON object"),
        ("POST", "/v1/context_search", b'{"query": "\xff"}', 400, "must be a JSON object"),
        ("POST", "/v1/context_search", '{"a":' + "[" * 100_000, 400, "must be a JSON object"),
        ("POST", "/v1/context_search", "{}", 400, "`query` is required"),
        ("POST", "/v1/context_search", '{"query": " "}', 400, "blank"),
        ("POST", "/v1/context_search", '{"query": "a", "topk": 3}', 400, "Did you mean `top_k`?"),
        ("POST", "/v1/context_search", '{"query": "a", "top_k": "many"}', 400, "`top_k`: expected"),
        ("POST", "/v1/context_search", '{"query": "a", "kind": "test"}', 400, "Did you mean `tests`?"),
        ("POST", "/v1/context_search", '{"query": "a", "session": 5}', 400, "`session`: expected"),
        ("POST", "/v1/context_search", json.dumps({"query": "a" * (MAX_REPORT_CHARS + 1)}), 400, "100000"),
        ("POST", "/v1/search_code", '{"pattern": "(", "regex": true}', 400, "not a valid regex"),
        ("POST", "/v1/expand_chunk", '{"id": "000000000000"}', 404, "search again"),
        ("POST", "/v1/reindex", '{"path": "retyr.py"}', 404, "Did you mean `retry.py`?"),
        ("POST", "/v1/why", '{"path": "a\\u0000b"}', 400, "NUL"),
        ("GET", "/v1/context_search", None, 405, "POST /v1/<operation>"),
        ("GET", "/", None, 404, "GET /v1/operations"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_cause_and_the_engine_stays_up(
    http_client, engine, method, route, body, code, cause
):
    pid = status(engine)["pid"]
    answered, reply = http_client.ask(method, route, body)
    assert answered == code
    assert cause in reply["error"]["message"]
    assert status(engine)["pid"] == pid


def test_a_body_may_come_in_chunks(http_client):
    assert http_client.ask("POST", "/v1/why", iter([b'{"path": ', b'"retry.py"}']))[1]["data"]["indexed"]
    assert http_client.ask("POST", "/v1/why", iter([b"{}"]))[0] == 400


def test_an_oversized_request_is_refused_before_it_is_read(http_client):
    code, reply = http_client.ask("POST", "/v1/why", headers={"Content-Length": str(MAX_REQUEST_BYTES + 1)})
    assert (code, reply["error"]["code"]) == (413, "too_large")


def test_clients_that_stall_or_speak_nonsense_hold_up_nobody(engine):
    openings = [
        b"",
        b"POST /v1/why HTTP/1.1\r\nHost: x\r\nContent-Length: 50\r\n\r\n{",
        b"\x00\xffnonsense\r\n\r\n",
    ]
    others = [UnixHTTP(engine.files.socket).sock for _ in range(30 * len(openings))]
    for number, other in enumerate(others):
        other.sendall(openings[number % len(openings)])
    assert hit_paths(engine, "retry") == ["retry.py"]
    assert b"400 Bad Request" in others[2].recv(100)
    for other in others:
        other.close()


def test_operations_are_listed_with_their_schemas(http_client):
    listed = {one["name"]: one for one in http_client.ask("GET", "/v1/operations")[1]["operations"]}
    assert listed["context_search"]["parameters"]["required"] == ["query"]
    assert all(one["description"] and "$ref" not in json.dumps(one["parameters"]) for one in listed.values())


def test_only_the_owner_can_reach_the_socket_or_the_state(engine):
    socket_path = Path(engine.files.socket)
    assert stat.S_IMODE(socket_path.stat().st_mode) == 0o600
    assert stat.S_IMODE(socket_path.parent.stat().st_mode) == 0o700
    assert stat.S_IMODE(Path(status(engine)["index_path"]).stat().st_mode) == 0o600


@pytest.mark.parametrize("broken_at_start", [True, False])
def test_broken_settings_are_reported_until_they_are_mended(repo, broken_at_start):
    repo.write("a.py", "marker = 1\n")
    client = Client(repo)
    if not broken_at_start:
        client.call("reindex")
    repo.write(".ctxdeck.toml", "[retrieval\n")
    assert ".ctxdeck.toml: it is not valid TOML" in refusal(client, "context_search", query="marker").message
    repo.write(".ctxdeck.toml", "[retrieval]\ntop_kk = 1\n")
    answer = client.call("context_search", query="marker")
    assert answer.data["hits"]
    assert "Did you mean `retrieval.top_k`?" in answer.warnings[0]

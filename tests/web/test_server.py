import json
import re
import threading
from urllib.parse import urlsplit

import psutil
import pytest

from ctxdeck.app.web.routes import READS
from ctxdeck.app.web.server import Dashboard
from ctxdeck.engine.client import Client
from ctxdeck.engine.savings.transfer import dump_ledger
from ctxdeck.engine.service.registry import OPERATIONS
from tests.memory.inprocess import InProcess
from tests.savings.library import NOISY_OUTPUT
from tests.support.running import ctxdeck, wait_until
from tests.web.serving import dashboard, request


@pytest.fixture
def engine(repo, configure):
    configure(
        '[pricing]\nusd_per_million_tokens = 5\n[compression]\nollama_url = "http://me:hunter2@localhost:1"'
    )
    with InProcess(repo) as running:
        yield running


@pytest.fixture
def server(engine):
    with Dashboard(engine, 0) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,), daemon=True).start()
        yield serving
        serving.shutdown()


def test_the_page_and_all_that_it_names_come_from_this_server(server):
    page = request(server.url)
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert page.headers["Referrer-Policy"] == "no-referrer"
    names = re.findall(r'(?:src|href)="([^"#]+)"', page.text)
    for name in names:
        answer = request(server.url + name)
        assert answer.status == 200, name
        assert set(re.findall(r"https?://[^\s\"')]+", answer.text)) <= {"http://www.w3.org/2000/svg"}
        names += [one for one in re.findall(r'from "\./(.+)"', answer.text) if one not in names]
    assert "savings.js" in names
    assert request(server.url.rstrip("/")).headers["Location"] == urlsplit(server.url).path


def test_a_foreign_host_is_refused_even_with_the_token(server):
    for host in ("rebound.test", "127.0.0.1.rebound.test", "localhost@rebound.test", "rebound.test:80", ""):
        assert request(server.url + "api/savings", Host=host).status == 403, host
    assert request(server.url, Host="localhost:8000").status == 200


def test_nothing_is_served_without_the_whole_token(server):
    origin = server.url.removesuffix(f"/{server.token}/")
    for path in (
        "/",
        "/app.js",
        "/api/savings",
        f"/{server.token[:-1]}/",
        f"/{server.token}x/",
        "/%C3%A9/",
        "/?x",
    ):
        answer = request(origin + path)
        assert (answer.status, server.token in answer.text + str(answer.headers)) == (403, False), path


def test_only_get_is_taken(server):
    for method in ("POST", "PUT", "DELETE", "HEAD", "OPTIONS", "MADEUP"):
        assert request(server.url + "api/savings", method, b"{}").status == 405, method


def test_only_listed_reads_and_their_listed_arguments_pass(server):
    for name, arguments in READS.items():
        assert not OPERATIONS[name].writes
        assert set(arguments) <= set(OPERATIONS[name].params.__struct_fields__) - {"session", "project"}
    for route in (
        "api/reset_index",
        "api/record_decision?decision=x",
        "api/",
        "../server.py",
        "..%2froutes.py",
    ):
        assert request(server.url + route).status == 404, route
    for query, named in {"session=s": "session", "limit=many": "limit", "limit=-1": "limit"}.items():
        answer = request(f"{server.url}api/session_recall?topic=x&{query}")
        assert answer.status == 400
        assert named in json.loads(answer.text)["error"]["message"]


def test_browsing_everything_moves_neither_ledger_nor_timeline(server, engine):
    engine.call("record_decision", decision="Keep prices in cents", session="s")
    engine.call("compact_output", text=NOISY_OUTPUT, session="s")
    before = dump_ledger(engine.memory.store), engine.call("list_events").data
    needed = {"session_recall": "topic=cents", "session_event": "id=1", "why": "path=x"}
    for route in (
        *(f"api/{name}?{needed.get(name, '')}" for name in READS),
        "DECISIONS.md",
        "ctxdeck-export.json",
    ):
        answer = request(server.url + route)
        assert answer.status == 200, answer.text
        assert "hunter2" not in answer.text
    assert answer.headers["Content-Disposition"] == "attachment"
    assert len(json.loads(answer.text)["ledger"]) == 2
    assert (dump_ledger(engine.memory.store), engine.call("list_events").data) == before


def test_the_command_keeps_to_loopback_and_its_port_and_opens_a_browser(
    repo, configure, tmp_path, monkeypatch
):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" >> {opened}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    with dashboard(repo, "--no-open") as first:
        port = urlsplit(first).port
        sockets = [one for child in psutil.Process().children() for one in child.net_connections("tcp")]
        assert [tuple(one.laddr) for one in sockets if one.status == "LISTEN"] == [("127.0.0.1", port)]
        assert json.loads(request(first + "api/index_status").text)["state"] == "empty"
        assert ctxdeck("stop", "--project", repo).returncode == 0
        assert json.loads(request(first + "api/index_status").text)["error"]["code"] == "engine_stopped"
        assert not Client(repo).is_running()
        request(first)
        assert request(first + "api/index_status").status == 200
        configure(f"[dashboard]\nport = {port}")
        taken = ctxdeck("web", "--project", repo)
        assert taken.returncode == 1
        assert f"Cannot listen on port {port}" in taken.stderr
    with dashboard(repo, "--port", "0") as second:
        assert wait_until(lambda: opened.exists() and opened.read_text()) == f"{second}\n"
    assert urlsplit(first).path != urlsplit(second).path

import json
from urllib.parse import urlsplit

import pytest

from tests.e2e.web.browser import FOREIGN_HOST, chromium
from tests.savings.library import NOISY_OUTPUT, search, stock
from tests.support.running import wait_until
from tests.web.serving import dashboard

pytestmark = pytest.mark.timeout(600)

SCRIPT = "<script>window.ran = 1</script>"
IMAGE = "<img src=x onerror='window.ran = 1'>"
BACKGROUND = "getComputedStyle(document.body).backgroundColor"


@pytest.fixture
def page(tmp_path):
    with chromium(tmp_path / "profile") as opened:
        yield opened


@pytest.fixture
def url(repo):
    with dashboard(repo, "--no-open") as address:
        yield address


def test_every_tab_shows_its_data_and_stored_markup_stays_text(repo, client, page, url, tmp_path):
    stock(repo).write(f"{IMAGE}.md", "# Notes\n")
    client.call("reindex")
    client.call("report_prompt", prompt=f"Look at refunds {IMAGE}", session="s")
    client.call("report_prompt", prompt="I prefer vim for editing", session="s")
    search(client)
    client.call("record_decision", decision=f"Escape {SCRIPT} in invoices", reason=IMAGE, session="s")
    client.call("record_decision", decision="Keep prices in cents")
    booked = client.call("savings_entries").data

    def visit(tab, *texts):
        page.click("#tabs a", tab)
        page.sees(*texts)
        assert page.run("window.ran === undefined && !document.querySelector('#view script, #view img')")

    page.open(url)
    page.sees("Known tokens", " estimated", "Retrieval", "ready", "pricing.model")
    assert page.run("document.querySelectorAll('.donut .arc').length") == 2

    visit("Files", "4 files", "billing.py", f"{IMAGE}.md")
    page.search("shipping")
    page.sees("1 file\n", "shipping.py")

    visit("Sessions", f"Look at refunds {IMAGE}", "context_search")
    page.click(".event", "context_search")
    page.sees("def refund_invoice")

    visit("Memory", f"Escape {SCRIPT} in invoices", f"Because {IMAGE}", "by=agent", "pref.editor")
    page.search("cents")
    wait_until(lambda: "Keep prices in cents" in page.text and "Because" not in page.text)

    visit("Savings", "The last 30 days", "never used", "Baseline", "Where the tokens went")
    page.click("td a", "ctxdeck's answers")
    page.sees("The answers of ctxdeck's tools", "context_search refund_invoice")
    visit("Savings", "By bucket")
    page.click("td a", "Retrieval")
    page.sees("Behind the figure: Retrieval", "billing.py")

    visit("Export", "# Decisions", "0 decisions of yours in force")
    page.send("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    page.click("a.button", "ctxdeck-export.json")
    saved = tmp_path / "ctxdeck-export.json"
    wait_until(lambda: saved.exists() and saved.read_text().endswith("\n}"))
    assert len(json.loads(saved.read_text())["ledger"]) == booked["total"]
    assert client.call("savings_entries").data == booked

    visit("Overview", "Settings in force")
    client.call("compact_output", text=NOISY_OUTPUT, session="s")
    page.sees("Compaction")

    assert page.faults == []
    asked = [one["request"]["url"] for one in page.heard("Network.requestWillBeSent")]
    assert asked
    assert [one for one in asked if not one.startswith((url, "data:"))] == []


def test_an_empty_project_says_so_on_each_tab_in_light_and_dark(page, url):
    page.open(url)
    page.sees("Nothing is booked", "not indexed")
    tabs = {
        "Files": "Nothing is indexed",
        "Sessions": "No sessions yet",
        "Memory": "Nothing here yet",
        "Savings": "Nothing is booked",
        "Export": "0 decisions of yours",
    }
    for tab, text in tabs.items():
        page.click("#tabs a", tab)
        page.sees(text)
    colours = {}
    for scheme in ("light", "dark"):
        page.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        wait_until(
            lambda query=f"(prefers-color-scheme: {scheme})": page.run(f"matchMedia('{query}').matches")
        )
        colours[scheme] = page.run(BACKGROUND)
    page.click("#theme")
    assert page.run(BACKGROUND) == colours["light"] != colours["dark"]
    assert page.faults == []


def test_a_post_a_missing_token_and_a_foreign_host_are_refused(page, url):
    page.open(url)
    page.sees("Settings in force")
    assert (
        page.run("fetch('api/savings', { method: 'POST', body: '{}' }).then((answer) => answer.status)")
        == 405
    )
    page.open(f"http://{urlsplit(url).netloc}/")
    page.sees("bad_token")
    page.open(url.replace("127.0.0.1", FOREIGN_HOST))
    page.sees("foreign_host")


def test_a_reader_inside_a_call_is_not_disturbed_by_calls_and_prompts(client, page, url):
    def run(session, command, output="done"):
        client.call(
            "report_tool_call", tool="Bash", arguments={"command": command}, output=output, session=session
        )

    for turn in range(1, 21):
        client.call("report_prompt", prompt=f"Task {turn}.", session="read")
        for step in range(11):
            run("read", f"step {turn}.{step};", "\n".join(f"\x1b[32mline {n}\x1b[0m" for n in range(200)))
    page.open(f"{url}#sessions")
    page.click(".event", "step 11.10;")
    page.sees("Arguments", "command", "Output", "line 199")
    assert "U+001B" not in page.text
    page.run("""{
        const output = document.querySelector('.output');
        output.scrollIntoView({ block: 'center' });
        output.scrollTop = 900;
        getSelection().setBaseAndExtent(output.firstChild, 7, output.firstChild, 13);
    }""")
    place = """((output) => [output.scrollTop, output.getBoundingClientRect().top, getSelection().toString()])(
        document.querySelector('.output'))"""
    before = page.run(place)
    assert (before[0], before[2]) == (900, "line 1")

    run("read", "a twelfth call")
    client.call("report_prompt", prompt="Task 21.", session="read")
    run("read", "live work")
    client.call("report_prompt", prompt="Another agent's task", session="other")
    run("other", "not this session's")
    page.sees("a twelfth call", "Task 21.", "live work", "Another agent's task")
    assert page.run(place) == [900, pytest.approx(before[1], abs=1), "line 1"]
    assert "not this session's" not in page.text
    page.click("a", "Show earlier turns")
    page.sees("step 1.0;", "line 199")
    assert page.faults == []

    client.call("forget_session", session_id="read")
    page.sees("This session is not here")
    assert "list_sessions" not in page.text


def test_a_phone_shows_paths_and_reasons_and_a_stopped_engine_stays_stopped(repo, client, page, url):
    repo.write(".gitignore", "dist/\n")
    repo.write("dist/bundle.js", "let a;\n")
    repo.write("assets/logo.png", b"\x89PNG\0\0\0")
    repo.write("src/payments/providers/reconciliation.py", "x = 1\n")
    client.call("reindex")
    client.call("record_decision", decision="Keep cents", reason="Because floats round")
    page.send("Emulation.setDeviceMetricsOverride", width=360, height=700, deviceScaleFactor=1, mobile=True)
    page.open(f"{url}#files")
    page.sees("reconciliation.py")
    assert page.run("document.querySelector('td.path').offsetWidth") > 200
    page.open(f"{url}#files?q=logo")
    page.sees("assets/logo.png", "binary")
    page.open(f"{url}#files?q=dist/bundle.js")
    page.sees(client.call("why", path="dist/bundle.js").data["reason"].replace("`", ""))
    page.open(f"{url}#memory")
    page.sees("Because floats round")
    assert "Because Because" not in page.text

    client.stop()
    page.sees("Reload this page")
    assert page.run("document.querySelector('#health .bad').textContent") == "stopped"
    assert page.run("document.querySelector('#trouble').getBoundingClientRect().bottom <= innerHeight")
    assert not client.is_running()
    page.send("Page.reload")
    page.sees("ready", "Keep cents")

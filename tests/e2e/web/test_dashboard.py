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
    page.sees(f"+{booked['tokens']:,}", "Retrieval", "ready", "pricing.model")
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

    visit("Savings", "The last 30 days", "never used", "Baseline")
    page.click("td a", "Retrieval")
    page.sees("Behind the figure: Retrieval", "billing.py")

    visit("Export", "# Decisions", "2 decisions in force")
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
        "Export": "None are recorded",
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

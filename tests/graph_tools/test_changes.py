import os

import pytest

from tests.graph_tools.shop import SHOP, titles
from tests.support.repos import Repo

PRICES = "shop/money/prices.py"


@pytest.fixture(scope="module")
def engine(shared_engine):
    repo, client = shared_engine(SHOP)
    repo.git("tag", "start")
    return repo, client


@pytest.fixture
def shop(engine):
    """The module's repository and client. The working tree is put back afterwards."""
    repo, _ = engine
    config = (repo / ".git/config").read_bytes()
    yield engine
    (repo / ".git/config").write_bytes(config)
    repo.git("checkout", "--quiet", "--force", "-B", "main", "start")
    repo.git("clean", "--quiet", "--force", "-d")


def edit(repo, path, old, new):
    text = (repo / path).read_text()
    assert old in text
    (repo / path).write_text(text.replace(old, new))


def changed(data):
    return [(one["title"], one["change"]) for one in data["symbols"]]


def test_a_touched_file_is_no_change(shop):
    repo, client = shop
    os.utime(repo / PRICES, (1, 1))
    answer = client.call("detect_changes")
    assert answer.data["files"] == [] and answer.data["index_freshness"].startswith("fresh")


def test_an_edit_maps_to_its_symbol_its_callers_and_its_tests(shop):
    repo, client = shop
    edit(repo, PRICES, "round(amount, 2)", "round(amount, 3)")
    data = client.call("detect_changes").data
    assert changed(data) == [("round_price", "modified")]
    distances = {step["symbol"]["name"]: step["depth"] for step in data["impacted"]}
    assert distances == {"add_tax": 1, "discount": 1, "total": 2, "all_discounts": 2}
    assert titles(data["tests"]) == ["test_tax", "test_total"]
    assert len(client.call("detect_changes", depth=1).data["impacted"]) == 2


def test_symbols_that_only_moved_are_unchanged(shop):
    repo, client = shop
    edit(
        repo,
        "shop/store/base.py",
        "    def save(",
        "    # New.\n    def load(self):\n        pass\n\n    def save(",
    )
    edit(repo, "shop/store/base.py", "encode(self, order)", "encode(self, order, indent)")
    data = client.call("detect_changes").data
    assert changed(data) == [("Store.load", "added"), ("Store.encode", "modified")]
    assert data["symbols"][1]["signature_changed"]


def test_a_deleted_symbol_names_who_still_calls_it(shop):
    repo, client = shop
    edit(repo, PRICES, "def add_tax(net, rate=0.2):\n    return round_price(net * (1 + rate))\n", "")
    data = client.call("detect_changes").data
    assert changed(data) == [("add_tax", "deleted")]
    assert titles(data["impacted"]) == ["total", "place_order"]
    assert "test_tax" in titles(data["tests"])
    assert (
        "\n  shop/orders/checkout.py:8 total | return add_tax(reduced, rate=tax_rate)\n"
        in client.call("detect_changes").text
    )


def test_new_deleted_and_renamed_files(shop):
    repo, client = shop
    repo.write("a b/résumé.py", "def fresh():\n    pass\n")
    (repo / "shop/store/disk.py").unlink()
    repo.git("mv", "client/buy.py", "client/purchase.py")
    data = client.call("detect_changes").data
    assert [(one["path"], one["change"]) for one in data["files"]] == [
        ("a b/résumé.py", "added"),
        ("client/purchase.py", "renamed"),
        ("shop/store/disk.py", "deleted"),
    ]
    assert changed(data) == [("fresh", "added"), ("DiskStore", "deleted"), ("DiskStore.save", "deleted")]
    assert titles(data["impacted"])[0] == "open_store"
    assert client.call("detect_changes", scope="files").data["symbols"] == []


def test_since_a_ref_and_since_the_fork_from_a_branch(shop):
    repo, client = shop
    edit(repo, PRICES, "return 0", "return 1")
    repo.commit()
    repo.git("checkout", "--quiet", "-B", "topic", "start")
    edit(repo, PRICES, "0.9", "0.8")
    repo.commit()
    assert client.call("detect_changes").data["files"] == []
    assert len(client.call("detect_changes", since="main").data["symbols"]) == 2
    data = client.call("detect_changes", base_branch="main", direction="outbound").data
    assert (changed(data), titles(data["dependencies"])) == ([("discount", "modified")], ["round_price"])


def test_a_ref_stays_text(shop, refusal, tmp_path):
    for ref in (
        f"--output={tmp_path}/written",
        "HEAD; true",
        "HEAD..HEAD",
        "^HEAD",
        "a\0b",
        "HEAD:README.md",
    ):
        assert "is not a commit" in refusal(shop[1], "detect_changes", since=ref).message
    assert not (tmp_path / "written").exists()
    assert "Did you mean `main`" in refusal(shop[1], "detect_changes", base_branch="mainn").message


def test_the_repository_does_not_get_to_run_a_program(shop, tmp_path):
    repo, client = shop
    marker = tmp_path / "ran"
    for key in ("diff.own.textconv", "diff.own.command", "diff.external", "filter.own.clean"):
        repo.git("config", key, f"touch {marker}; cat")
    repo.git("config", "filter.own.required", "true")
    repo.write(".gitattributes", "*.py diff=own filter=own\n")
    edit(repo, PRICES, "return 0", "return 1")
    assert changed(client.call("detect_changes").data) == [("never_used", "modified")]
    assert not marker.exists()
    repo.git("diff", "--stat")
    assert marker.exists()


def test_a_limit_is_marked(shop):
    repo, client = shop
    edit(repo, PRICES, "round(amount, 2)", "round(amount, 3)")
    answer = client.call("detect_changes", limit=1)
    assert answer.data["truncated"] and "[3 more callers: raise limit]" in answer.text


def test_before_the_first_commit_everything_is_new(repo, client):
    repo.write("a.py", "def f():\n    pass\n")
    repo.git("add", "a.py")
    assert changed(client.call("detect_changes").data) == [("f", "added")]


def test_edits_inside_a_submodule_are_seen_committed_or_not(repo, client, tmp_path):
    library = Repo(tmp_path / "library", {"maths.py": "def half(n):\n    return n / 2\n"}).commit()
    repo.write("app.py", "from lib.maths import half\n\ndef run():\n    half(2)\n")
    repo.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", os.fspath(library), "lib")
    repo.commit()
    assert client.call("detect_changes").data["files"] == []
    edit(repo, "lib/maths.py", "/ 2", "// 2")
    for _ in ("uncommitted", "committed in the submodule"):
        data = client.call("detect_changes").data
        assert [one["path"] for one in data["files"]] == ["lib/maths.py"]
        assert (changed(data), titles(data["impacted"])) == ([("half", "modified")], ["run"])
        Repo(repo / "lib", git=False).commit()

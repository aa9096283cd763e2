import pytest

from ctxdeck.engine.api.index import FileEntry, FileList
from ctxdeck.engine.client import Client
from tests.support.repos import Repo
from tests.tui.driver import running
from tests.tui.fixed import FixedClient
from tests.tui.project import FILES


def paths(ui):
    return [row.path for row in ui.pane.table.rows]


async def test_files_are_listed_filtered_and_sorted(shop):
    async with running(shop, size=(170, 30)) as ui:
        await ui.sees("● ready", "python", "markdown", "Files 4", "Tax is added at checkout")
        assert paths(ui) == ["docs/guide.md", "shop/cart.py", "shop/refunds.py", "shop/tax.py"]
        await ui.type("/shop/")
        assert paths(ui) == ["shop/cart.py", "shop/refunds.py", "shop/tax.py"]
        await ui.press("down", "down", "escape", "y")
        assert ui.app.clipboard == "shop/tax.py"
        await ui.sees("def rate_for")
        await ui.press("escape", "s")
        assert len(paths(ui)) == 4
        assert paths(ui)[0] == "shop/cart.py"


async def test_folders_and_problems_lead_to_their_files_and_escape_returns_from_an_outline(quick_shop, repo):
    repo.write(".config/tool.toml", "a = 1\n")
    repo.write("broken.ipynb", "{")
    quick_shop.call("reindex")
    async with running(quick_shop) as ui:
        assert paths(ui)[-1] == ".config/tool.toml"
        await ui.click("△ not a valid notebook")
        assert paths(ui) == ["broken.ipynb"]
        await ui.click("shop/   ")
        assert paths(ui) == ["shop/cart.py", "shop/refunds.py", "shop/tax.py"]
        await ui.press("j", "enter")
        await ui.sees("Outline", "refund function")
        await ui.press("j", "c", "escape")
        assert ui.main.current == "search"
        await ui.press("escape")
        assert (ui.main.current, ui.pane.table.row.path) == ("index", "shop/refunds.py")


async def test_a_missing_file_is_explained(shop):
    async with running(shop) as ui:
        await ui.type("/logo.png")
        await ui.sees(
            "Nothing here matches", "logo.png: " + shop.call("why", path="logo.png").data["reason"][:20]
        )
        await ui.sees("esc esc  clear the filter")
        await ui.press("escape", "escape")
        await ui.click("Skipped 2")
        assert paths(ui) == [".env", "logo.png"]
        await ui.sees(ui.pane.table.row.reason[:20])


async def test_the_index_is_built_followed_reset_and_rebuilt(own_shop, repo):
    async with running(own_shop) as ui:
        await ui.sees("● fresh", "shop/tax.py")
        await ui.press("G")
        repo.write("a_new.py", "x = 1\n")
        await ui.sees("a_new.py")
        assert ui.pane.table.row.path == "shop/tax.py"

        await ui.press("X", "enter", "n")
        assert own_shop.call("index_status").data["files"] == 5
        await ui.press("X", "y")
        await ui.sees("Not indexed yet", "○ no index")
        await ui.press("B")
        await ui.is_told("There is no index yet")
        await ui.press("b")
        await ui.sees("● fresh", "shop/tax.py")
        ui.app.clear_notifications()
        await ui.press("B", "y")
        await ui.is_told("5 files read")


@pytest.mark.parametrize(
    ("git", "settings", "says", "setting"),
    [
        (False, "", "not a git repository", "indexer.non_git"),
        (True, "[indexer]\nmax_auto_files = 2", "too large to index unasked", "indexer.max_auto_files"),
    ],
)
async def test_a_first_run_says_what_is_in_the_way(tmp_path, configure, git, settings, says, setting):
    configure(settings)
    async with running(Client(Repo(tmp_path / "plain", FILES, git=git)), size=(80, 24)) as ui:
        await ui.sees(says, "b  index it anyway")
        await ui.press("2")
        await ui.sees(says)
        await ui.press(",")
        assert ui.pane.table.row.key == setting
        await ui.press(*(["escape", "]", "b"] if git else ["enter", "escape", "]"]))
        await ui.sees("shop/cart.py")


async def test_settings_are_changed_and_saved(quick_shop, home):
    def saved(section, name):
        return quick_shop.call("settings").data["settings"][section][name]

    async def open_setting(key):
        await ui.press(",", "/")
        await ui.type(key)
        await ui.press("enter", "enter")

    async with running(quick_shop) as ui:
        await open_setting("context_files.hide_contents")
        assert saved("context_files", "hide_contents") is True
        await ui.until(lambda: ui.pane.table.row.source == "user")

        await open_setting("context_files.working_dir_only")
        await ui.sees("outside the project")
        assert saved("context_files", "working_dir_only") is True
        await ui.press("y")
        assert saved("context_files", "working_dir_only") is False

        await open_setting("tools.set")
        await ui.press("down", "enter")
        assert saved("tools", "set") == "all"

        await open_setting("indexer.max_concurrent")
        await ui.sees("enter save")
        await ui.type(["m", "a", "n", "y", "enter"])
        await ui.is_told("max_concurrent")
        await ui.sees("enter save", " many ")
        await ui.type(["3", "enter"])
        assert "max_concurrent = 3" in (home / "config.toml").read_text()


async def test_only_the_pages_in_view_of_a_long_list_are_fetched():
    def page(params):
        numbers = range(params["offset"], min(50_000, params["offset"] + params["limit"]))
        return FileList(50_000, [FileEntry(f"file{n}.py", "python", 1, 1, 1, "") for n in numbers])

    client = FixedClient(list_files=page)
    async with running(client) as ui:
        await ui.press("G")
        await ui.sees("file49999.py")
        await ui.press("k", "r")
        assert ui.pane.table.row.path == "file49998.py"
        await ui.press("g")
        await ui.sees("file0.py")
        assert len([call for call in client.calls if call[0] == "list_files"]) < 10
